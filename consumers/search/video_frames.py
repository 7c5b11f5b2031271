"""The frames of a clip that are worth a search: one after each cut, and more while the picture changes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from av import VideoFrame
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from consumers.search.video_decoding import claimed_seconds, frame_seconds, timed_frames
from consumers.search.video_reader import Sample
from pipeline.detector.photo import WORKING_SIDE
from pipeline.model.folder import Floats

GLANCE_SECONDS = 0.1
SHORTEST_SCENE = 0.29  # anything shorter is a flash or a part of a transition
# Within a scene, the seconds between samples: a clip's length over SAMPLES, within these bounds.
SAMPLES, SHORTEST_STEP, LONGEST_STEP = 120, 1, 4
# In grey levels. The first two are mean differences between glances.
CUT = 12.0
STILL = 2.0
BLANK = 2.0
BLACK = 20


@dataclass
class _Stretch:
    start: float
    continues: bool
    frame: VideoFrame
    at: float
    sketch: Floats


def sample_clip(container: InputContainer) -> Iterator[Sample | float]:
    """In order, and after each glance the seconds read so far. Raises ClipError."""
    step = min(max((claimed_seconds(container) or math.inf) / SAMPLES, SHORTEST_STEP), LONGEST_STEP)
    shape, period = float(container.streams.video[0].sample_aspect_ratio or 1), frame_seconds(container)
    stretch: _Stretch | None = None
    now = change = 0.0
    before = np.zeros((), np.float32)
    for frame, now, sketch in _glances(container):
        last_change, change = change, _difference(sketch, before)
        is_cut = _is_cut(change, last_change if period < SHORTEST_SCENE else 0)
        continues = stretch is not None and not is_cut and change <= CUT
        if stretch and (
            is_cut or (now - stretch.start >= step and _difference(sketch, stretch.sketch) > STILL)
        ):
            if now - stretch.start >= SHORTEST_SCENE:
                yield _sample(stretch, now, shape)
            else:
                continues = False
            stretch = None
        if stretch is None and sketch.std((0, 1)).max() > BLANK:
            stretch = _Stretch(now, continues, frame, now, sketch)
        elif (
            stretch and now - stretch.start < SHORTEST_SCENE
        ):  # the first frames after a cut are the coarsest
            stretch.frame, stretch.at, stretch.sketch = frame, now, sketch
        before = sketch
        yield now
    end = min(now + max(period, GLANCE_SECONDS), max(claimed_seconds(container) or math.inf, now))
    if stretch and (end - stretch.start >= SHORTEST_SCENE or stretch.continues or not stretch.start):
        yield _sample(stretch, end, shape)


def _is_cut(change: float, last_change: float) -> bool:
    """A pan changes every glance by much. A cut changes one by far more than the last, if only on a plain wall."""
    return change > max(CUT, 2 * last_change) or change > max(2 * STILL, 10 * last_change)


def _glances(container: InputContainer) -> Iterator[tuple[VideoFrame, float, Floats]]:
    """About ten frames a second, each with its time and a tiny copy."""
    scaler, due = VideoReformatter(), 0.0
    for frame, now in timed_frames(container):
        if now >= due:
            due = now + 0.75 * GLANCE_SECONDS
            tiny = scaler.reformat(frame, 32, 32, "rgb24", interpolation="AREA", threads=1)
            yield frame, now, tiny.to_ndarray().astype(np.float32)


def _difference(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).mean())


def _sample(stretch: _Stretch, end: float, shape: float) -> Sample:
    frame = stretch.frame
    scale = max(frame.width * shape / WORKING_SIDE, frame.height / WORKING_SIDE, 1)
    width, height = max(round(frame.width * shape / scale), 1), max(round(frame.height / scale), 1)
    image = frame.to_image(width=width, height=height).rotate(frame.rotation, expand=True)
    left, top = _bars(image)
    picture = image.crop((left, top, image.width - left, image.height - top))
    return Sample(picture, (left, top), scale, stretch.at, stretch.start, end, stretch.continues)


def _bars(image: Image.Image) -> tuple[int, int]:
    """The width of the black bars at the sides, and the height of those above and below."""
    lit = image.convert("L").point(lambda level: level > BLACK).getbbox()
    left, top, right, bottom = lit or (0, 0, *image.size)
    return min(left, image.width - right), min(top, image.height - bottom)
