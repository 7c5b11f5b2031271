"""The ranked candidates, for designers to choose or strike before breeding."""

from typing import Any

import numpy as np

from consumers.design.designers import Designers
from consumers.design.evolution import Generation
from consumers.design.snapshot import Snapshot
from consumers.design.study import Brief, Study

LISTED = 24


def candidates(snapshot: Snapshot, version: str, brief: Brief, designers: Designers) -> dict[str, Any]:
    study = Study(snapshot, version, brief, designers)
    return {
        "segment": study.segment,
        "first_day": study.first_day.isoformat(),
        "last_day": study.last_day.isoformat(),
        "measure": study.measure,
        "notes": study.notes,
        "categories": [
            {"category": generation.population.category, "candidates": _ranked(generation)}
            for _, generation in study.generations()
        ],
    }


def _ranked(generation: Generation) -> list[dict[str, Any]]:
    """The fittest articles, and any other that would breed or that designers have marked."""
    positive, trials = generation.population.evidence.target
    return [
        {
            "article_id": generation.ids[row],
            "rank": rank,
            "fitness": round(generation.fitness[row].item(), 4),
            "positive": round(positive[row].item(), 1),
            "trials": round(trials[row].item(), 1),
            "mark": generation.marks.get(generation.ids[row]),
            "breeds": row in generation.parents,
        }
        for rank, row in enumerate(np.lexsort([-generation.fitness, trials == 0]).tolist(), 1)
        if (rank <= LISTED and trials[row])
        or row in generation.parents
        or generation.ids[row] in generation.marks
    ]
