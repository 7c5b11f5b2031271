"""The catalogue checks and axes: `python -m benchmarks.checks DATA [quality|speed]`."""
