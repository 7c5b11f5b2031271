"""A run: the proposals for one brief."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import islice

import numpy as np
import orjson
from scipy.special import logit
from threadpoolctl import threadpool_limits

from consumers.design.designers import Designers
from consumers.design.evolution import Child, Generation
from consumers.design.explaining import Explanation
from consumers.design.snapshot import Snapshot
from consumers.design.study import Brief, Study
from infra.errors import FashionDNAError
from schemas.design import Expected, Proposal, Run

# On the logit scale, what each further proposal of a category gives up, to leave room for other categories.
TURN_COST = 0.15


@dataclass(frozen=True)
class _Contender:
    generation: Generation
    child: Child
    category: dict[str, list[str]]  # as an attribute
    turn: int  # how many of its category came before it

    @cached_property
    def expected(self) -> list[float]:
        """The mean, and the ends of the interval."""
        return [round(each.item(), 4) for each in self.generation.taste.expect(self.child.chromosome[None])]

    @cached_property
    def score(self) -> float:
        return float(logit(np.clip(self.expected[0], 1e-4, 1 - 1e-4))) + self.child.steer


def short_hash(*facts: object) -> str:
    return hashlib.sha256(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]


def night_id(night: date, brief: Brief) -> str:
    return f"R-{short_hash(night, brief.audience.model_dump())}"


def propose(
    snapshot: Snapshot,
    version: str,
    brief: Brief,
    designers: Designers,
    night: date | None = None,
    on_progress: Callable[[int], None] = lambda categories: None,
) -> list[Proposal]:
    """Best first, and at least one."""
    study, wanted = Study(snapshot, version, brief, designers), designers.rules.proposals
    run = Run(
        run_id="",
        created_at=datetime.now(UTC),
        night=night,
        segment=study.segment,
        season=brief.audience.season,
        first_day=study.first_day,
        last_day=study.last_day,
        measure=study.measure,
        seed=brief.seed,
        versions=snapshot.versions,
        model_version=version,
        notes=study.notes,
    )
    best: list[_Contender] = []
    barren = []
    with threadpool_limits(1):  # so that sums are taken in the same order, however many cores there are
        for done, (category, generation) in enumerate(study.generations(), 1):
            children = enumerate(islice(generation.children(), wanted))
            own = [_Contender(generation, child, category, turn) for turn, child in children]
            best = sorted([*best, *own], key=lambda each: TURN_COST * each.turn - each.score)[:wanted]
            if not own:
                barren.append(generation.population.category or "articles with no category")
            on_progress(done)
        # Explaining a child takes longer than breeding it, so only the winners are.
        best.sort(key=lambda each: -each.score)
        proposals = [_describe(each, rank, run, designers) for rank, each in enumerate(best, 1)]
    why = "every design near the parents exists, was judged or is forbidden, or under two parents are left"
    if not proposals:
        raise FashionDNAError(f"no new design can be proposed: {why}")
    if barren:
        run.notes.append(f"Nothing new in {', '.join(barren[:12])}: {why}.")
    # By hand, a run is named for what it holds, so that repeating it adds nothing to the lake.
    content = [each.model_dump_json(exclude={"run": {"created_at"}}) for each in proposals]
    run.run_id = night_id(night, brief) if night else f"R-{short_hash(content)}"
    return proposals


def _describe(contender: _Contender, rank: int, run: Run, designers: Designers) -> Proposal:
    generation, child = contender.generation, contender.child
    explanation = Explanation(generation, child)
    origins = explanation.origins()
    genes = {name: values for origin in origins for name, values in origin.attributes.items()}
    attributes = contender.category | genes
    mean, low, high = contender.expected
    traits = generation.genome.traits(child.chromosome[None]).toarray()[0]
    parent_traits = generation.traits[child.parents].toarray()
    place = generation.space.place_child(traits, parent_traits, generation.vectors[child.parents])
    nearest, novelty = generation.space.nearest(place)
    parents = [generation.ids[row] for row in child.parents]
    bred = [designers.judged[each].generation for each in parents if each in designers.judged]
    return Proposal(
        proposal_id=f"P-{short_hash(attributes, run.segment, run.season)}",
        rank=rank,
        category=generation.population.category,
        generation=1 + max(bred, default=0),
        parents=parents,
        attributes=attributes,
        reasons=explanation.reasons(origins),
        origins=origins,
        expected=Expected(mean=mean, low=low, high=high, baseline=round(generation.baseline, 4)),
        novelty=round(novelty, 4),
        mood_board=[generation.ids[row] for row in nearest],
        embedding=place.round(6).tolist(),
        run=run,
    )
