"""In-stream shopping: from a clip's samples to its garments, each with time codes and candidates."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, Field

from consumers.search.space import Hit
from consumers.search.street import Embed, Nearest, garments_in
from consumers.search.video_reader import Sample
from consumers.search.video_tracks import Sighting, Track, follow
from pipeline.detector.photo import Box, Photo

if TYPE_CHECKING:
    from pipeline.detector.running import Detector

MOST_GARMENTS = 300
# A frame in which the detector finds nothing is scenery, unless it is this like an article: a packshot, say.
WHOLE_FRAME_COSINE = 0.75


class Appearance(BaseModel):
    start: float = Field(description="Seconds from the first frame.")
    end: float
    start_code: str = Field(description="The same as HH:MM:SS.mmm.")
    end_code: str


class ClipGarment(BaseModel):
    number: int
    label: str | None = Field(description="None for a whole frame.")
    score: float | None = Field(description="How sure the detector was in the clearest sighting.")
    at: float = Field(description="The time of that sighting.")
    box: Box = Field(description="Its place in the upright frame.")
    sightings: int
    times: list[Appearance]
    hits: list[Hit]


def time_code(seconds: float) -> str:
    minutes, thousandths = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"


def search_clip(
    reading: Iterable[Sample | float],
    detector: "Detector | None",
    embed: Embed,
    nearest: Nearest,
    update: Callable[[float], None],
) -> list[tuple[ClipGarment, bytes]]:
    """In order of first appearance, each with a still of it. `update` gets the seconds read so far."""
    tracks: list[Track] = []
    for each in reading:
        if isinstance(each, Sample):
            follow(tracks, each, _sightings(each, detector, embed))
        else:
            update(each)
    longest = sorted(tracks, key=lambda track: sum(start - end for start, end in track.times))[:MOST_GARMENTS]
    longest.sort(key=lambda track: (track.times[0][0], -track.clearest.clarity))
    found = nearest(np.array([track.vector for track in longest])) if longest else []
    # Numbered before any is left out, since verdicts name the number, and the catalogue changes.
    return [
        (_garment(number, track, hits), track.clearest.crop)
        for number, (track, hits) in enumerate(zip(longest, found, strict=True), 1)
        if track.label or not detector or (hits and hits[0].score >= WHOLE_FRAME_COSINE)
    ]


def _sightings(sample: Sample, detector: "Detector | None", embed: Embed) -> list[Sighting]:
    photo = Photo(sample.image, sample.image.size)
    garments = garments_in(photo, detector) if detector else []
    seen: list[tuple[str | None, float, Box]] = [(each.label, each.score, each.box) for each in garments]
    seen = seen or [(None, 1, (0, 0, *photo.size))]
    crops = [photo.crop(box) for _, _, box in seen]
    return [
        Sighting(label, score, _in_frame(box, sample), sample.at, vector, crop)
        for (label, score, box), crop, vector in zip(
            seen, crops, embed([[each] for each in crops]), strict=True
        )
    ]


def _in_frame(box: Box, sample: Sample) -> Box:
    x, y, width, height = ((np.add(box, (*sample.origin, 0, 0))) * sample.scale).round().tolist()
    return x, y, width, height


def _garment(number: int, track: Track, hits: list[Hit]) -> ClipGarment:
    clearest = track.clearest
    return ClipGarment(
        number=number,
        label=track.label,
        score=clearest.score if clearest.label else None,
        at=round(clearest.at, 3),
        box=clearest.box,
        sightings=track.labels.total(),
        times=[
            Appearance(
                start=round(start, 3), end=round(end, 3), start_code=time_code(start), end_code=time_code(end)
            )
            for start, end in track.times
        ],
        hits=hits,
    )
