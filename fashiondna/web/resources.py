"""What the web service keeps between requests."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

from consumers.search.following import Follower
from infra.service import Context
from infra.stores.objects import Objects
from pipeline.embedder import Embedder
from pipeline.registry import open_model

T = TypeVar("T")


class Resources:
    """`folder` holds the catalogue's mirrors."""

    def __init__(self, context: Context, folder: Path) -> None:
        self.context, self._folder = context, folder
        self.objects = Objects(context.settings)
        self._kept: dict[tuple[str | None, Hashable], tuple[Hashable, Any]] = {}
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def kept(self, version: str | None, name: Hashable, make: Callable[[], T], stamp: Hashable = None) -> T:
        """Made once, and again when `stamp` changes. It is dropped when its version is retired."""
        key = version, name
        with self._locks[key]:
            if (found := self._kept.get(key)) is None or found[0] != stamp:
                self._kept[key] = found = stamp, make()
        return cast(T, found[1])

    def embedder(self, version: str) -> Embedder:
        settings = self.context.settings
        # A query is one photo, so the GPU stays the worker's.
        engine = settings.engine or "openvino"
        return self.kept(
            version, Embedder, lambda: Embedder(open_model(settings, version), engine, settings.cache)
        )

    def follower(self, version: str) -> Follower:
        return self.kept(
            version, Follower, lambda: Follower(self.context.kafka, version, self._folder / version)
        )

    def has_follower(self, version: str) -> bool:
        return (version, Follower) in self._kept

    def keep_only(self, versions: list[str]) -> None:
        for key in [key for key in list(self._kept) if key[0] not in (None, *versions)]:
            _, dropped = self._kept.pop(key)
            if isinstance(dropped, Follower):
                dropped.stop()
        for folder in self._folder.glob("*"):
            if folder.name not in versions:
                shutil.rmtree(folder, ignore_errors=True)

    def stop(self) -> None:
        for _, kept in list(self._kept.values()):
            if isinstance(kept, Follower):
                kept.stop()
