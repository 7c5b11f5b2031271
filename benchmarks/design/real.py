"""Real sales: how well the model predicts the success of articles that it has not seen."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from benchmarks.datasets import read_articles
from consumers.design.arrays import Floats
from consumers.design.catalogue import BLANKS
from consumers.design.genome import Design, read_genome
from consumers.design.outcomes import choose_measure
from consumers.design.taste import Evidence, fit_taste

FOLDS = 10


def outsold(units: Floats) -> Evidence:
    """The product's measure for a shop that has only sales."""
    counts = dict.fromkeys(("view", "send", "return", "liked", "rated"), np.zeros((len(units), 1)))
    return choose_measure(counts | {"sale": units[:, None]}, 1, np.zeros(len(units), np.intp))[1]


def tasks(data: Path) -> Iterator[tuple[str, list[Design], Evidence]]:
    """The dresses' two files list the same dresses in the same order."""
    dresses = pl.read_csv(data / "dresses-uci" / "Attribute DataSet.csv", infer_schema=False)
    sales = pl.read_csv(data / "dresses-uci" / "Dress Sales.csv", infer_schema=False)
    # The totals are running ones, and a dress that was taken off the site has gaps.
    totals = sales[:, 1:24].select(pl.all().cast(pl.Float64, strict=False))
    sold = (totals.max_horizontal() - totals.min_horizontal()).to_numpy()
    first = dresses["Dress_ID"].is_first_distinct().to_numpy()  # a repeat would be on both sides of a split
    designs: list[Design] = [
        {
            name: (value.strip(),)
            for name, value in row.items()
            if (value or "").strip().casefold() not in BLANKS
        }
        for row in dresses.filter(first)
        .drop("Dress_ID", "Rating", "Recommendation", "Size")
        .iter_rows(named=True)
    ]
    recommended = dresses["Recommendation"].cast(pl.Float64).to_numpy()[first, None]
    yield "`dresses-uci`, recommended or not", designs, Evidence(recommended, np.ones_like(recommended), 1)
    yield "`dresses-uci`, share outsold", designs, outsold(sold[first])

    articles = read_articles(data / "visuelle")
    weeks = pl.read_csv(
        data / "visuelle" / "sales_first_12_weeks.csv", schema_overrides={"article_id": pl.String}
    )
    units = dict(weeks.group_by("article_id").agg(pl.col("units").sum()).iter_rows())
    designs = [{name: tuple(values) for name, values in each.attributes.items()} for each in articles]
    yield (
        "`visuelle`, share outsold",
        designs,
        outsold(np.array([units[each.article_id] for each in articles], float)),
    )


def held_out(designs: list[Design], evidence: Evidence) -> str:
    """Table cells: the root mean square error of a constant, of ridge and of the model, and the last two's rank
    correlations within a fold."""
    genome, (positive, trials) = read_genome(designs, {}, []), evidence.target
    traits, seen = genome.traits(genome.chromosomes).toarray(), np.flatnonzero(trials)
    errors, correlations = [], []
    for known, unknown in KFold(FOLDS, shuffle=True, random_state=0).split(seen):
        known, unknown = seen[known], seen[unknown]
        actual, learnt = positive[unknown] / trials[unknown], positive[known] / trials[known]
        shown = np.isin(np.arange(len(trials)), known)[:, None]
        taste = fit_taste(genome, Evidence(evidence.positive * shown, evidence.trials * shown, 1))
        ridge = RidgeCV(np.logspace(-1, 4, 16)).fit(traits[known], learnt)
        guesses = [ridge.predict(traits[unknown]), taste.expect(genome.chromosomes[unknown])[0]]
        errors.append([guess - actual for guess in (learnt.mean(), *guesses)])
        correlations.append([spearmanr(guess, actual)[0] for guess in guesses])
    figures = [f"{error:.3f}" for error in np.sqrt((np.hstack(errors) ** 2).mean(axis=1))]
    return " | ".join([str(len(seen)), *figures, *(f"{each:.2f}" for each in np.mean(correlations, axis=0))])
