import asyncio
import base64
import ssl

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from infra.errors import FashionDNAError
from pipeline.scoring.security import aiokafka_security


def shake_hands(client_context, server_context, host):
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    client, server = (
        client_context.wrap_bio(back, there, server_hostname=host),
        server_context.wrap_bio(there, back, True),
    )
    for end in (client, server) * 3:
        try:
            end.do_handshake()
        except ssl.SSLWantReadError:
            continue
    return server.getpeercert()


def test_librdkafkas_tls_options_check_the_broker_and_present_our_certificate():
    authority, broker = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("broker.test").configure_cert(broker)
    authority.configure_trust(broker)
    broker.verify_mode = ssl.CERT_REQUIRED
    ours = authority.issue_cert("scorer.test")
    options = {
        "security.protocol": "ssl",
        "ssl.ca.pem": authority.cert_pem.bytes().decode(),
        "ssl.certificate.pem": ours.cert_chain_pems[0].bytes().decode(),
        "ssl.key.pem": ours.private_key_pem.bytes().decode(),
    }
    context = aiokafka_security(options)["ssl_context"]
    assert shake_hands(context, broker, "broker.test")["subjectAltName"] == (("DNS", "scorer.test"),)
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(context, broker, "other.test")
    lenient = aiokafka_security(options | {"ssl.endpoint.identification.algorithm": "none"})["ssl_context"]
    assert shake_hands(lenient, broker, "other.test")


def test_an_oauth_token_is_fetched_with_the_clients_credentials_and_kept():
    asked = []

    async def grant(request):
        asked.append((request.headers["Authorization"], dict(await request.post())))
        return web.json_response({"access_token": "granted", "expires_in": 600})

    async def twice():
        app = web.Application()
        app.router.add_post("/token", grant)
        async with Server(app) as server:
            oauth = {"token.endpoint.url": server.make_url("/token"), "client.id": "us", "client.secret": "s"}
            options = {f"sasl.oauthbearer.{name}": value for name, value in oauth.items()}
            options |= {"security.protocol": "sasl_plaintext", "sasl.mechanisms": "OAUTHBEARER"}
            provider = aiokafka_security(options)["sasl_oauth_token_provider"]
            return [await provider.token(), await provider.token()]

    assert asyncio.run(twice()) == ["granted", "granted"]
    assert asked == [(f"Basic {base64.b64encode(b'us:s').decode()}", {"grant_type": "client_credentials"})]


def test_an_option_that_cannot_be_translated_is_named():
    with pytest.raises(FashionDNAError, match=r"ssl\.certificate\.location"):
        aiokafka_security({"security.protocol": "SSL", "ssl.keystore.location": "client.p12"})
