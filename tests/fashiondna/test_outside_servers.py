"""Settings alone: a broker with SASL, TLS and ACLs, the Milvus server, and SeaweedFS for S3."""

import json
import subprocess
from contextlib import ExitStack, closing, contextmanager

import pytest
import trustme
from confluent_kafka.admin import AclBinding, AdminClient, NewTopic
from cryptography.hazmat.primitives import serialization

from benchmarks.faults.flow import Flow
from benchmarks.servers import S3_ENV, STORE_SETTINGS, Server, deployed, why_no_stores
from benchmarks.system import PREFIX, eventually
from infra.embedded.broker import prepare_broker
from infra.embedded.ports import claim_port
from infra.settings import Settings
from tests.support import assert_stores_agree

PASSWORD = "kafka-pa55word"

pytestmark = pytest.mark.skipif(bool(why_no_stores()), reason=str(why_no_stores()))


@contextmanager
def secure_broker(folder):
    """The settings of an application that may do nothing yet, and the operators' client."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "broker.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    with ExitStack() as stack:
        secure, internal, controller = (stack.enter_context(claim_port(0, folder)) for _ in range(3))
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
            "ssl.keystore.location": str(folder / "broker.pem"),
        }
        settings = Settings(home=folder / "broker")
        broker = Server(
            prepare_broker(settings, internal, controller, overrides), settings.folder("kafka"), secure
        )
        eventually(stack.enter_context(closing(broker)).is_listening)
        options = {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "PLAIN",
            "sasl.username": "shop",
            "sasl.password": PASSWORD,
            "ssl.ca.location": str(folder / "ca.pem"),
        }
        application = {"kafka": f"127.0.0.1:{secure}", "kafka_options": json.dumps(options)}
        yield application, AdminClient({"bootstrap.servers": f"127.0.0.1:{internal}"})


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


@pytest.fixture(scope="module")
def system(tmp_path_factory, drawn_shop):
    folder = tmp_path_factory.mktemp("outside")
    with (
        secure_broker(folder) as (settings, operators),
        deployed(folder, real_stores=True, allowed_photo_folders=str(drawn_shop.parent), **settings) as (
            ours,
            _,
        ),
    ):
        assert "`fashiondna topics plan`" in ours.attempt("withdraw", "a").stderr
        carry_out(ours.run("topics", "plan"), operators)
        ours.operators = operators
        with ours.running():
            assert ours.run("onboard", drawn_shop, "--wait")["embedded"] == 48
            yield ours


def test_nothing_is_served_or_stored_here(system):
    assert not {"kafka", "milvus"} & system.pids().keys()
    assert not {"kafka", "milvus", "lake", "store"} & {path.name for path in system.home.iterdir()}
    assert system.run("doctor")["checks"][-1] == {"name": "lake", "ok": True, "detail": "s3://shop/lake"}


def test_the_milvus_server_answers_searches_with_filters(system):
    record = next(iter(system.in_topic().values()))
    (category,) = record["attributes"]["category"]
    hits = system.run("similar", record["article_id"], "-k", 3, "--where", f"category={category}")["hits"]
    articles = system.in_topic()
    assert [articles[hit["article_id"]]["attributes"]["category"] for hit in hits] == [[category]] * 3


def test_replicas_share_the_partitions_and_a_killed_one_loses_nothing(system, photos):
    shared = {"intake": "intake", **{name: f"{name}.starter" for name in ("worker", "indexer", "lake")}}

    def owners(group):
        (described,) = system.operators.describe_consumer_groups([PREFIX + group]).values()
        return sum(bool(member.assignment.topic_partitions) for member in described.result().members)

    flow = Flow(system, photos[:30], "replicas")
    with (system.home / "logs" / "replicas.log").open("w") as log, ExitStack() as stack:
        for name in shared:
            replica = stack.enter_context(system.spawn("run", name, stderr=log, stdout=subprocess.DEVNULL))
            stack.callback(replica.kill)
        eventually(lambda: [owners(group) for group in shared.values()] == [2] * len(shared))
        with flow.running(per_second=15):
            eventually(lambda: flow.sent > 100)
            stack.close()
            eventually(lambda: flow.sent > 130)
    assert flow.differences() == []
    assert_stores_agree(system)


def test_verify_finds_and_repairs_rows_lost_from_milvus(system):
    lost = sorted(system.in_topic())[:2]
    system.milvus.delete("articles", ids=lost)
    assert json.loads(system.attempt("verify", "--json").stdout)["stores"][0]["missing"] == 2
    assert system.run("verify", "--repair")["ok"]
    assert set(lost) < assert_stores_agree(system).keys()


def test_no_secret_reaches_a_log_a_status_an_error_or_a_dead_letter(system, monkeypatch):
    system.publish({"article_id": "signed", "images": ["store://absent.jpg"]})
    shown = json.dumps([system.settle(), system.run("dead-letters", "list"), system.run("trace", "signed")])
    assert "absent.jpg" in shown
    options = system.env["FASHIONDNA_KAFKA_OPTIONS"]
    for name, wrong in {
        "FASHIONDNA_KAFKA_OPTIONS": options.replace('"shop"', '"nobody"'),
        "FASHIONDNA_MILVUS_TOKEN": STORE_SETTINGS["milvus_token"] + "?",
        "AWS_ACCESS_KEY_ID": "nobody",
    }.items():
        monkeypatch.setitem(system.env, name, wrong)
    refused = system.attempt("doctor", "--json")
    failed = {
        check["name"]: check["detail"] for check in json.loads(refused.stdout)["checks"] if not check["ok"]
    }
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert failed.keys() >= {"kafka", "milvus", "store", "lake"}
    assert "Invalid username or password" in failed["kafka"]
    shown += refused.stdout + refused.stderr + "".join(log.read_text() for log in system.home.glob("logs/*"))
    secrets = [PASSWORD, S3_ENV["AWS_SECRET_ACCESS_KEY"], STORE_SETTINGS["milvus_token"]]
    assert [secret for secret in secrets if secret in shown] == []
