"""Makes renditions in child processes, so that a photo that crashes or stalls a decoder harms nothing else."""

import asyncio
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from PIL import Image

from infra.background import child_process
from infra.errors import depending_on
from pipeline.engines.hardware import usable_cores
from pipeline.photos.decode import RENDITION_SIDE, PhotoError, encode_rendition, make_rendition

CPU_SECONDS = 30
# A child can also die by an operator's hand, which is not the photo's fault.
ATTEMPTS = 3
# Started at once, so that the first event does not wait for them.
WARM_CHILDREN = 4

T = TypeVar("T")


def _within_time(render: Callable[[bytes], T], data: bytes) -> T:
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # its signal ends the process, even inside a codec
    try:
        return render(data)
    except MemoryError:
        raise PhotoError("the photo needs more memory than the decoder may use") from None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Decoders:
    def __init__(self, render: Callable[[bytes], bytes] = make_rendition) -> None:
        self._render = render
        self._idle: asyncio.LifoQueue[ProcessPoolExecutor] = asyncio.LifoQueue()
        children = [child_process() for _ in range(usable_cores())]
        for child in children:
            self._idle.put_nowait(child)
        blank = encode_rendition(Image.new("RGB", (RENDITION_SIDE + 1, 1)))
        for child in children[-WARM_CHILDREN:]:
            child.submit(_within_time, render, blank)

    async def render(self, data: bytes) -> bytes:
        """Raises PhotoError."""
        return await self.run(self._render, data)

    async def run(self, decode: Callable[[bytes], T], data: bytes) -> T:
        """Likewise, for any function that can be pickled."""
        child = await self._idle.get()
        try:
            for _ in range(ATTEMPTS):
                with depending_on("the photo decoder", OSError, RuntimeError):
                    try:
                        return await asyncio.wrap_future(child.submit(_within_time, decode, data))
                    except BrokenProcessPool:
                        child = child_process()
                        # If none can start, the photo is not to blame.
                        await asyncio.wrap_future(child.submit(int))
            raise PhotoError(
                f"decoding it killed the decoder, or took over {CPU_SECONDS} s, {ATTEMPTS} times"
            )
        finally:
            self._idle.put_nowait(child)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get_nowait().shutdown(wait=False, cancel_futures=True)
