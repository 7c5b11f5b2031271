"""The detector in the object store: one file with a whole ONNX graph, so that running it needs no download."""

from datetime import UTC, datetime

import numpy as np
from pydantic import BaseModel, Field
from safetensors import SafetensorError
from safetensors.numpy import load, save

from infra.errors import FashionDNAError, NotFoundError
from infra.stores.objects import MissingObjectError, Objects

KEY = "detector/current.safetensors"
FORMAT = 1
ADVICE = "no garment detector has been trained: `fashiondna detector train COCO.json` makes one"


class Report(BaseModel):
    """What a detector finds, what it learnt from, and how it did on the photos that it did not see."""

    format: int = FORMAT
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    labels: list[str]
    trained_on: int
    held_out: list[str] = []
    skipped: list[str] = Field([], description="Photos that could not be read, each with the cause.")
    ap50: float | None = Field(None, description="The mean over the labels that the held-out photos have.")
    ap50_by_label: dict[str, float] = {}


def pack(graph: bytes, report: Report) -> bytes:
    parts = {"graph": graph, "report": report.model_dump_json().encode()}
    return save({name: np.frombuffer(part, np.uint8) for name, part in parts.items()})


def unpack(stored: bytes) -> tuple[bytes, Report]:
    try:
        parts = load(stored)
        graph, report = parts["graph"].tobytes(), Report.model_validate_json(parts["report"].tobytes())
    except (SafetensorError, KeyError, ValueError):
        raise FashionDNAError(f"{KEY} in the object store is damaged: train the detector again") from None
    if report.format != FORMAT:
        raise FashionDNAError(f"the detector has format {report.format}, and this release reads {FORMAT}")
    return graph, report


def fetch(objects: Objects) -> tuple[bytes, Report]:
    try:
        return unpack(objects.get(KEY))
    except MissingObjectError:
        raise NotFoundError(ADVICE) from None
