"""Start-up, latency, memory and throughput of the running system. Each measurement yields (what, figure)."""

from collections.abc import Iterator

Figures = Iterator[tuple[str, str]]
