"""Training the towers and the ranker with torch."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional

from consumers.recommend import networks
from consumers.recommend.articles import Article, Encoded, code, looks_of, tokens_of, vocabulary_of
from consumers.recommend.events import Array, Events
from consumers.recommend.examples import Batch, Examples
from consumers.recommend.histories import Histories
from consumers.recommend.model import Model
from consumers.recommend.networks import TASTE, Networks, Operations, Seen
from consumers.recommend.popularity import Popularity
from consumers.recommend.scoring import pick
from schemas.records import DIMENSIONS

TORCH = Operations(
    take=lambda table, rows: functional.embedding(rows, table),
    add_up=lambda table, rows: functional.embedding_bag(rows, table, mode="sum", padding_idx=0),
    join=lambda parts: torch.cat([part.float() for part in parts], -1),
    softmax=lambda logits: logits.softmax(-1),
    exp=torch.exp,
    relu=torch.relu,
)
# Groups, examples in each, and their rivals.
TOWER_BATCH, RANKER_BATCH, RANKER_RIVALS = (8, 64, 192), (4, 32, 384), 24
TOWER_RATE, RANKER_RATE = 5e-3, 2e-3
DECAY = 0.02
# Most ids have few events. This is how many times they shrink by e in one pass, and the most weight decay.
ID_FADING, MOST_ID_DECAY = 3.5, 2.0
# Hiding an article's id makes the tower learn from what a new article has too.
ID_DROPOUT, BARE_ID_DROPOUT = 0.5, 0.1
HALF_LIFE = 0.25


def _tensors(columns: Sequence[Array]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.ascontiguousarray(column)) for column in columns]


class Learner:
    """`articles` begin with those of `events`, in the order of their numbers."""

    def __init__(self, events: Events, articles: Sequence[Article], seed: int) -> None:
        torch.set_num_threads(1)  # the steps are too small to share, and the stream keeps its core
        self._chance = torch.Generator().manual_seed(seed)
        self.examples, self._vocabulary = Examples(events, seed), vocabulary_of(articles)
        embeddings = [article.embedding for article in articles if article.embedding is not None]
        self._centre: Array = np.array(embeddings or np.zeros((1, DIMENSIONS)), np.float32).mean(0)
        self._looks, self._tokens = looks_of(articles, self._centre), tokens_of(articles, self._vocabulary)
        self._ids = [article.article_id for article in articles]
        self._styles = np.array([code(article.style_id) for article in articles], np.int64)
        self._kinds = np.array([code(article.kind) for article in articles], np.int64)
        self._revisions = np.array([code(article.revision) for article in articles], np.int64)
        described = self._looks.any(1) | self._tokens.any(1)
        self._dropout = torch.from_numpy(np.where(described, ID_DROPOUT, BARE_ID_DROPOUT))

        tables = {"ids": (len(events.articles), TASTE), "tokens": (len(self._vocabulary) + 1, TASTE)}
        self._towers = self._start(networks.TOWER_MATRICES, networks.TOWER_ZEROS | tables)
        self._ranker = self._start(networks.RANKER_MATRICES, networks.RANKER_ZEROS)
        self._towers["customer.bias"].data.normal_(0, 0.1, generator=self._chance)  # or no gradient starts
        self._networks = Networks(self._towers | self._ranker, TORCH)

    def _start(
        self, random: Mapping[str, tuple[int, ...]], zeros: Mapping[str, tuple[int, ...]]
    ) -> dict[str, torch.Tensor]:
        weights = {
            name: torch.randn(size, generator=self._chance) / size[0] ** 0.5 for name, size in random.items()
        }
        weights |= {name: torch.zeros(size) for name, size in zeros.items()}
        return {name: weight.requires_grad_() for name, weight in weights.items()}

    def train_towers(self, periods: range, steps: int, rate: float, stepped: Callable[[], None]) -> None:
        def loss() -> torch.Tensor:
            batch = self.examples.batch(periods, HALF_LIFE, TOWER_BATCH)
            _, chosen, rivals = self._tower_scores(batch, self._training_tastes)
            return (torch.cat([chosen[..., None], rivals], -1).logsumexp(-1) - chosen).mean()

        pass_steps = np.count_nonzero(self.examples.weights) / (TOWER_BATCH[0] * TOWER_BATCH[1])
        decays = {"ids": min(ID_FADING / (TOWER_RATE * pass_steps), MOST_ID_DECAY)}
        _descend(self._towers, decays, loss, steps, rate * TOWER_RATE, stepped)

    def train_ranker(self, periods: range, steps: int, stepped: Callable[[], None]) -> None:
        """Rivals are drawn by the towers' own odds, so what is left to learn is just where those are wrong."""
        tastes = self._tastes()
        frozen = Networks({name: each.detach() for name, each in self._towers.items()} | self._ranker, TORCH)
        articles = Seen(
            np.arange(len(tastes)), tastes, np.empty((len(tastes), 0)), self._looks, self._styles, self._kinds
        )

        def seen(rows: Array, periods: Array) -> Seen:
            signals = self.examples.signals[periods[:, None], rows].astype(np.float32)
            return Seen(*_tensors(pick(articles, rows)._replace(signals=signals)))

        def loss() -> torch.Tensor:
            batch = self.examples.batch(periods, HALF_LIFE, RANKER_BATCH)
            with torch.no_grad():
                customers, _, scores = self._tower_scores(batch, lambda rows: torch.from_numpy(tastes[rows]))
                drawn = torch.multinomial(
                    scores.flatten(0, 1).softmax(-1), RANKER_RIVALS, True, generator=self._chance
                )
            group = np.arange(len(batch.periods)).repeat(batch.chosen.shape[1])
            offered = np.hstack([batch.chosen.reshape(-1, 1), batch.rivals[group[:, None], drawn.numpy()]])
            events, candidates = (seen(rows, batch.periods[group]) for rows in (batch.past.article, offered))
            corrections = frozen.correction(Histories(*_tensors(batch.past)), customers, events, candidates)
            return torch.as_tensor(-corrections.log_softmax(-1)[:, 0].mean())

        _descend(self._ranker, {}, loss, steps, RANKER_RATE, stepped)

    def _training_tastes(self, rows: Array) -> torch.Tensor:
        kept = torch.rand(len(rows), generator=self._chance) >= self._dropout[rows]
        own = functional.embedding(torch.from_numpy(rows), self._towers["ids"]) * kept[:, None]
        return torch.as_tensor(
            own + self._networks.content(*_tensors([self._looks[rows], self._tokens[rows]]))
        )

    def _tower_scores(
        self, batch: Batch, tastes_of: Callable[[Array], torch.Tensor]
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The customers' vectors [G × B, ...], and the scores of the chosen [G, B] and of the rivals [G, B, N]."""
        offered, size = np.hstack([batch.chosen, batch.rivals]), batch.chosen.shape[1]
        used, rows = np.unique(
            np.concatenate([offered.ravel(), batch.past.article.ravel()]), return_inverse=True
        )
        tastes = functional.embedding(torch.from_numpy(rows), tastes_of(used))
        of_offered, of_past = torch.split(tastes, [offered.size, batch.past.article.size])
        signals = torch.from_numpy(self.examples.signals[batch.periods[:, None], offered]).float()
        articles = self._networks.article(of_offered.view(*offered.shape, -1), signals)
        customers = self._networks.customer(
            Histories(*_tensors(batch.past)), of_past.view(*batch.past.article.shape, -1)
        )
        grouped = customers.view(*batch.chosen.shape, -1)
        chosen = (grouped * articles[:, :size]).sum(-1) + torch.from_numpy(batch.chosen_handicap)
        return customers, chosen, grouped @ articles[:, size:].mT + torch.from_numpy(batch.handicap)

    def _weights(self) -> dict[str, Array]:
        weights = {name: weight.detach().numpy().copy() for name, weight in self._networks.weights.items()}
        weights["ids"] = np.pad(weights["ids"], ((0, len(self._ids) - len(weights["ids"])), (0, 0)))
        return weights | {"centre": self._centre}

    @torch.no_grad()
    def _tastes(self) -> Array:
        content = self._networks.content(*_tensors([self._looks, self._tokens]))
        return np.asarray(content.numpy() + self._weights()["ids"])

    def model(self, now: Popularity) -> Model:
        weights, tastes = self._weights(), self._tastes()
        numbers = np.arange(len(tastes) + 1).clip(max=len(now.ages) - 1)
        trends = Networks(weights).article(np.empty((len(numbers), 0)), now.expected.signals(numbers))
        articles = Encoded(self._ids, tastes, self._looks.astype(np.float16), self._styles, self._kinds)
        return Model(weights, self._vocabulary, articles, trends, self._revisions)


def _descend(
    weights: Mapping[str, torch.Tensor],
    decays: Mapping[str, float],
    loss: Callable[[], torch.Tensor],
    steps: int,
    rate: float,
    stepped: Callable[[], None],
) -> None:
    groups = [
        {"params": [each for name, each in weights.items() if name not in decays], "weight_decay": DECAY},
        *({"params": [weights[name]], "weight_decay": decay} for name, decay in decays.items()),
    ]
    optimizer = torch.optim.AdamW(groups, rate, fused=True)
    for step in range(steps):
        for group in optimizer.param_groups:
            group["lr"] = rate * min((step + 1) / 10, 1) * (1 - step / steps)
        optimizer.zero_grad()
        torch.autograd.backward(loss())
        optimizer.step()
        stepped()
