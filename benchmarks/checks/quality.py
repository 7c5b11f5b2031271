"""Quality on the held-out halves. The methods and thresholds were chosen on the other halves."""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.checks.copies import altered
from benchmarks.checks.records import Studio
from benchmarks.datasets import Article, read_articles
from consumers.axes.direction import auc, is_further, learn_direction
from consumers.checks.catalogue import Catalogue, vectors
from consumers.checks.duplicates import DuplicateFinder
from consumers.checks.labelled import Labelled
from consumers.checks.learning import learn_looks
from consumers.checks.tags import judge
from consumers.checks.verdicts import Pair, Verdicts, pair_of
from infra.kafka.changes import Changes
from schemas.records import Embedding

Row = tuple[str, str]
Halves = tuple[list[Embedding], list[Embedding]]  # development, held out

DRAWS = 20
COLOURS = ("Red", "Blue", "Green", "Black")


def quality(data: Path, studio: Studio) -> Iterator[Row]:
    sets = {name: read_articles(data / name) for name in ("luma", "myntra")}
    halves = {
        name: (
            studio.embed_articles([each for each in articles if not each.held_out]),
            studio.embed_articles([each for each in articles if each.held_out]),
        )
        for name, articles in sets.items()
    }
    yield from duplicates(studio, halves["luma"], [each for each in sets["luma"] if each.held_out])
    for name in ("brand", "colour", "category"):
        yield from swaps(halves["myntra"], name)
        yield suggestions(halves["myntra"], name)
    for name, both in halves.items():
        yield from axes(name, both)
    yield moves(halves["luma"])


def found_pairs(studio: Studio, records: Sequence[Embedding]) -> set[Pair]:
    """Each article meets only those that came before it, as in the stream."""
    catalogue, found = Catalogue(), set[Pair]()
    finder = DuplicateFinder(catalogue, studio.renditions.__getitem__)
    for record in records:
        catalogue.apply(Changes([record]))
        candidates = finder.candidates([record])[record.article_id]
        found.update(pair_of(record.article_id, each.article_id) for each in finder.find(record, candidates))
    return found


def duplicates(studio: Studio, luma: Halves, copied: Sequence[Article]) -> Iterator[Row]:
    chance = Random(1)
    kept = {f"copy of {each.article_id}": each.photos[: chance.choice([1, 99])] for each in copied}
    copies = studio.embed(
        {name: [altered(path.read_bytes(), chance) for path in own] for name, own in kept.items()}
    )
    true = {pair_of(each.article_id, f"copy of {each.article_id}") for each in copied}
    records = [*luma[0], *luma[1], *copies]
    chance.shuffle(records)
    began = time.process_time()
    found = found_pairs(studio, records)
    cost = (time.process_time() - began) / len(records)
    precision, recall = len(found & true) / len(found), len(found & true) / len(true)
    yield f"Duplicates: {len(true)} copies among `luma`", f"precision {precision:.3f}, recall {recall:.3f}"
    yield "The pairs that it found besides", ", ".join(map(" = ".join, sorted(found - true))) or "none"
    yield "CPU time for an article", f"{1000 * cost:.1f} ms"

    pairs = list(combinations(range(len(records)), 2))
    cosines = (vectors(records) @ vectors(records).T)[tuple(np.array(pairs).T)]
    is_true = np.array([pair_of(records[a].article_id, records[b].article_id) in true for a, b in pairs])
    hits = is_true[np.argsort(-cosines)][: len(true)].mean()
    yield "By the cosine alone, cut off where precision equals recall", f"{hits:.3f}"


def _labelled(records: Sequence[Embedding], name: str, values: Sequence[Sequence[str]]) -> list[Labelled]:
    return [
        Labelled.of(vars(record) | {"attributes": {name: own}}, Verdicts())
        for record, own in zip(records, values, strict=True)
    ]


def _having(halves: Halves, name: str) -> tuple[list[Labelled], list[Embedding]]:
    known, unseen = ([each for each in half if name in each.attributes] for half in halves)
    return _labelled(known, name, [each.attributes[name] for each in known]), unseen


