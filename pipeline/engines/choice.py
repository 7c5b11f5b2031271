"""The engines by name, and the default for this machine."""

import threading
from contextlib import nullcontext
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from infra.errors import FashionDNAError, one_line
from pipeline.engines.base import Engine
from pipeline.engines.hardware import has_gpu
from pipeline.model.folder import Model

GPU_ENGINES = ("tensorrt", "cuda")
ENGINES = (*GPU_ENGINES, "openvino", "reference")

# A worker loads each running version on a thread of its own. But torch cannot compile or export on two
# threads at once, and one thread's wait for the whole GPU spoils the graph that another is capturing.
_LOADING_ON_GPU = threading.Lock()


def default_engine() -> str:
    if not has_gpu():
        return "openvino"
    return "tensorrt" if find_spec("tensorrt") else "cuda"


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise FashionDNAError(f"There is no engine named {name!r}: choose from {', '.join(ENGINES)}")
    if name in GPU_ENGINES and not has_gpu():
        raise FashionDNAError(f"The {name} engine needs an NVIDIA GPU that torch can use, and there is none")
    if name == "tensorrt" and not find_spec("tensorrt"):
        raise FashionDNAError("The tensorrt engine cannot start: install FashionDNA's `gpu` extra")


def load_engine(name: str, model: Model, cache: Path) -> Engine:
    check_engine(name)
    try:
        with _LOADING_ON_GPU if name in GPU_ENGINES else nullcontext():
            return cast(Engine, import_module(f"pipeline.engines.{name}").load(model, cache))
    except (ImportError, RuntimeError) as error:  # such as no C compiler, or too little GPU memory
        raise FashionDNAError(f"The {name} engine cannot start: {one_line(error)}") from error
