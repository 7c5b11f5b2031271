"""Articles like others: alternatives to one, and lookalikes of a campaign's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from consumers.recommend.articles import Article, code
from consumers.recommend.assortment import Assortment, Card, Choice, best_first
from consumers.recommend.events import Array
from infra.attributes import category_of, values_of
from infra.errors import NotFoundError

WEARER = ("gender", "sex")
# Bounds the search for a second style where a kind has thousands of colourways of one.
LOOKED_AT_PER_HIT = 50
SEEDS_SEARCHED = 24

Styled = tuple[Choice, int]  # with the code of its style


def suits(anchors: Iterable[Article], other: Card) -> bool:
    """Not a men's article for a women's, where the catalogue says which is which."""
    theirs = {value.casefold() for value in values_of(other.attributes, WEARER)}
    ours = ({value.casefold() for value in values_of(each.attributes, WEARER)} for each in anchors)
    return all(not own or not theirs or own & theirs or "unisex" in own | theirs for own in ours)


def style_of(card: Card | Article) -> int:
    return code(card.style_id or card.article_id)


def varied(found: Iterable[Styled], k: int) -> list[Choice]:
    """One colourway a style, or two where there are too few styles."""
    firsts, seconds, counts = [], [], Counter[int]()
    for choice, style in islice(found, LOOKED_AT_PER_HIT * k + 200):
        counts[style] += 1
        if counts[style] == 1:
            firsts.append(choice)
        elif counts[style] == 2:
            seconds.append(choice)
        if len(firsts) == k:
            break
    return sorted([*firsts, *seconds][:k], key=lambda choice: -choice.score)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _by_taste(shop: Assortment, seeds: Sequence[str], same_kind: bool) -> Iterator[Styled]:
    """For articles without photos: those that the same customers choose, or that have the same attributes."""
    if not shop.model or (shop.model.rows_of(seeds) < 0).all():
        raise NotFoundError(
            f"nothing is known about article {seeds[0]!r}: it is withdrawn or has no photos, and is in no fit"
        )
    articles, rows = shop.model.articles, shop.model.rows_of(seeds)
    rows, tastes = rows[rows >= 0], _unit(articles.taste - articles.taste.mean(0))
    scores = np.max(
        [(tastes @ tastes[part].T).max(1) for part in np.array_split(rows, len(rows) // 64 + 1)], 0
    )
    kind = articles.kind[rows[0]] * same_kind
    for row in np.argsort(-scores):
        key = articles.ids[row]
        if key not in seeds and kind in (0, articles.kind[row]) and shop.is_available(key):
            yield Choice(key, float(scores[row])), int(articles.style[row]) or code(key)


def alternatives(shop: Assortment, article_id: str, k: int) -> list[Choice]:
    """In stock, of the same kind and for the same wearer. The article itself may well be out of stock."""
    shop.check_known([article_id])
    if not (found := shop.articles([article_id])):
        return varied(_by_taste(shop, [article_id], same_kind=True), k)
    (article,) = found
    hits = shop.nearest(np.asarray(article.embedding), k, article.kind_conditions())
    return varied(
        (
            (Choice(hit.article_id, hit.score), style_of(hit))
            for hit in hits
            if hit.article_id != article_id
            and category_of(hit.attributes) == article.kind
            and suits(found, hit)
        ),
        k,
    )


def lookalikes(shop: Assortment, article_ids: Sequence[str], k: int) -> list[Choice]:
    """Each is scored by the nearest of the articles, since the mean of a dress and a shoe looks like neither."""
    shop.check_known(article_ids)
    if not (seeds := shop.articles(article_ids)):
        return varied(_by_taste(shop, article_ids, same_kind=False), k)
    vectors, own = np.array([seed.embedding for seed in seeds]), set(article_ids)
    best: dict[str, Styled] = {}
    for vector in _spread(vectors, SEEDS_SEARCHED):
        others = (hit for hit in shop.nearest(vector, k) if hit.article_id not in own)
        for hit in islice(others, 4 * k):
            if hit.article_id not in best or hit.score > best[hit.article_id][0].score:
                best[hit.article_id] = Choice(hit.article_id, hit.score), style_of(hit)
    ordered = best_first(best, (choice.score for choice, _ in best.values()))
    return varied((best[choice.article_id] for choice in ordered), k)


def _spread(vectors: Array, count: int) -> Array:
    """Up to `count` of them, each the furthest from those before."""
    chosen = [0]
    while len(chosen) < min(count, len(vectors)):
        chosen.append(int((vectors @ vectors[chosen].T).max(1).argmin()))
    return vectors[chosen]
