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
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", *sys.argv[1:]]
    os.execvp("unshare", ["unshare", "--net", "--map-root-user", *inside])
