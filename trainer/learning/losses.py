"""The losses, as functions of tensors."""

from collections.abc import Callable
from typing import Any, cast

import torch
from pytorch_metric_learning import losses, miners
from torch import Tensor
from torch.nn import functional as F

from trainer.options import PairLoss

TEMPERATURE = 0.1
# Distances between unit vectors, which are 1.41 apart when they are unrelated.
SIAMESE_MARGINS = 0.4, 1.1
TRIPLET_MARGIN = 0.4
QUADRUPLET_MARGIN = 0.2


def masked_bce(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Summed over labels and averaged over rows. A weight of 0 makes a label unknown."""
    return F.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / len(logits)


def contrastive(vectors: Tensor, articles: Tensor) -> Tensor:
    """InfoNCE: each photo set must pick its article's other set from the whole batch."""
    return cast(Tensor, losses.SupConLoss(TEMPERATURE)(vectors, articles))


def siamese(vectors: Tensor, articles: Tensor) -> Tensor:
    """max(d(a, p) - m₁, 0) + max(m₂ - d(a, n), 0), with each anchor's nearest negative."""
    pairs = miners.BatchEasyHardMiner("hard", "hard")(vectors, articles)
    return cast(Tensor, losses.ContrastiveLoss(*SIAMESE_MARGINS)(vectors, articles, pairs))


def triplet(vectors: Tensor, articles: Tensor) -> Tensor:
    """max(d(a, p) - d(a, n) + m, 0), with each anchor's nearest negative."""
    triplets = miners.BatchHardMiner()(vectors, articles)
    return cast(Tensor, losses.TripletMarginLoss(TRIPLET_MARGIN)(vectors, articles, triplets))


def quadruplet(vectors: Tensor, articles: Tensor) -> Tensor:
    """The triplet loss plus max(d(a, p) - d(n, o) + m, 0), where o is n's nearest neighbour of a third article."""
    anchors, positives, negatives = miners.BatchHardMiner()(vectors, articles)
    vectors = F.normalize(vectors, dim=1)
    taken = (articles == articles[anchors, None]) | (articles == articles[negatives, None])
    others = (vectors[negatives] @ vectors.T).masked_fill(taken, -torch.inf).argmax(1)
    within = F.pairwise_distance(vectors[anchors], vectors[positives])
    between = F.pairwise_distance(vectors[negatives], vectors[others])
    has_third = ~taken.all(1)
    return triplet(vectors, articles) + (F.relu(within - between + QUADRUPLET_MARGIN) * has_third).mean()


PAIR_LOSSES: dict[PairLoss, Callable[[Tensor, Tensor], Tensor]] = {
    "contrastive": contrastive,
    "siamese": siamese,
    "triplet": triplet,
    "quadruplet": quadruplet,
}


def drift(embeddings: Tensor, before: Tensor, groups: Tensor) -> Tensor:
    """The mean squared move, less the move that a whole group shares. `groups` is [rows, groups] of 0 and 1.

    Moving one source's dresses onto another's is what the adversarial loss is for, so it costs nothing.
    """
    moves = embeddings - before
    shared = groups @ (groups.T @ moves / groups.sum(0).clamp(min=1)[:, None])
    return (moves - shared).square().sum(1).mean()


def reverse_gradient(values: Any, scale: float) -> Tensor:
    """The same values, whose gradient flows back multiplied by -scale."""
    return cast(Tensor, values.detach() - scale * (values - values.detach()))