def swaps(halves: Halves, name: str) -> Iterator[Row]:
    """A swapped article gets another article's value, so that a rare value gives nothing away."""
    known, unseen = _having(halves, name)
    true = [each.attributes[name] for each in unseen]
    for setting in ("fitted on the other half", "fitted on all, swaps included"):
        aucs, flagged, caught = [], 0, 0
        for chance in map(Random, range(100, 100 + DRAWS)):
            swapped = np.isin(range(len(true)), chance.sample(range(len(true)), len(true) // 10))
            claims = [
                [chance.choice([other[0] for other in true if other[0] not in own])] if swap else own
                for own, swap in zip(true, swapped, strict=True)
            ]
            articles = _labelled(unseen, name, claims)
            looks = learn_looks(known + articles * setting.endswith("included"))
            findings = [found[name] for found in judge(articles, looks, everything=True)]
            scores, doubted = (
                np.array([each.score for each in findings]),
                [bool(each.problem) for each in findings],
            )
            aucs.append(auc(scores[~swapped], scores[swapped]))
            flagged, caught = flagged + sum(doubted), caught + swapped[doubted].sum()
        yield (
            f"`myntra` {name}, a tenth of {len(true)} swapped; {setting}",
            f"AUC {np.mean(aucs):.3f} (worst of {DRAWS} draws {min(aucs):.3f}); "
            f"queue's precision {caught / flagged:.2f}, recall {caught / DRAWS / (len(true) // 10):.2f}",
        )


def suggestions(halves: Halves, name: str) -> Row:
    known, unseen = _having(halves, name)
    findings = [
        found[name] for found in judge(_labelled(unseen, name, [[]] * len(unseen)), learn_looks(known))
    ]
    right = np.array(
        [f.suggestions[0].value in each.attributes[name] for f, each in zip(findings, unseen, strict=True)]
    )
    sure = np.array([each.score >= 0.8 for each in findings])
    return (
        f"`myntra` {name} removed: the first suggestion is right",
        f"{right.mean():.2f}; {right[sure].mean():.2f} for the {sure.mean():.0%} with a confidence of 0.8",
    )


def _coloured(records: Sequence[Embedding], colour: str, without: str) -> list[Embedding]:
    return [each for each in records if {colour, without} & {*each.attributes["colour"]} == {colour}]


def axes(name: str, halves: Halves) -> Iterator[Row]:
    aucs = {}
    for start, end in combinations(COLOURS, 2):
        known, unseen = (
            [vectors(_coloured(half, start, end)), vectors(_coloured(half, end, start))] for half in halves
        )
        aucs[f"{start} to {end}"] = (
            auc(*map(learn_direction(*known).positions, unseen)),
            sum(map(len, unseen)),
        )
    yield f"`{name}`: the axis from Red to Blue", "AUC {:.3f} on {} articles".format(*aucs["Red to Blue"])
    worst, mean = min(aucs, key=aucs.__getitem__), np.mean([value for value, _ in aucs.values()])
    yield (
        f"`{name}`: the six axes among {', '.join(COLOURS)}",
        f"mean {mean:.3f}; worst {aucs[worst][0]:.3f}, {worst}",
    )


def moves(halves: Halves) -> Row:
    everything, hits = [*halves[0], *halves[1]], []
    space = vectors(everything)
    for start, end in permutations(COLOURS, 2):
        direction = learn_direction(
            *(vectors(_coloured(halves[0], *ends)) for ends in ((start, end), (end, start)))
        )
        wanted = {each.style_id: each for each in _coloured(halves[1], end, start)}
        for record in (each for each in _coloured(halves[1], start, end) if each.style_id in wanted):
            (vector,) = vectors([record])
            own, positions = float(direction.positions(vector)), direction.positions(space)
            order = np.argsort(-space @ direction.moved(vector, 1))
            first = next((everything[n] for n in order if is_further(own, positions[n], 1)), None)
            hits.append(first is wanted[record.style_id])
    return (
        "`luma`: like this but more of a colour finds that colourway first",
        f"{np.mean(hits):.2f} of {len(hits)}",
    )
