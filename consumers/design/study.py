"""The lake and the designers' decisions, read into a generation for each category."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import polars as pl

from consumers.design.arrays import Floats, Ints
from consumers.design.catalogue import read_catalogue
from consumers.design.designers import Designers, Judged
from consumers.design.evolution import Generation, Population
from consumers.design.feedback import COUNTED_KINDS, Counts, Feedback, TooLittleFeedbackError
from consumers.design.genome import Design
from consumers.design.outcomes import FEWEST_ARTICLES, FEWEST_TRIALS, choose_measure, is_enough
from consumers.design.rules import Audience, gene_key
from consumers.design.snapshot import Snapshot
from consumers.design.steering import Judgement
from infra.attributes import CATEGORY
from infra.errors import FashionDNAError, NotFoundError

USUAL_WINDOW = timedelta(364)


@dataclass(frozen=True)
class Brief:
    audience: Audience = field(default_factory=Audience)
    first_day: date | None = None
    last_day: date | None = None
    category: str | None = None
    seed: int = 0


class Study:
    def __init__(self, snapshot: Snapshot, version: str, brief: Brief, designers: Designers) -> None:
        if brief.first_day and brief.last_day and brief.first_day > brief.last_day:
            raise FashionDNAError(f"the window is empty: {brief.first_day} is after {brief.last_day}")
        self._brief, self._designers = brief, designers
        feedback = Feedback(snapshot, brief.audience)
        self.segment = feedback.segment
        self._catalogue = read_catalogue(snapshot, version, designers.corrections, designers.rules.ignored)
        self._rows = pl.DataFrame(
            {"article_id": self._catalogue.ids}, {"article_id": pl.String}
        ).with_row_index("row")
        self.notes = list(self._idle_rules())
        if not snapshot.provenance.has_real:
            self.notes.append("All the feedback is the demo's, which is simulated.")
        self._members = self._group()
        # By default the last year of feedback, however long ago. A season takes every year, as does a thin one.
        last = brief.last_day or max(feedback.last_day, brief.first_day or date.min)
        everything = brief.first_day or min(feedback.first_day, last)
        latest = min(last, feedback.last_day)
        is_recent = not (brief.first_day or brief.audience.season)
        first = latest - min(USUAL_WINDOW, latest - everything) if is_recent else everything
        try:
            self._weigh(feedback.count(first, last, designers.rules.weights))
        except TooLittleFeedbackError:
            if first == everything:
                raise
            self._weigh(feedback.count(everything, last, designers.rules.weights))
        stock = self._rows.join(feedback.stock(self.first_day, self.last_day), "article_id", "left")
        # An article without a level is available, in the usual amount.
        level = pl.col("level").fill_null(pl.col("level").median()).fill_null(1)
        self._stock = stock.sort("row").select(level).to_series().to_numpy()

    def generations(self) -> Iterator[tuple[dict[str, list[str]], Generation]]:
        """Each with its category as an attribute."""
        catalogue, designers = self._catalogue, self._designers
        for category, rows in self._members.items():
            if category not in self._ready:
                continue
            name = category[1] if category else None
            ids, designs = [catalogue.ids[row] for row in rows], [catalogue.designs[row] for row in rows]
            vectors, evidence = catalogue.vectors[rows].astype(float), self._evidence.of(rows)
            population = Population(
                name, ids, list(designs), vectors, evidence, self._demand[rows], self._stock[rows]
            )
            # The first article to name a category or a gene sets its spelling, so a verdict may have another.
            genes = {gene_key(gene): gene for gene in set().union(*designs)}
            judged = [
                self._judgement(key, each, genes)
                for key, each in designers.judged.items()
                if (each.category or "").casefold() == (name or "").casefold()
                and (each.verdict != "rejected" or each.segment == self.segment)
            ]
            chance = np.random.default_rng([self._brief.seed, zlib.crc32((name or "").encode())])
            generation = Generation(population, designers.rules, chance, judged, designers.marks)
            yield {category[0]: [category[1]]} if category else {}, generation

    def _group(self) -> dict[tuple[str, str] | None, Ints]:
        members, wanted = defaultdict(list), self._brief.category
        for row, category in enumerate(self._catalogue.categories):
            if self._catalogue.designs[row] and (
                not wanted or (category and category[1].casefold() == wanted.casefold())
            ):
                members[category].append(row)
        if not self._catalogue.ids:
            raise FashionDNAError("the lake has no articles to breed from: onboard some first")
        if not any(self._catalogue.designs):
            raise FashionDNAError(
                "the articles have no attributes or predicted tags to breed from, beside a category"
            )
        if not members:
            known = sorted({category[1] for category in self._catalogue.categories if category})
            raise NotFoundError(f"unknown category {wanted!r}: there are {', '.join(known[:12]) or 'none'}")
        return {category: np.array(rows) for category, rows in members.items()}

    def _weigh(self, counts: Counts) -> None:
        cells = counts.cells.join(self._rows, "article_id")
        labels = np.full(len(self._rows), -1)
        for label, rows in enumerate(self._members.values()):
            labels[rows] = label
        amounts: dict[str, Floats] = {}
        for name in (*COUNTED_KINDS, "liked", "rated"):
            amounts[name] = np.zeros((len(self._rows), counts.contexts))
            amounts[name][cells["row"], cells["context"]] = cells[name]
            amounts[name][labels < 0] = 0
        self.measure, self._evidence = choose_measure(amounts, counts.periods, labels)
        self._ready = {
            category for category, rows in self._members.items() if is_enough(self._evidence.of(rows))
        }
        least = f"{FEWEST_TRIALS} ratings or sales on {FEWEST_ARTICLES} articles"
        if not self._ready:
            raise TooLittleFeedbackError(f"too little feedback: no category has {least}")
        if thin := [
            category[1] if category else "no category"
            for category in self._members
            if category not in self._ready
        ]:
            self.notes.append(
                f"Too little feedback (under {least}) in: {', '.join(thin[:12])}{', …' * (len(thin) > 12)}."
            )
        if strangers := counts.cells["article_id"].n_unique() - cells["article_id"].n_unique():
            self.notes.append(
                f"The feedback on {strangers:,} articles that are not in the catalogue was left out."
            )
        sends, sales = (amounts[kind][:, : counts.periods].sum(1) for kind in ("send", "sale"))
        self._demand = sends if sends.any() else sales
        self.first_day, self.last_day = counts.first_day, counts.last_day

    def _judgement(self, proposal_id: str, judged: Judged, genes: dict[str, str]) -> Judgement:
        def design(attributes: dict[str, list[str]], names: Iterable[str]) -> Design:
            return {genes[key]: tuple(attributes[name]) for name in names if (key := gene_key(name)) in genes}

        return Judgement(
            proposal_id,
            design(judged.attributes, judged.attributes),
            accepted=judged.verdict != "rejected",
            steers=judged.segment == self.segment,
            liked=design(judged.changes, judged.changes),
            disliked=design(judged.proposed, [*judged.changes, *judged.blamed]),
        )

    def _idle_rules(self) -> Iterator[str]:
        rules = self._designers.rules
        genes = set(map(gene_key, set().union(*self._catalogue.designs)))
        forbidden = {name for each in rules.forbidden for name in each.attributes}
        named = {name for name in forbidden if gene_key(name) not in map(gene_key, CATEGORY)}
        for name in sorted(named.union(*(each.attributes for each in rules.locks), *rules.linked)):
            if gene_key(name) not in genes:
                yield f"A rule names {name!r}, which is no article's gene, so it has no effect."
