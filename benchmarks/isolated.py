"""`python -m benchmarks.isolated MODULE [ARGUMENT...]` runs a module in a network that has only loopback."""

import os
import sys

from infra.embedded.jars import kafka_jars
from infra.settings import Settings
from pipeline.model.starter import starter_model

if __name__ == "__main__":
    # Nothing can be downloaded in there.
    kafka_jars(settings := Settings())
    starter_model(settings.cache)
    # A restarted Milvus server would move to another port while its old connections linger in TIME_WAIT.
    script = 'ip link set lo up && echo 0 > /proc/sys/net/ipv4/tcp_max_tw_buckets; exec "$@"'
    inside = ["sh", "-c", script, "sh", sys.executable, "-m", *sys.argv[1:]]
    os.execvp("unshare", ["unshare", "--net", "--map-root-user", *inside])
