"""Merging the sightings of one garment, from frame to frame and across scenes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from consumers.search.space import Vectors
from consumers.search.video_reader import Sample
from pipeline.detector.boxes import overlaps
from pipeline.detector.photo import Box
from pipeline.model.folder import Floats

# The cosine with a garment's mean from which a sighting is of that garment. With the starter, two people's
# garments stayed under 0.7, and two crops of one garment over 0.8.
SAME_GARMENT = 0.75
# Less will do where the last frame of the scene had it in the same place, and more is needed under another label.
IN_PLACE, IN_PLACE_OVERLAP = 0.25, 0.4
OTHER_LABEL = 0.05


@dataclass(frozen=True)
class Sighting:
    label: str | None  # None for a whole frame
    score: float
    box: Box
    at: float
    vector: Vectors
    crop: bytes

    @property
    def corners(self) -> Floats:
        x, y, width, height = self.box
        return np.array([x, y, x + width, y + height], np.float32)

    @property
    def clarity(self) -> float:
        return float(self.score * (self.box[2] * self.box[3]) ** 0.25)


@dataclass
class Track:
    clearest: Sighting
    last: Sighting
    total: Vectors
    labels: Counter[str | None] = field(default_factory=Counter)
    times: list[tuple[float, float]] = field(default_factory=list)

    @property
    def vector(self) -> Vectors:
        return self.total / np.linalg.norm(self.total)

    @property
    def label(self) -> str | None:
        return self.labels.most_common(1)[0][0]

    def add(self, sighting: Sighting, start: float, end: float) -> None:
        self.clearest, self.last = max(self.clearest, sighting, key=lambda each: each.clarity), sighting
        self.total = self.total + sighting.score * sighting.vector
        self.labels[sighting.label] += 1
        if self.times and self.times[-1][1] == start:
            start = self.times.pop()[0]
        self.times.append((start, end))


def follow(tracks: list[Track], sample: Sample, sightings: Sequence[Sighting]) -> None:
    """Adds each of one frame's sightings to a track, or starts one. No two of them are the same garment."""
    totals = np.array([track.total for track in tracks]).reshape(-1, len(sightings[0].vector))
    cosines = (
        totals @ np.array([each.vector for each in sightings]).T / np.linalg.norm(totals, axis=1)[:, None]
    )
    matches = [
        (likeness, number, place)
        for number, place in np.argwhere(cosines >= SAME_GARMENT - IN_PLACE).tolist()
        if (likeness := _likeness(tracks[number], sightings[place], sample)) >= SAME_GARMENT
    ]
    track_of: dict[int, int] = {}
    for _, number, place in sorted(matches, reverse=True):
        if place not in track_of and number not in track_of.values():
            track_of[place] = number
    for place, sighting in enumerate(sightings):
        if place not in track_of:
            tracks.append(Track(sighting, sighting, np.zeros_like(sighting.vector)))
        tracks[track_of.get(place, -1)].add(sighting, sample.start, sample.end)


def _likeness(track: Track, sighting: Sighting, sample: Sample) -> float:
    likeness = float(track.vector @ sighting.vector) - OTHER_LABEL * (sighting.label not in track.labels)
    if sample.continues and track.times[-1][1] == sample.start:
        likeness += IN_PLACE * (overlaps(sighting.corners, track.last.corners[None])[0] >= IN_PLACE_OVERLAP)
    return likeness
