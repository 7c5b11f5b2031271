import subprocess
import sys

from benchmarks.system import eventually
from infra.embedded.broker import prepare_broker
from infra.embedded.ports import claim_port
from infra.kafka.cluster import Kafka
from schemas import topics


def test_a_killed_broker_loads_its_groups_once_and_not_first_as_the_old_leader(settings, tmp_path):
    def run_until_killed(log):
        with (
            log.open("w") as file,
            subprocess.Popen(command, cwd=settings.folder("kafka"), stdout=file) as broker,
        ):
            try:
                eventually(lambda: "Kafka Server started" in log.read_text(), 180)
                kafka = Kafka(settings.model_copy(update={"kafka": f"127.0.0.1:{port}"}))
                kafka.ensure_topics([topics.MODELS])
                kafka.committed("group", topics.MODELS, [0])
            finally:
                broker.kill()
        return log.read_text().count("Scheduling loading of metadata from __consumer_offsets-0")

    with claim_port(0, tmp_path) as port, claim_port(0, tmp_path) as controller:
        java = [
            word.replace("level=WARN", "level=INFO") for word in prepare_broker(settings, port, controller)
        ]
        command = [sys.executable, "-m", "infra.embedded.broker_start", *java]
        assert [run_until_killed(tmp_path / name) for name in ("first", "second")] == [1, 1]
