from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from consumers.recommend.articles import Article
from consumers.recommend.events import Events
from schemas import tables

START = datetime(2015, 1, 1, tzinfo=UTC)
LOOKS = 4


def feedback(*rows):
    """Each row is a day, a customer, an article, and optionally a kind and a quantity."""
    full = [(*row, *("sale", 1)[len(row) - 3 :]) for row in rows]
    names = ("occurred_at", "customer_id", "article_id", "kind", "quantity")
    fields = [dict(zip(names, (START + timedelta(day), *rest), strict=True)) for day, *rest in full]
    return pa.Table.from_pylist(fields, tables.FEEDBACK.schema)


def events_of(*rows):
    return Events().extended(feedback(*rows))


def photographed(number):
    """Articles have one of a few looks, and nothing else tells which."""
    vector = np.eye(128)[number % LOOKS] + np.random.default_rng(number).normal(0, 0.03, 128)
    return Article(f"A{number}", (vector / np.linalg.norm(vector)).astype(np.float32))


def loyal_shoppers(articles):
    """Customer `Cn` buys only the look n % LOOKS."""
    chance = np.random.default_rng(0)
    return [
        (
            chance.uniform(0, 200),
            f"C{customer}",
            f"A{LOOKS * chance.integers(articles // LOOKS) + customer % LOOKS}",
        )
        for customer in range(200)
        for _ in range(4)
    ]
