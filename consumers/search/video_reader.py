"""Reading a clip in a child process, so that no file can crash or stall the service."""

import multiprocessing
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from PIL import Image

from infra.errors import FashionDNAError

STALL_SECONDS = 60


class ClipError(FashionDNAError):
    """The bytes are not a clip that we can use."""


@dataclass(frozen=True)
class Sample:
    """A frame that stands for the time from `start` to `end`, in seconds."""

    image: Image.Image  # upright, with square pixels and no black bars
    origin: tuple[int, int]  # where the image starts in the frame, in the image's pixels
    scale: float  # pixels of the frame for each of the image
    at: float
    start: float
    end: float
    continues: bool  # no cut lies between it and the sample before


class ClipReader:
    """Yields samples in order and, between them, the seconds read so far. Raises ClipError."""

    def __init__(self, path: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, writing = context.Pipe(duplex=False)
        self._child = context.Process(target=_read, args=(path, writing), daemon=True)
        self._child.start()
        writing.close()
        try:
            self.seconds: float | None = self._receive()
        except ClipError:
            self.close()
            raise

    def __iter__(self) -> Iterator[Sample | float]:
        return iter(self._receive, None)

    def close(self) -> None:
        self._child.kill()
        self._child.join()
        self._pipe.close()

    def _receive(self) -> Any:
        if not self._pipe.poll(STALL_SECONDS):
            raise ClipError(f"the clip stalled the decoder for {STALL_SECONDS} s")
        try:
            message = self._pipe.recv()
        except (EOFError, OSError):
            raise ClipError("decoding the clip killed the decoder") from None
        if isinstance(message, ClipError):
            raise message
        return message


def _read(path: Path, pipe: Connection) -> None:
    from consumers.search.video_decoding import claimed_seconds, open_clip
    from consumers.search.video_frames import sample_clip

    with suppress(BrokenPipeError, KeyboardInterrupt):  # the service is gone
        try:
            with open_clip(path) as container:
                pipe.send(claimed_seconds(container))
                for message in sample_clip(container):
                    pipe.send(message)
        except ClipError as error:
            pipe.send(error)
        pipe.send(None)
