"""What the web service keeps between requests."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, cast, runtime_checkable

from consumers.search.following import Follower
from fashiondna.web.watch import Watch
from infra.service import Context
from infra.stores.objects import Objects
from pipeline.embedder import Embedder
from pipeline.registry import open_model
from schemas.records import ModelSwitch

T = TypeVar("T")


@runtime_checkable
class Closable(Protocol):
    def close(self) -> object: ...


class Resources:
    """`folder` holds the catalogue's mirrors. A request waits `patience` seconds for one that is being filled."""

    def __init__(self, context: Context, folder: Path, patience: float | None = 20) -> None:
        self.context, self._folder, self.patience = context, folder, patience
        self.watches: dict[Literal["kafka", "milvus"], Watch] = {}
        self.objects = Objects(context.settings)
        self._kept: dict[tuple[str | None, Hashable], tuple[Hashable, Any]] = {}
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def kept(self, version: str | None, name: Hashable, make: Callable[[], T], stamp: Hashable = None) -> T:
        """Made once, and again when `stamp` changes. It is dropped once its version is not the live one."""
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

    def follow(self, switch: ModelSwitch) -> None:
        """Of a version that is not live only the mirror is kept, so that a promotion or a rollback finds it full."""
        for version in switch.running:
            self.follower(version)
        for owner, name in list(self._kept):
            if owner not in (None, *(switch.running if name is Follower else [switch.live])):
                _, dropped = self._kept.pop((owner, name))
                if isinstance(dropped, Follower):
                    dropped.stop()
        for folder in self._folder.glob("*"):
            if folder.name not in switch.running:
                shutil.rmtree(folder, ignore_errors=True)

    def stop(self) -> None:
        for _, kept in list(self._kept.values()):
            if isinstance(kept, Follower):
                kept.stop()
            elif isinstance(kept, Closable):
                kept.close()
