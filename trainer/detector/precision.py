"""Average precision at an overlap of one half, as COCO defines it."""

from collections.abc import Callable, Sequence

import numpy as np

from pipeline.detector.boxes import Found, overlaps
from pipeline.detector.coco import Example
from pipeline.detector.running import Detector
from pipeline.detector.stored import Report

HIT_OVERLAP = 0.5
RECALLS = np.linspace(0, 1, 101)


def average_precision(label: int, found: Sequence[Sequence[Found]], truth: Sequence[Example]) -> float | None:
    """`found` holds each photo's boxes, best first. None where no photo has this label."""
    judged: list[tuple[float, bool]] = []
    for boxes, example in zip(found, truth, strict=True):
        unclaimed = example.corners[example.labels == label]
        for box in (each for each in boxes if each.label == label):
            overlap = overlaps(box.corners, unclaimed)
            hit = bool(overlap.max(initial=0) >= HIT_OVERLAP)
            judged.append((box.score, hit))
            if hit:
                unclaimed = np.delete(unclaimed, overlap.argmax(), axis=0)
    total = sum(int((example.labels == label).sum()) for example in truth)
    if not total:
        return None
    hits = np.cumsum([hit for _, hit in sorted(judged, key=lambda each: -each[0])])
    best_from_here = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(np.append(best_from_here, 0)[np.searchsorted(hits / total, RECALLS)].mean())


def measure(
    graph: bytes,
    report: Report,
    held_out: Sequence[Example],
    least_score: float,
    update: Callable[[int], None],
) -> Report:
    """The report with its figures. They are of the graph as it is served, not of the trainer's network."""
    detector, found = Detector(graph, report), []
    for example in held_out:
        found.append(detector.find(example.open(), least_score))
        update(len(found))
    scores = {name: average_precision(label, found, held_out) for label, name in enumerate(report.labels)}
    known = {name: round(score, 4) for name, score in scores.items() if score is not None}
    mean = round(sum(known.values()) / len(known), 4) if known else None
    names = [example.name for example in held_out]
    return report.model_copy(update={"held_out": names, "ap50": mean, "ap50_by_label": known})
