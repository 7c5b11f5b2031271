"""The encoder network, the folder that a model is stored in, and the starter model."""

from pipeline.model.telemetry import block_telemetry

block_telemetry()
