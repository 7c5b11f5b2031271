"""A run: the proposals for one brief."""

import hashlib
from collections.abc import Callable
from datetime import UTC, date, datetime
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
    found, barren = [], []
    with threadpool_limits(1):  # so that sums are taken in the same order, however many cores there are
        for done, (category, generation) in enumerate(study.generations(), 1):
            children = islice(generation.children(), wanted)
            found.append([_describe(generation, child, category, run, designers) for child in children])
            barren += [generation.population.category or "articles with no category"] * (not found[-1])
            on_progress(done)
    why = "every design near the parents exists, was judged or is forbidden, or under two parents are left"
    if len(barren) == len(found):
        raise FashionDNAError(f"no new design can be proposed: {why}")
    if barren:
        run.notes.append(f"Nothing new in {', '.join(barren[:12])}: {why}.")
    turns = [
        (score - TURN_COST * turn, (score, each)) for own in found for turn, (score, each) in enumerate(own)
    ]
    turns.sort(key=lambda turn: -turn[0])
    best = sorted((scored for _, scored in turns[:wanted]), key=lambda scored: -scored[0])
    proposals = [proposal.model_copy(update={"rank": rank}) for rank, (_, proposal) in enumerate(best, 1)]
    # By hand, a run is named for what it holds, so that repeating it adds nothing to the lake.
    content = [each.model_dump_json(exclude={"run": {"created_at"}}) for each in proposals]
    run.run_id = night_id(night, brief) if night else f"R-{short_hash(content)}"
    return proposals


def _describe(
    generation: Generation, child: Child, category: dict[str, list[str]], run: Run, designers: Designers
) -> tuple[float, Proposal]:
    explanation = Explanation(generation, child)
    origins = explanation.origins()
    attributes = category | {name: values for origin in origins for name, values in origin.attributes.items()}
    mean, low, high = (round(each.item(), 4) for each in generation.taste.expect(child.chromosome[None]))
    traits = generation.genome.traits(child.chromosome[None]).toarray()[0]
    parent_traits = generation.traits[child.parents].toarray()
    place = generation.space.place_child(traits, parent_traits, generation.vectors[child.parents])
    nearest, novelty = generation.space.nearest(place)
    parents = [generation.ids[row] for row in child.parents]
    proposal = Proposal(
        proposal_id=f"P-{short_hash(attributes, run.segment, run.season)}",
        rank=0,
        category=generation.population.category,
        generation=1
        + max((designers.judged[each].generation for each in parents if each in designers.judged), default=0),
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
    return float(logit(np.clip(mean, 1e-4, 1 - 1e-4))) + child.steer, proposal
