"""The encoder with the heads that exist only to train it."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.model.encoder import Encoder, Fusion
from pipeline.model.folder import Floats
from pipeline.model.spec import EMBEDDING_WIDTH, HIDDEN_WIDTH
from trainer.data.labels import Labels
from trainer.data.splits import Indices, Split
from trainer.learning.adapter import adapt
from trainer.learning.batches import Batch, Batches
from trainer.learning.losses import PAIR_LOSSES, drift, masked_bce, reverse_gradient
from trainer.options import Options

# Heads see the embedding at this length, so that each of its numbers is about 1.
HEAD_SCALE = EMBEDDING_WIDTH**0.5
# Large, because the source head is kept too weak to saturate: one that is sure passes back no gradient.
REVERSAL = 600.0
# A small catalogue is held near the base model, or unseen kinds of photo would suffer. A larger one, less so.
DRIFT_WEIGHT = 12.0
DRIFT_ARTICLES = 2000


class Learner(nn.Module):
    """`forward` gives each loss. One that is switched off, or has nothing to learn from, is left out."""

    label_weights: Tensor

    def __init__(self, encoder: Encoder, batches: Batches, options: Options, sample: Floats | None) -> None:
        """With a `sample` of its features, the encoder is corrected. Without, its fusion is learned anew."""
        super().__init__()
        self.fusion = encoder.fusion
        self.photo = encoder.photo if options.mode == "full" else nn.Identity()
        self.pair_loss = None if "pairs" in options.without else PAIR_LOSSES[options.pair_loss]
        if "attention" in options.without:
            _make_plain_mean(self.fusion)
        labels, trained = batches.labels, batches.corpus.articles(Split.TRAIN)
        self.base = None
        self.drift_weight = DRIFT_WEIGHT * min(DRIFT_ARTICLES / len(trained), 1)
        if sample is not None:
            if options.mode == "fast":
                self.base = copy.deepcopy(self.fusion).requires_grad_(False)
            adapt(self.fusion, torch.from_numpy(sample))

        self.attributes = self.source = None
        if labels.values and "attributes" not in options.without:
            self.attributes = _attribute_head(labels, trained)
            self.register_buffer("label_weights", _label_weights(labels, trained), persistent=False)
        if len(batches.contests) and "source" not in options.without:
            self.source = _zeroed(nn.Linear(EMBEDDING_WIDTH, len(batches.contests)))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        features = self.photo(batch.photos)
        # Only the backbone gains from half precision, and the pair losses suffer from it.
        with torch.autocast(features.device.type, enabled=False):
            wide = _wide(self.fusion, features.float(), batch.sizes)
            embeddings = F.normalize(self.fusion.compress(wide), dim=-1)
            losses = self._losses(wide, embeddings, batch)
            if self.base:
                before = F.normalize(self.base.compress(_wide(self.base, features, batch.sizes)), dim=-1)
                losses["drift"] = self.drift_weight * drift(embeddings, before, batch.contest_answers)
            return losses

    def _losses(self, wide: Tensor, embeddings: Tensor, batch: Batch) -> dict[str, Tensor]:
        losses, scaled = {}, embeddings * HEAD_SCALE
        if self.pair_loss:
            # On the embedding too, or its last layer would keep only what the labels ask for.
            both = self.pair_loss(wide, batch.articles) + self.pair_loss(embeddings, batch.articles)
            losses["pairs"] = both / 2
        if self.attributes:
            weights = batch.known * self.label_weights
            losses["attributes"] = masked_bce(self.attributes(scaled), batch.labels.float(), weights)
        if self.source:
            logits = self.source(reverse_gradient(scaled, REVERSAL))
            losses["source"] = masked_bce(logits, batch.contest_answers, batch.contest_weights)
        return losses


def _wide(fusion: Fusion, features: Tensor, sizes: Tensor) -> Tensor:
    """Sets of one size at a time, since padding would triple the work for a catalogue of single photos."""
    wide, size_of_photo = features.new_empty(len(sizes), HIDDEN_WIDTH), sizes.repeat_interleave(sizes)
    for size in sorted(set(sizes.tolist())):
        wide[sizes == size] = fusion.wide(features[size_of_photo == size].view(-1, size, features.shape[1]))
    return wide


def _attribute_head(labels: Labels, trained: Indices) -> nn.Linear:
    """Starts at each label's frequency, so that thousands of rare labels do not swamp the first steps."""
    head = _zeroed(nn.Linear(EMBEDDING_WIDTH, len(labels.values)))
    head.bias.data = torch.tensor(labels.given[trained].sum(0) / len(trained)).float().logit().clamp(max=0)
    return head


def _label_weights(labels: Labels, trained: Indices) -> Tensor:
    """Less for an attribute that lists many values, such as materials: those are seldom visible."""
    given = labels.given[trained]
    values = np.bincount(labels.attribute_of[given.indices])
    articles = np.bincount(
        np.unique([given.nonzero()[0], labels.attribute_of[given.nonzero()[1]]], axis=1)[1]
    )
    return torch.tensor((articles[labels.attribute_of] / values[labels.attribute_of]) ** 2).float()


def _zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _make_plain_mean(fusion: Fusion) -> None:
    _zeroed(fusion.attended)
    for layer in (fusion.norm, fusion.query_key_value, fusion.attended):
        layer.requires_grad_(False)
