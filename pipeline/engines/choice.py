"""The engines by name, and the default for this machine."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from infra.errors import FashionDNAError
from pipeline.engines.base import Engine
from pipeline.engines.hardware import has_gpu
from pipeline.model.folder import Model

ENGINES = ("tensorrt", "cuda", "openvino", "reference")


def default_engine() -> str:
    if not has_gpu():
        return "openvino"
    return "tensorrt" if find_spec("tensorrt") else "cuda"


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise FashionDNAError(f"There is no engine named {name!r}: choose from {', '.join(ENGINES)}")
    if name in ("tensorrt", "cuda") and not has_gpu():
        raise FashionDNAError(f"The {name} engine needs an NVIDIA GPU that torch can use, and there is none")
    if name == "tensorrt" and not find_spec("tensorrt"):
        raise FashionDNAError("The tensorrt engine cannot start: install FashionDNA's `gpu` extra")


def load_engine(name: str, model: Model, cache: Path) -> Engine:
    check_engine(name)
    try:
        return cast(Engine, import_module(f"pipeline.engines.{name}").load(model, cache))
    except ImportError as error:
        raise FashionDNAError(f"The {name} engine cannot start: {error}") from error
