"""The encoder with the heads that exist only to train it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.model.encoder import Encoder
from pipeline.model.spec import EMBEDDING_WIDTH
from trainer.data.splits import Split
from trainer.learning.batches import Batch, Batches
from trainer.learning.losses import PAIR_LOSSES, masked_bce, reverse_gradient
from trainer.options import Options

WORDING_WIDTH = 128
# Heads see the embedding at this length, so that their weights start and stay near 1.
HEAD_SCALE = EMBEDDING_WIDTH**0.5
ATTRIBUTE_WEIGHT = 1.0
REVERSAL = 1.0
SOURCE_HEAD_DECAY = 0.01


class Learner(nn.Module):
    """`forward` gives each objective's loss. One that is switched off, or has nothing to learn from, is left out."""

    label_weights: Tensor

    def __init__(self, encoder: Encoder, batches: Batches, options: Options) -> None:
        super().__init__()
        self.fusion = encoder.fusion
        self.photo = encoder.photo if options.mode == "full" else nn.Identity()
        self.pair_loss = None if "pairs" in options.without else PAIR_LOSSES[options.pair_loss]
        if "attention" in options.without:
            _make_plain_mean(encoder)

        labels, sources = batches.labels, len(batches.corpus.sources)
        self.attributes = self.wording = self.source = None
        if labels.values and "attributes" not in options.without:
            self.attributes = _zeroed(nn.Linear(EMBEDDING_WIDTH, len(labels.values)))
            self.wording = nn.Sequential(
                nn.Linear(EMBEDDING_WIDTH, WORDING_WIDTH), nn.ReLU(), nn.Linear(WORDING_WIDTH, sources)
            )
            trained = batches.corpus.articles(Split.TRAIN)
            counts = np.asarray(labels.given[trained].sum(0))
            # Starting at each label's frequency saves thousands of rare labels from swamping the first steps.
            self.attributes.bias.data = (
                torch.tensor(counts / len(trained), dtype=torch.float32).logit(1e-6).clamp(max=0)
            )
            self.register_buffer("label_weights", torch.ones(len(counts)), persistent=False)
        if len(batches.contests) and "source" not in options.without:
            self.source = _zeroed(nn.Linear(EMBEDDING_WIDTH, len(batches.contests)))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        features = self.photo(batch.photos)
        # Only the backbone gains from half precision, and the pair losses suffer from it.
        with torch.autocast(features.device.type, enabled=False):
            sets = features.new_zeros(*batch.present.shape, features.shape[1], dtype=torch.float32)
            sets[batch.present] = features.float()
            wide = self.fusion.wide(sets, batch.present)
            return self._losses(wide, F.normalize(self.fusion.compress(wide), dim=-1), batch)

    def _losses(self, wide: Tensor, embeddings: Tensor, batch: Batch) -> dict[str, Tensor]:
        losses, scaled = {}, embeddings * HEAD_SCALE
        if self.pair_loss:
            # On the embedding too, or its last layer would keep only what the labels ask for.
            losses["pairs"] = (
                self.pair_loss(wide, batch.articles) + self.pair_loss(embeddings, batch.articles)
            ) / 2
        if self.attributes and self.wording:
            weights = batch.known * self.label_weights * ATTRIBUTE_WEIGHT
            losses["attributes"] = masked_bce(self.attributes(scaled), batch.labels.float(), weights)
            losses["wording"] = F.cross_entropy(self.wording(scaled.detach()), batch.sources)
        if self.source:
            logits = self.source(reverse_gradient(scaled, REVERSAL))
            losses["source"] = masked_bce(logits, batch.contest_answers, batch.contest_weights)
        return losses


def _zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _make_plain_mean(encoder: Encoder) -> None:
    _zeroed(encoder.fusion.attended)
    for layer in (encoder.fusion.norm, encoder.fusion.query_key_value, encoder.fusion.attended):
        layer.requires_grad_(False)
