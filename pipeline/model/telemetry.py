"""Keeps the model libraries from sending usage reports."""

import os
import sys


def block_telemetry() -> None:
    """Call before importing openvino, onnxruntime, huggingface_hub or timm."""
    # OpenVINO and NNCF report on import, and use a stub when this module cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
