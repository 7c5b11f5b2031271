import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from trainer.learning import losses
from trainer.learning.adapter import Adapter

ARTICLES = torch.arange(6).repeat_interleave(2)


@pytest.fixture
def vectors():
    return F.normalize(torch.randn(12, 8, generator=torch.Generator().manual_seed(0)), dim=1)


def nearest(distances, anchor, *excluded):
    return min(
        (n for n in range(12) if ARTICLES[n] not in ARTICLES[[*excluded]]), key=lambda n: distances[anchor, n]
    )


def test_an_unknown_label_gets_no_gradient():
    logits = torch.zeros(2, 3, requires_grad=True)
    known = torch.tensor([[1.0, 1, 0], [0, 0, 0]])
    losses.masked_bce(logits, torch.tensor([[1.0, 0, 0], [0, 0, 0]]), known).backward()
    assert logits.grad.sign().tolist() == [[-1, 1, 0], [0, 0, 0]]


def test_reversal_keeps_the_values_and_turns_the_gradient(vectors):
    vectors.requires_grad_()
    reversed_ = losses.reverse_gradient(vectors, 0.5)
    (reversed_ * 2).sum().backward()
    assert torch.equal(reversed_, vectors)
    assert (vectors.grad == -1).all()


def test_drift_is_free_only_for_a_move_that_a_whole_group_shares(vectors):
    groups = torch.zeros(12, 1).index_fill(0, torch.arange(4), 1)
    assert losses.drift(vectors + groups, vectors, groups) == pytest.approx(0, abs=1e-6)
    assert losses.drift(vectors + 1 - groups, vectors, groups) == pytest.approx(8 * 8 / 12)


def test_a_merged_adapter_is_the_same_function(vectors):
    layer = torch.nn.Linear(8, 3)
    adapter, before = Adapter(layer, vectors), layer(vectors)
    assert_close(adapter(vectors), before)
    torch.nn.init.normal_(adapter.correction)
    corrected = adapter(vectors)
    assert not torch.allclose(corrected, before)
    assert_close(adapter.merged()(vectors), corrected)


def test_contrastive_is_info_nce(vectors):
    scores = (vectors @ vectors.T / losses.TEMPERATURE).fill_diagonal_(-torch.inf)
    assert_close(losses.contrastive(vectors, ARTICLES), F.cross_entropy(scores, torch.arange(12) ^ 1))


def test_triplet_and_quadruplet_mine_the_hardest_examples(vectors):
    d = torch.cdist(vectors, vectors)
    negatives = [nearest(d, a, a) for a in range(12)]
    triplets = torch.stack([d[a, a ^ 1] - d[a, n] + losses.TRIPLET_MARGIN for a, n in enumerate(negatives)])
    fourths = torch.stack([d[a, a ^ 1] - d[n, nearest(d, n, a, n)] for a, n in enumerate(negatives)])
    triplet = triplets[triplets > 0].mean()
    assert_close(losses.triplet(vectors, ARTICLES), triplet)
    expected = triplet + (fourths + losses.QUADRUPLET_MARGIN).relu().mean()
    assert_close(losses.quadruplet(vectors, ARTICLES), expected)


@pytest.mark.parametrize("name", losses.PAIR_LOSSES)
def test_each_pair_loss_brings_an_articles_sets_together(name, vectors):
    optimizer = torch.optim.Adam([vectors.requires_grad_()], 0.05)
    for _ in range(80):
        optimizer.zero_grad()
        losses.PAIR_LOSSES[name](vectors, ARTICLES).backward()
        optimizer.step()
    unit = F.normalize(vectors.detach(), dim=1)
    assert torch.equal((unit @ unit.T).fill_diagonal_(-1).argmax(1), torch.arange(12) ^ 1)


@pytest.mark.parametrize("name", losses.PAIR_LOSSES)
@pytest.mark.parametrize("articles", [[0, 0], [0, 0, 0, 0], [0, 0, 1, 1]])
def test_a_batch_with_too_few_articles_gives_finite_gradients(name, articles):
    vectors = torch.ones(len(articles), 4, requires_grad=True)
    losses.PAIR_LOSSES[name](vectors, torch.tensor(articles)).backward()
    assert vectors.grad.isfinite().all()
