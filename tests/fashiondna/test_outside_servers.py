"""Settings alone: a real broker with SASL, TLS and ACLs, a separate Milvus Lite, and a simulated S3 (moto)."""

import json
import subprocess
import urllib.request
from contextlib import ExitStack

import pytest
import trustme
from confluent_kafka.admin import AclBinding, AdminClient, NewTopic
from cryptography.hazmat.primitives import serialization
from moto.server import ThreadedMotoServer

from benchmarks.system import System, eventually
from infra.embedded.broker import prepare_broker
from infra.embedded.children import PYTHON, problems
from infra.embedded.ports import claim_port
from tests.support import assert_stores_agree

PASSWORD, S3_SECRET = "kafka-pa55word", "s3-s3cret-key"


def start(stack, name, command, port, cwd):
    server = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    stack.callback(server.wait)
    stack.callback(server.kill)
    eventually(lambda: not problems(name, port))


@pytest.fixture
def outside(tmp_path, settings):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "broker.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    with ExitStack() as stack:
        secure, internal, controller, milvus, s3 = (stack.enter_context(claim_port(0)) for _ in range(5))
        listeners = f"SECURE://127.0.0.1:{secure},PLAINTEXT://127.0.0.1:{internal},CONTROLLER://127.0.0.1:{controller}"
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_shop="{PASSWORD}";'
        overrides = {
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "SECURE:SASL_SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.secure.plain.sasl.jaas.config": login,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",  # the operators, on the plain listener
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(tmp_path / "broker.pem"),
        }
        start(
            stack, "milvus", [*PYTHON, "infra.embedded.milvus_lite", tmp_path, str(milvus)], milvus, tmp_path
        )
        start(
            stack,
            "kafka",
            prepare_broker(settings, internal, controller, overrides),
            secure,
            settings.folder("kafka"),
        )
        moto = ThreadedMotoServer("127.0.0.1", s3, verbose=False)
        moto.start()
        stack.callback(moto.stop)
        urllib.request.urlopen(urllib.request.Request(f"http://127.0.0.1:{s3}/shop", method="PUT")).close()
        options = {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "PLAIN",
            "sasl.username": "shop",
            "sasl.password": PASSWORD,
            "ssl.ca.location": str(tmp_path / "ca.pem"),
        }
        system = System(
            tmp_path / "ours",
            kafka=f"127.0.0.1:{secure}",
            kafka_options=json.dumps(options),
            milvus=f"http://127.0.0.1:{milvus}",
            lake="s3://shop/lake",
            store="s3://shop/store",
        )
        system.env |= {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "shop",
            "AWS_SECRET_ACCESS_KEY": S3_SECRET,
        }
        system.operators = AdminClient({"bootstrap.servers": f"127.0.0.1:{internal}"})
        yield system


def carry_out(plan, operators):
    new = [NewTopic(each["name"], each["partitions"], config=each["config"]) for each in plan["topics"]]
    acls = [
        AclBinding(
            acl["resource"].upper().replace("-", "_"),
            acl["name"],
            acl["pattern"],
            acl["principal"],
            "*",
            operation.replace("Configs", "_Configs"),
            "ALLOW",
        )
        for acl in plan["acls"]
        for operation in acl["operations"]
    ]
    for done in [*operators.create_topics(new).values(), *operators.create_acls(acls).values()]:
        done.result()


@pytest.mark.slow
def test_the_same_services_run_on_outside_servers_with_only_the_planned_rights(outside, drawn_shop):
    assert "`fashiondna topics plan`" in outside.attempt("withdraw", "a").stderr
    carry_out(outside.run("topics", "plan"), outside.operators)
    with outside.running():
        assert not {"kafka", "milvus"} & outside.pids().keys()
        assert outside.run("onboard", drawn_shop, "--wait")["embedded"] == 48
        outside.run("withdraw", next(iter(outside.in_topic())), "--wait")
        assert len(assert_stores_agree(outside)) == 47
        shown = json.dumps([outside.settle(), outside.run("verify")]) + outside.attempt("doctor").stdout
    assert not {"kafka", "milvus", "lake", "store"} & {path.name for path in outside.home.iterdir()}

    outside.env["FASHIONDNA_KAFKA_OPTIONS"] = outside.env["FASHIONDNA_KAFKA_OPTIONS"].replace(
        '"shop"', '"nobody"'
    )
    refused = outside.attempt("dead-letters", "list")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "Invalid username or password" in refused.stderr
    written = shown + refused.stderr + "".join(log.read_text() for log in outside.home.glob("logs/*"))
    assert PASSWORD not in written
    assert S3_SECRET not in written
