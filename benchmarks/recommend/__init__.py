"""Quality and speed of the recommendations: `python -m benchmarks.recommend DATA [quality|speed]`."""
