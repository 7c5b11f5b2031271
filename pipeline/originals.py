"""Reading the photos that a user's own catalogue names, outside the stream."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from infra.background import EventLoopThread
from infra.photo_files import UnreadablePhotoError, is_local, read_photo_file
from infra.settings import Settings
from pipeline.intake.failures import PhotoDelayedError, PhotoRefusedError
from pipeline.intake.schedule import Job

if TYPE_CHECKING:
    from pipeline.intake.photos import PhotoSource

READ_AHEAD = 32

T = TypeVar("T")


class Originals:
    """Local files are the user's to name. URLs go through intake's guard and limits."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def read(self, addresses: Sequence[str]) -> list[bytes]:
        """Each distinct photo once, as in the stream. Raises UnreadablePhotoError."""
        return self._begin(addresses)()

    def read_each(
        self, articles: Iterable[T], addresses: Callable[[T], Sequence[str]]
    ) -> Iterator[tuple[T, list[bytes] | UnreadablePhotoError]]:
        """In order, with downloads running ahead."""
        begun: deque[tuple[T, Callable[[], list[bytes]]]] = deque()

        def finish() -> tuple[T, list[bytes] | UnreadablePhotoError]:
            article, photos = begun.popleft()
            try:
                return article, photos()
            except UnreadablePhotoError as error:
                return article, error

        for article in articles:
            begun.append((article, self._begin(addresses(article))))
            if len(begun) > READ_AHEAD:
                yield finish()
        while begun:
            yield finish()

    def close(self) -> None:
        if "_remote" in vars(self):
            loop, source = self._remote
            loop.submit(source.close()).result()

    @cached_property
    def _remote(self) -> tuple[EventLoopThread, "PhotoSource"]:
        from pipeline.intake.photos import PhotoSource  # slow to import, and local catalogues never need it

        loop = EventLoopThread()
        return loop, loop.call(lambda: PhotoSource(self._settings))

    def _begin(self, addresses: Sequence[str]) -> Callable[[], list[bytes]]:
        remote = [address for address in addresses if not is_local(address)]
        download = self._remote[0].submit(self._download(remote)) if remote else None
        return partial(_collect, [address for address in addresses if is_local(address)], download)

    async def _download(self, addresses: list[str]) -> list[bytes]:
        """Tries until the point where the stream would write a dead letter."""
        job = Job("", "", 0, "", began=time.monotonic())
        while True:
            try:
                return await self._remote[1].each(addresses, _unchanged)
            except PhotoDelayedError as failure:
                now = time.monotonic()
                due = job.postpone(failure, now)
                if due is None or job.is_worth_reporting(failure, now):
                    raise
                await asyncio.sleep(due - now)


async def _unchanged(photo: bytes) -> bytes:
    return photo


def _collect(paths: list[str], download: Future[list[bytes]] | None) -> list[bytes]:
    try:
        photos = download.result() if download else []
    except PhotoRefusedError as error:
        raise UnreadablePhotoError(str(error)) from None
    for path in paths:
        try:
            photos.append(read_photo_file(Path(path)))
        except UnreadablePhotoError as error:
            raise UnreadablePhotoError(f"photo {path}: {error}") from None
    return list(dict.fromkeys(photos))
