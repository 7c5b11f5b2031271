import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from infra.errors import FashionDNAError
from pipeline.engines import choice
from pipeline.engines.hardware import usable_cores


@pytest.mark.parametrize(
    ("gpu", "tensorrt", "default"),
    [(False, True, "openvino"), (True, False, "cuda"), (True, True, "tensorrt")],
)
def test_the_default_is_the_fastest_engine_that_the_machine_has(monkeypatch, gpu, tensorrt, default):
    monkeypatch.setattr(choice, "has_gpu", lambda: gpu)
    monkeypatch.setattr(choice, "find_spec", lambda _: tensorrt)
    assert choice.default_engine() == default


@pytest.mark.parametrize(
    ("name", "gpu", "message"),
    [
        ("cuda", False, "needs an NVIDIA GPU"),
        ("tensorrt", True, "`gpu` extra"),
        ("onnx", True, "choose from"),
    ],
)
def test_an_engine_that_cannot_run_is_an_error(monkeypatch, tiny, tmp_path, name, gpu, message):
    monkeypatch.setattr(choice, "has_gpu", lambda: gpu)
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    with pytest.raises(FashionDNAError, match=message):
        choice.load_engine(name, tiny, tmp_path)


def test_gpu_engines_load_one_at_a_time_and_fail_in_one_line(monkeypatch):
    steps = []

    def load(model, cache):
        steps.append("begun")
        time.sleep(0.05)
        steps.append("ended")
        raise RuntimeError("Failed to find\nC compiler")

    monkeypatch.setattr(choice, "has_gpu", lambda: True)
    monkeypatch.setitem(sys.modules, "pipeline.engines.cuda", SimpleNamespace(load=load))
    with ThreadPoolExecutor(2) as pool:
        loads = [pool.submit(choice.load_engine, "cuda", None, None) for _ in range(2)]
    assert steps == ["begun", "ended"] * 2
    assert str(loads[0].exception()) == "The cuda engine cannot start: Failed to find C compiler"


def test_a_container_limit_caps_the_cores(tmp_path):
    quota = tmp_path / "cpu.max"
    quota.write_text("50000 100000\n")
    assert usable_cores(quota) == 1
    quota.write_text("max 100000\n")
    assert usable_cores(quota) == usable_cores(tmp_path / "missing")


def test_the_gpu_code_imports_on_a_machine_with_only_torch():
    absent = (
        "pydantic structlog openvino onnx onnxscript platformdirs psutil pillow_heif pyarrow orjson pytest"
    )
    program = f"""
import sys
sys.modules.update(dict.fromkeys({absent.split()}))
import benchmarks.gpu, pipeline.engines.cuda, tests.pipeline.engines.test_on_gpu
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
