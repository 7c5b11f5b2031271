"""What the two GPU engines share: the feed, streams, and CUDA graphs over a few batch sizes."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue

import numpy as np
import torch
from torch import Tensor

from pipeline.engines.gpu_feed import Feed
from pipeline.model.encoder import Encoder
from pipeline.model.folder import Floats
from pipeline.photos.decode import PhotoError

BATCH_SIZES = (8, 64, 256)
LANES = 3

# Given the buffer that a batch will be in, makes a function that queues the network on the current
# stream and returns the tensor that will hold the features.
Binder = Callable[[Tensor], Callable[[], Tensor]]


@dataclass(frozen=True)
class _Slot:
    pixels: Tensor
    features: Tensor
    replay: Callable[[], object]
    launch: Callable[[], Tensor]  # owns memory that the graph refers to


class _Streams:
    def __init__(self, device: torch.device) -> None:
        runtime = torch.get_device_module(device)
        self.network, self.network_turn = runtime.Stream(), threading.Lock()
        self.idle_lanes: SimpleQueue[object] = SimpleQueue()
        for _ in range(LANES):
            self.idle_lanes.put(runtime.Stream())


# One set for all versions: each stream hoards the memory that it has used, and torch has only 32 to hand round.
_streams_on = cache(_Streams)


class GpuEngine:
    """Each lane decodes and resizes on a stream of its own, while the network runs another lane's batch.

    On a CPU device the same steps run with no streams or graphs, which lets tests cover them anywhere.
    """

    batch_size = BATCH_SIZES[-1]
    lanes = LANES

    def __init__(self, encoder: Encoder, bind: Binder, device: torch.device) -> None:
        self._device = device
        self._runtime = torch.get_device_module(device)
        self._feed = Feed(encoder.spec.size, device)
        self._fusion = encoder.fusion.to(device)
        self._streams = _streams_on(device)
        # From torch's other pool, so it is never one that a running version uses: that work would be captured.
        self._capture_stream = self._runtime.Stream(priority=-1)
        shape = (encoder.spec.height, encoder.spec.width, 3)
        self._runtime.synchronize()  # the weights were copied on the default stream
        self._slots = [self._capture(bind, (size, *shape)) for size in BATCH_SIZES]

    @torch.no_grad()
    def encode(self, photos: Sequence[bytes]) -> list[Floats | PhotoError]:
        stream = self._streams.idle_lanes.get()
        try:
            with self._runtime.stream(stream):
                pixels, errors = self._feed.read(photos)
                features = self._run_network(pixels)
        finally:
            self._streams.idle_lanes.put(stream)
        return [errors.get(index, row) for index, row in enumerate(features)]

    @torch.no_grad()
    def fuse(self, features: Floats) -> Floats:
        return np.asarray(self._fusion(torch.from_numpy(features).to(self._device)).cpu().numpy())

    def _run_network(self, pixels: Tensor) -> Floats:
        """Features of a batch that the current stream is producing."""
        count = len(pixels)
        slot = next(slot for slot in self._slots if len(slot.pixels) >= count)
        on_gpu = self._device.type == "cuda"
        features = torch.empty(count, slot.features.shape[1], pin_memory=on_gpu)
        lane = self._runtime.current_stream()
        # One stream keeps the batches in order, so the next may be queued before this one has run.
        with self._streams.network_turn, self._runtime.stream(self._streams.network):
            self._streams.network.wait_stream(lane)
            slot.pixels[:count] = pixels  # the rows left from an earlier batch affect only themselves
            slot.replay()
            features.copy_(slot.features[:count], non_blocking=True)
            done = self._runtime.Event()
            done.record()
        done.synchronize()
        return np.array(features.numpy())  # a copy, since pinned memory is scarce

    @torch.no_grad()
    def _capture(self, bind: Binder, shape: tuple[int, ...]) -> _Slot:
        with self._runtime.stream(self._capture_stream):
            pixels = torch.zeros(shape, dtype=torch.uint8, device=self._device)
            launch = bind(pixels)
            for _ in range(3):  # compiling, tuning and first allocations cannot happen during a capture
                features = launch()
        self._runtime.synchronize()
        if self._device.type != "cuda":
            return _Slot(pixels, features, lambda: features.copy_(launch()), launch)
        graph = torch.cuda.CUDAGraph()
        # In the default mode, a CUDA call by any other thread of this process would spoil the capture.
        with torch.cuda.graph(graph, stream=self._capture_stream, capture_error_mode="thread_local"):
            features = launch()
        return _Slot(pixels, features, graph.replay, launch)
