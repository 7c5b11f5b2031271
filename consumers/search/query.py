"""Similar articles and search by vector, within one model version."""

from collections.abc import Sequence
from dataclasses import dataclass

from infra.errors import FashionDNAError
from infra.stores.index import Index
from infra.stores.milvus import literal

OWN_FIELDS = ("source", "style_id")

Conditions = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Hit:
    article_id: str
    score: float  # cosine
    title: str | None
    attributes: dict[str, list[str]]


def to_filter(conditions: Conditions) -> str:
    """Values of one name are alternatives; different names must all hold."""
    by_name: dict[str, list[str]] = {}
    for name, value in conditions:
        by_name.setdefault(name, []).append(
            f"{name} == {literal(value)}"
            if name in OWN_FIELDS
            else f"json_contains(attributes[{literal(name)}], {literal(value)})"
        )
    return " and ".join(f"({' or '.join(tests)})" for tests in by_name.values())


def nearest(index: Index, vector: Sequence[float], k: int, conditions: Conditions = ()) -> list[Hit]:
    (found,) = index.search([vector], k, to_filter(conditions), ["article_id", "title", "attributes"])
    return [Hit(row["article_id"], score, row["title"] or None, row["attributes"]) for score, row in found]


def similar(index: Index, article_id: str, k: int, conditions: Conditions = ()) -> list[Hit]:
    """The article itself is left out."""
    found = index.get([article_id], ["embedding"])
    if not found:
        raise FashionDNAError(
            f"no article {article_id!r} is searchable: it is unknown, withdrawn or on its way"
        )
    hits = nearest(index, found[0]["embedding"], k + 1, conditions)
    return [hit for hit in hits if hit.article_id != article_id][:k]
