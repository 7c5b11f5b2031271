"""What a command loads is most of its time."""

import subprocess
import sys

import pytest

HEAVY = ["deltalake", "numpy", "pandas", "polars", "pyarrow", "pymilvus", "torch"]


@pytest.mark.parametrize(
    "module", ["fashiondna.cli", "fashiondna.client", "fashiondna.importing", "pipeline.dead_letters"]
)
def test_commands_that_only_speak_to_kafka_or_the_api_load_nothing_heavy(module):
    script = f"import sys, {module}; print(sorted(sys.modules.keys() & {HEAVY}))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
