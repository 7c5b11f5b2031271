"""Faust speaks through aiokafka, so the librdkafka options for SASL and TLS are translated for it."""

import ssl
import tempfile
import time
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import aiohttp
from aiokafka.abc import AbstractTokenProvider

from infra.errors import FashionDNAError, one_line


def aiokafka_security(kafka_options: Mapping[str, object]) -> dict[str, Any]:
    options = {name: str(value) for name, value in kafka_options.items()}
    protocol = options.get("security.protocol", "plaintext").upper()
    settings: dict[str, Any] = {"security_protocol": protocol}
    if protocol.endswith("SSL"):
        try:
            settings["ssl_context"] = _tls(options)
        except OSError as error:
            raise FashionDNAError(f"the scorers cannot use Kafka's TLS options: {one_line(error)}") from None
    if protocol.startswith("SASL"):
        mechanism = options.get("sasl.mechanism", options.get("sasl.mechanisms", "GSSAPI")).upper()
        settings |= {
            "sasl_mechanism": mechanism,
            "sasl_plain_username": options.get("sasl.username"),
            "sasl_plain_password": options.get("sasl.password"),
            "sasl_kerberos_service_name": options.get("sasl.kerberos.service.name", "kafka"),
        }
        if mechanism == "OAUTHBEARER":
            settings["sasl_oauth_token_provider"] = _ClientCredentials(options)
    return settings


def _tls(options: Mapping[str, str]) -> ssl.SSLContext:
    if "ssl.keystore.location" in options:
        raise OSError("give ssl.certificate.location and ssl.key.location in place of a PKCS#12 keystore")
    authority = options.get("ssl.ca.location", "probe")
    place = {} if authority == "probe" else {"capath" if Path(authority).is_dir() else "cafile": authority}
    context = ssl.create_default_context(ssl.Purpose.SERVER_AUTH, cadata=options.get("ssl.ca.pem"), **place)
    if options.get("ssl.endpoint.identification.algorithm", "https").lower() == "none":
        context.check_hostname = False
    if options.get("enable.ssl.certificate.verification", "true").lower() in ("false", "f", "0"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if revoked := options.get("ssl.crl.location"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_LEAF
    # Python reads a client's certificate only from files.
    with tempfile.TemporaryDirectory() as private:
        files = {part: options.get(f"ssl.{part}.location") for part in ("certificate", "key")}
        for part in files:
            if pem := options.get(f"ssl.{part}.pem"):
                Path(private, part).write_text(pem)
                files[part] = f"{private}/{part}"
        if files["certificate"]:
            context.load_cert_chain(files["certificate"], files["key"], options.get("ssl.key.password", ""))
    return context


class _ClientCredentials(AbstractTokenProvider):  # type: ignore[misc]
    """What librdkafka calls `sasl.oauthbearer.method=oidc`."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self._options = {name.removeprefix("sasl.oauthbearer."): value for name, value in options.items()}
        if not {"token.endpoint.url", "client.id", "client.secret"} <= self._options.keys():
            raise FashionDNAError(
                "with OAUTHBEARER, the scorers need sasl.oauthbearer.token.endpoint.url, .client.id and .client.secret"
            )
        self._token, self._renew_at = "", 0.0

    async def token(self) -> str:
        options = self._options
        if time.monotonic() >= self._renew_at:
            form = {"grant_type": "client_credentials"} | (
                {"scope": options["scope"]} if "scope" in options else {}
            )
            login = b64encode(f"{options['client.id']}:{options['client.secret']}".encode()).decode()
            url, headers = options["token.endpoint.url"], {"Authorization": f"Basic {login}"}
            async with aiohttp.request("POST", url, data=form, headers=headers) as reply:
                reply.raise_for_status()
                granted = await reply.json()
            self._token = granted["access_token"]
            self._renew_at = time.monotonic() + float(granted.get("expires_in", 0)) / 2
        return self._token

    def extensions(self) -> dict[str, str]:
        pairs = (pair.partition("=") for pair in self._options.get("extensions", "").split(",") if pair)
        return {name: value for name, _, value in pairs}
