"""The garment detector: its network, how it is stored, and running it without torch."""

from pipeline.model.telemetry import block_telemetry

block_telemetry()
