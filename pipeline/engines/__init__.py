"""Ways to run a model. An engine is one module with a `load(model, cache)` function, named in `choice`."""

from pipeline.model.telemetry import block_telemetry

block_telemetry()
