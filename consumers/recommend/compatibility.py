"""Which looks go together, from outfits: pure functions.

Each garment is taken as its difference from the usual look of its kind, so that what is learnt for shirts and
skirts also serves for coats and shoes. Two garments fit by `a @ W @ b`, where W comes from how the differences
vary together within outfits, drawn towards "alike goes with alike" as far as held-out outfits favour that.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.sparse import csr_matrix

from consumers.recommend.events import Array

# How far rare directions are damped, and the weight of mere likeness. The first pair is for too few outfits.
SETTINGS = tuple(product((3.0, 0.5, 20.0), (0.3, 0.05, 2.0, 0.0)))
FOLDS, OPTIONS, MOST_QUESTIONS, FEWEST_OUTFITS = 4, 4, 4000, 20


@dataclass(frozen=True)
class Outfits:
    """A row a garment. An outfit has at least two kinds."""

    looks: Array
    """[garments, 128], less the mean of the kind."""
    outfit: Array
    kind: Array

    def only(self, rows: Array) -> "Outfits":
        return Outfits(self.looks[rows], self.outfit[rows], self.kind[rows])

    @cached_property
    def rest(self) -> Array:
        """For each garment, the sum of its outfit's garments of other kinds, scaled to an even spread."""
        (whole, size), (alike, same) = (
            _group_sums(self.looks, keys)
            for keys in (self.outfit, self.outfit * (self.kind.max(initial=0) + 1) + self.kind)
        )
        return np.asarray((whole - alike) / np.sqrt(np.maximum(size - same, 1), dtype=np.float32)[:, None])


def _group_sums(vectors: Array, keys: Array) -> tuple[Array, Array]:
    """For each row, the sum and the size of its group."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    members = csr_matrix(
        (np.ones(len(keys), np.float32), (group, np.arange(len(keys)))), (len(sizes), len(keys))
    )
    return (members @ vectors)[group], sizes[group]


def less_kind_means(vectors: Array, kinds: Array) -> Array:
    """A kind with few garments borrows from the mean of all."""
    sums, sizes = _group_sums(vectors, kinds)
    return np.asarray(vectors - (sums + vectors.mean(0)) / (sizes[:, None] + 1), np.float32)


def _matrices(outfits: Outfits) -> list[Array]:
    """W for each of SETTINGS."""
    count = max(len(outfits.looks), 1)
    spreads, axes = np.linalg.eigh((outfits.looks.T @ outfits.looks / count).astype(np.float64))
    together, matrices = outfits.rest.T @ outfits.looks / count, []
    for damping, likeness in SETTINGS:
        inverse = axes / (spreads + damping * spreads.mean() + 1e-9) @ axes.T
        matrices.append(
            (inverse @ (together + together.T) @ inverse / 2 + likeness * inverse).astype(np.float32)
        )
    return matrices


def questions(outfits: Outfits, seed: int = 0) -> Array:
    """[questions, OPTIONS] of rows: the missing garment, then others of its kind from other outfits."""
    chance, asked = np.random.default_rng(seed), []
    of_kind = {kind: np.flatnonzero(outfits.kind == kind) for kind in np.unique(outfits.kind)}
    for row in chance.permutation(len(outfits.kind))[:MOST_QUESTIONS]:
        others = of_kind[outfits.kind[row]]
        others = chance.choice(others, min(len(others), 16), replace=False)
        differs = (outfits.outfit[others] != outfits.outfit[row]) & (
            outfits.looks[others] != outfits.looks[row]
        ).any(1)
        if differs.sum() >= OPTIONS - 1:
            asked.append([row, *others[differs][: OPTIONS - 1]])
    return np.array(asked, np.intp).reshape(-1, OPTIONS)


def margins(matrix: Array, outfits: Outfits, asked: Array) -> Array:
    """[questions, OPTIONS - 1]: by how much the missing garment beats each of the others."""
    scores = np.einsum("qd,qod->qo", outfits.rest[asked[:, 0]] @ matrix, outfits.looks[asked])
    return np.asarray(scores[:, :1] - scores[:, 1:])


def picks_right(matrix: Array, outfits: Outfits, asked: Array) -> Array:
    return np.asarray((margins(matrix, outfits, asked) > 0).all(1))


def learn(outfits: Outfits) -> Array:
    """W, with the settings that do best in cross-validation."""
    wins = np.zeros(len(SETTINGS))
    for fold in range(FOLDS) if len(np.unique(outfits.outfit)) >= FEWEST_OUTFITS else ():
        held = outfits.outfit % FOLDS == fold
        asked = questions(tested := outfits.only(held))
        wins += [(margins(matrix, tested, asked) > 0).sum() for matrix in _matrices(outfits.only(~held))]
    return _matrices(outfits)[int(wins.argmax())]


def held_out_accuracy(outfits: Outfits) -> tuple[float, int] | None:
    """How often a fit on four fifths picks the missing garment in the others, and of how many questions."""
    held = outfits.outfit % 5 == 0
    if held.all() or not len(asked := questions(tested := outfits.only(held))):
        return None
    return float(picks_right(learn(outfits.only(~held)), tested, asked).mean()), len(asked)
