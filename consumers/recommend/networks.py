"""The two towers and the ranker, written once: torch trains these functions, and numpy serves them.

B is customers, L a history's length, C candidates.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from consumers.recommend.events import ACTIONS, SEGMENT_BUCKETS
from consumers.recommend.histories import AGE_DAYS, EVENT_COUNTS, Histories, is_present
from consumers.recommend.popularity import SIGNALS
from schemas.records import DIMENSIONS

TASTE, TREND, HIDDEN = 40, 8, 64
WIDTH, HEADS, LINKS = 32, 2, 6
_ACTIONS, _AGES = len(ACTIONS), len(AGE_DAYS) + 1

Tensor = Any  # of numpy or of torch

# Matrices that start at random, and then what starts at zero.
TOWER_MATRICES = {
    "look.in": (DIMENSIONS, HIDDEN),
    "signals.in": (SIGNALS, WIDTH),
    "signals.out": (WIDTH, TREND),
    "signals.direct": (SIGNALS, TREND),
    "customer.in": (TASTE, HIDDEN),
}
TOWER_ZEROS = {
    "look.bias": (HIDDEN,),
    "look.out": (HIDDEN, TASTE),
    "signals.bias": (WIDTH,),
    "event.gate": (_ACTIONS, TASTE),
    "event.weight": (_ACTIONS * _AGES, 1),
    "event.segment": (SEGMENT_BUCKETS, TASTE),
    "customer.extent": (len(EVENT_COUNTS) + 1, HIDDEN),
    "customer.pause": (_AGES, HIDDEN),
    "customer.season": (4, HIDDEN),
    "customer.out": (HIDDEN, TASTE + TREND),
    "customer.bias": (TASTE + TREND,),
}
RANKER_MATRICES = {
    "rank.context": (TASTE + TREND, WIDTH),
    "rank.event": (TASTE + SIGNALS, WIDTH),
    "rank.candidate": (TASTE + SIGNALS, WIDTH),
    **{f"rank.{block}.{part}": (WIDTH, WIDTH) for block in ("self", "cross") for part in "qkv"},
    "rank.feed.in": (WIDTH, HIDDEN),
    "rank.score.in": (2 * WIDTH + (HEADS + 1) * LINKS, HIDDEN),
}
RANKER_ZEROS = {
    "rank.action": (_ACTIONS * _AGES, WIDTH),
    "rank.feed.out": (HIDDEN, WIDTH),
    "rank.links": (LINKS, HEADS),
    "rank.link.weight": (WIDTH, LINKS),
    "rank.score.bias": (HIDDEN,),
    "rank.score.out": (HIDDEN,),
    "rank.trust": (TASTE + TREND, 2),
}


def _softmax(logits: Tensor) -> Tensor:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


@dataclass(frozen=True)
class Operations:
    """The few that numpy and torch spell differently."""

    take: Callable[[Tensor, Tensor], Tensor] = lambda table, rows: table[rows]
    add_up: Callable[[Tensor, Tensor], Tensor] = lambda table, rows: table[rows].sum(-2)
    join: Callable[[Sequence[Tensor]], Tensor] = lambda parts: np.concatenate(parts, -1, dtype=np.float32)
    softmax: Callable[[Tensor], Tensor] = _softmax
    exp: Callable[[Tensor], Tensor] = np.exp
    relu: Callable[[Tensor], Tensor] = lambda values: np.maximum(values, 0)


class Seen(NamedTuple):
    """Articles as the ranker sees them, each [B, L or C, ...]. A style or a kind of 0 is unknown."""

    number: Tensor
    taste: Tensor
    signals: Tensor
    look: Tensor
    style: Tensor
    kind: Tensor


def _unit(vectors: Tensor) -> Tensor:
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-2) ** 0.5


@dataclass(frozen=True)
class Networks:
    weights: Mapping[str, Tensor]
    ops: Operations = Operations()

    def content(self, looks: Tensor, tokens: Tensor) -> Tensor:
        """The article tower, short of the id's own vector: [articles, TASTE]. Without a photo, the look is 0."""
        w, ops = self.weights, self.ops
        hidden = ops.relu(looks @ w["look.in"] * 8 + w["look.bias"]) * (looks != 0).any(-1)[..., None]
        return hidden @ w["look.out"] + ops.add_up(w["tokens"], tokens)

    def article(self, taste: Tensor, signals: Tensor) -> Tensor:
        """[..., TASTE + TREND]: its product with a customer's vector is the log odds of a purchase."""
        w, ops = self.weights, self.ops
        hidden = ops.relu(signals @ w["signals.in"] + w["signals.bias"])
        return ops.join([taste, hidden @ w["signals.out"] + signals @ w["signals.direct"]])

    def customer(self, past: Histories, tastes: Tensor) -> Tensor:
        """From the [B, L, TASTE] of the articles in the history to [B, TASTE + TREND]."""
        w, ops = self.weights, self.ops
        weight = ops.exp(3 * ops.take(w["event.weight"], past.action * _AGES + past.age))
        weight = weight * is_present(past)[..., None]
        events = tastes * (1 + ops.take(w["event.gate"], past.action)) + ops.take(
            w["event.segment"], past.segment
        )
        taste = (events * weight).sum(1) / (weight.sum(1) + 1)
        context = (
            ops.take(w["customer.extent"], past.extent)
            + ops.take(w["customer.pause"], past.age[:, 0])
            + past.season @ w["customer.season"]
        )
        learnt = ops.relu(taste @ w["customer.in"] + context) @ w["customer.out"] + w["customer.bias"]
        return learnt + ops.join([taste, 0 * learnt[:, TASTE:]])

    def correction(self, past: Histories, customer: Tensor, events: Seen, candidates: Seen) -> Tensor:
        """The ranker: [B, C] to add to the towers' scores.

        The history attends to itself, and each candidate to the history. Candidates do not see each other, so a
        score does not depend on the rest of the list.
        """
        w, ops = self.weights, self.ops
        present = is_present(past)[:, None]
        absent = ~present[:, None] * np.float32(-1e4)
        context = (customer @ w["rank.context"])[:, None]
        tokens = ops.join([events.taste, events.signals]) @ w["rank.event"] + context
        tokens = tokens + ops.take(w["rank.action"], past.action * _AGES + past.age)
        tokens = tokens + self._attend("self", tokens, tokens, absent)[0]
        tokens = tokens + ops.relu(self._norm(tokens) @ w["rank.feed.in"]) @ w["rank.feed.out"]

        links = self._links(candidates, events) * present[..., None]  # [B, C, L, LINKS]
        asking = ops.join([candidates.taste, candidates.signals]) @ w["rank.candidate"] + context
        bias = (links @ w["rank.links"] * 8).swapaxes(2, 3).swapaxes(1, 2) + absent
        answer, attention = self._attend("cross", asking, tokens, bias)
        attended = (attention.swapaxes(1, 2) @ links).reshape(*asking.shape[:2], HEADS * LINKS)
        each = (links * (self._norm(tokens) @ w["rank.link.weight"])[:, None]).sum(2)
        summed = each / (present.sum(-1)[..., None] + 1) ** 0.5
        hidden = ops.relu(
            ops.join([asking, asking * answer, attended, summed]) @ w["rank.score.in"] + w["rank.score.bias"]
        )

        # On events that the towers have not seen, it also learns how far to trust each half of their score.
        terms, trust = (
            self.article(candidates.taste, candidates.signals) * customer[:, None],
            customer @ w["rank.trust"],
        )
        trusted = terms[..., :TASTE].sum(-1) * trust[:, :1] + terms[..., TASTE:].sum(-1) * trust[:, 1:]
        return hidden @ w["rank.score.out"] + summed.sum(-1) + trusted

    def _links(self, candidates: Seen, events: Seen) -> Tensor:
        """What each candidate has in common with each event, which no product of two vectors can express."""

        def same(one: Tensor, other: Tensor) -> Tensor:
            return (one[:, :, None] == other[:, None]) & (one != 0)[:, :, None]

        ages = candidates.signals[:, :, None, -2] - events.signals[:, None, :, -2]
        links = [
            same(candidates.number + 1, events.number + 1),
            same(candidates.style, events.style),
            same(candidates.kind, events.kind),
            candidates.look @ events.look.swapaxes(1, 2),
            _unit(candidates.taste) @ _unit(events.taste).swapaxes(1, 2),
            self.ops.exp(-4 * abs(ages)),
        ]
        return self.ops.join([link[..., None] for link in links])

    def _norm(self, tokens: Tensor) -> Tensor:
        return _unit(tokens) * WIDTH**0.5

    def _attend(self, block: str, asking: Tensor, tokens: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The answers [B, asking, WIDTH], and the attention [B, HEADS, asking, L]."""
        query, key, value = (
            (self._norm(each) @ self.weights[f"rank.{block}.{part}"])
            .reshape(*each.shape[:2], HEADS, -1)
            .swapaxes(1, 2)
            for part, each in zip("qkv", (asking, tokens, tokens), strict=True)
        )
        attention = self.ops.softmax(query @ key.swapaxes(2, 3) * (HEADS / WIDTH) ** 0.5 + bias)
        return (attention @ value).swapaxes(1, 2).reshape(asking.shape), attention
