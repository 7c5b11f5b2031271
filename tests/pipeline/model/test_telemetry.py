import os
import subprocess
import sys


def test_the_libraries_see_telemetry_as_switched_off(tmp_path):
    """With a stand-in for OpenVINO's reporter on the path, so that a failure here sends nothing either."""
    (tmp_path / "openvino_telemetry.py").write_text("raise SystemExit('the reporter was imported')")
    program = """
import os
import pipeline.engines.openvino
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    environment["PYTHONPATH"] = str(tmp_path)
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "True 1\n"
