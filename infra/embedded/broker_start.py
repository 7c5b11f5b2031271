"""Becomes the broker: `python -m infra.embedded.broker_start JAVA... CONFIG`, in the broker's folder.

A killed Kafka 4.3 node comes back still registered as the leader, and starts to load its groups. It is then fenced and
elected again, and if that first load ends late, it serves while the second is half done: old offsets, and dead members
that never expire. So after an unclean stop the controller runs alone first, until it has fenced the old broker.
"""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

CONTROLLER_CONFIG = "controller.properties"
# One that was fenced already brings no news, so the wait has an end.
FENCING_SECONDS = 5
# The controller logs the fence just before it writes it down.
WRITING_SECONDS = 0.4


def was_killed(data: Path) -> bool:
    return (data / "__consumer_offsets-0").exists() and not (data / ".kafka_cleanshutdown").exists()


def fence_old_broker(java: list[str]) -> None:
    talkative = [word.replace("log4j2.level=WARN", "log4j2.level=INFO") for word in java]
    with subprocess.Popen([*talkative, CONTROLLER_CONFIG], stdout=subprocess.PIPE) as controller:
        limit = threading.Timer(FENCING_SECONDS, controller.terminate)
        lines = iter(controller.stdout or ())
        if any(b"Performing controller activation" in line for line in lines):
            limit.start()
        if any(b"Replayed BrokerRegistrationChangeRecord" in line for line in lines):
            time.sleep(WRITING_SECONDS)
        controller.terminate()
        controller.communicate()
        limit.cancel()


if __name__ == "__main__":
    if was_killed(Path("data")):
        fence_old_broker(sys.argv[1:-1])
    os.execv(sys.argv[1], sys.argv[1:])
