"""Grouping customers by taste, into the table that other jobs read as segments."""

from collections import Counter

import numpy as np
import pyarrow as pa
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from consumers.recommend.events import INTEREST, Array, Events
from consumers.recommend.forgetting import replace_clusters
from consumers.recommend.model import Model
from infra.kafka.cluster import Kafka
from infra.kafka.forgotten import Forgotten
from infra.stores.lake import read_table
from schemas.tables import CUSTOMER_CLUSTERS

COUNTS = range(3, 11)
FITTED_ON, JUDGED_ON = 20_000, 2000
PREFIX = "cluster-"


def tastes_of(model: Model, events: Events) -> Array:
    """[customers, TASTE]: the direction of what each has wanted, or 0. How much they buy is not a taste."""
    own = events.rows[events["customer"] >= 0]
    shape = len(events.customers), len(events.articles)
    wanted = csr_matrix((INTEREST[own["action"]], (own["customer"], own["article"])), shape)
    articles = model.articles.taste[model.rows_of(events.article_ids)]
    return np.asarray(normalize(wanted @ (articles - articles[own["article"]].mean(0))))


def cluster(tastes: Array, count: int | None) -> Array:
    """Labels, with 0 for the largest. Without a `count`, the one that separates best."""
    sample = tastes[np.random.default_rng(0).permutation(len(tastes))[:FITTED_ON]]
    judged = sample[:JUDGED_ON]
    most = len(np.unique(judged.round(4), axis=0))
    counts = sorted({min(each, most) for each in ([count] if count else COUNTS)})
    fits = [KMeans(each, n_init=3, random_state=0).fit(sample) for each in counts]

    def separation(fit: KMeans) -> float:
        labels = fit.labels_[:JUDGED_ON]
        return float(silhouette_score(judged, labels)) if 1 < len(set(labels)) < len(judged) else -1

    labels = max(fits, key=separation).predict(tastes)
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels])


def keep_names(labels: Array, before: list[str | None]) -> list[str]:
    """A name for each label. A cluster keeps the name under which most of its members were known."""
    old = sorted({name for name in before if name})
    overlap = np.zeros((labels.max() + 1, len(old) + 1))
    for (label, name), count in Counter(zip(labels.tolist(), before, strict=True)).items():
        overlap[label, old.index(name) if name else -1] = count
    matches = zip(*linear_sum_assignment(overlap[:, :-1], maximize=True), strict=True)
    names = {label: old[column] for label, column in matches}
    free = (name for number in range(1, len(overlap) + 1) if (name := f"{PREFIX}{number}") not in set(old))
    return [names.get(label) or next(free) for label in range(len(overlap))]


def write_clusters(kafka: Kafka, model: Model, events: Events, count: int | None) -> dict[str, int]:
    """Returns each segment's size."""
    tastes = tastes_of(model, events)
    if not (placed := tastes.any(1)).any():
        return {}
    ids, labels = np.array(list(events.customers), object)[placed], cluster(tastes[placed], count)
    old = read_table(kafka.settings, CUSTOMER_CLUSTERS)
    known_as = dict(zip(old["customer_id"].to_pylist(), old["segment"].to_pylist(), strict=True))
    names = np.array(keep_names(labels, [known_as.get(each) for each in ids]), object)
    forgotten = Forgotten(kafka)
    forgotten.refresh()  # someone may have asked while the fit ran
    kept = np.array([each not in forgotten for each in ids])
    replace_clusters(
        kafka.settings, lambda _: pa.table([ids[kept], names[labels[kept]]], schema=CUSTOMER_CLUSTERS.schema)
    )
    return dict(zip(names, np.bincount(labels[kept], minlength=len(names)).tolist(), strict=True))
