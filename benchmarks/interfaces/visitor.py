"""Calls commands and routes as a user does, and keeps the time of each."""

import json
import re
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

import httpx
import typer

from benchmarks.system import System
from fashiondna.cli import app


def every_command(group: Any = None, words: tuple[str, ...] = ()) -> Iterator[str]:
    group = group or typer.main.get_command(app)
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from every_command(command, (*words, name))
        else:
            yield " ".join((*words, name))


class Visitor:
    """Raises for a failure."""

    def __init__(self, system: System) -> None:
        self._system, self.seconds = system, dict[str, float]()
        self._web = httpx.Client(base_url=system.addresses["web"], timeout=900, trust_env=False)

    def command(self, name: str, *arguments: object, reports: bool = True) -> Any:
        began = time.perf_counter()
        result = self._system.attempt(*name.split(), *arguments, *["--json"] * reports)
        if result.returncode:
            raise RuntimeError(f"{name} failed: {result.stderr[-1000:]}")
        self._note(name, time.perf_counter() - began)
        return json.loads(result.stdout) if reports else None

    def route(
        self, name: str, *path: object, json: Any = None, files: Any = None, data: Any = None, **query: Any
    ) -> Any:
        """`path` fills the name's braces. A GET is the median of three, as the first may fill a cache."""
        method, template = name.split()
        address, samples = "/api/" + re.sub(r"\{\w+\}", "{}", template).format(*path), []
        for _ in range(3 if method == "GET" else 1):
            began = time.perf_counter()
            answer = self._web.request(method, address, params=query, json=json, files=files, data=data)
            samples.append(time.perf_counter() - began)
            if answer.is_error:
                raise RuntimeError(f"{name} failed: {answer.text[:1000]}")
        self._note(name, statistics.median(samples), f" (first {samples[0]:.3f})")
        return answer.json() if answer.content and "json" in answer.headers.get("content-type", "") else None

    def every_route(self) -> Iterator[str]:
        for path, methods in self._web.get("/openapi.json").json()["paths"].items():
            yield from (f"{method.upper()} {path.removeprefix('/api/')}" for method in methods)

    def _note(self, name: str, seconds: float, remark: str = "") -> None:
        self.seconds[name] = max(seconds, self.seconds.get(name, 0))
        print(f"{seconds:8.3f} {name}{remark}", file=sys.stderr)
