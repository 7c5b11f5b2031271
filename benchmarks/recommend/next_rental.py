"""The next rental of Rent the Runway's customers, through the commands. No article has a photo or an attribute."""

from pathlib import Path

import numpy as np

from benchmarks.recommend import Rows, with_interval
from benchmarks.recommend.baselines import tuned_baselines
from benchmarks.recommend.splits import rentals
from benchmarks.system import System
from consumers.recommend.evaluation import exact_lists, gains, ranks_of
from consumers.recommend.fit import read_demand
from consumers.recommend.model import NAME, Model
from infra.settings import Settings
from pipeline.promotion.fitted import Fitted
from schemas.records import STARTER


def measure(data: Path, scratch: Path) -> Rows:
    validation, test = rentals(data)
    test.past.write_parquet(scratch / "feedback.parquet")
    with System(scratch / "home").running() as system:
        system.run("feedback", scratch / "feedback.parquet", "--wait")
        system.run("recommend", "fit")
        answers = system.run("recommend", "for", *test.customers, "-k", 50)
    served = ranks_of([[hit["article_id"] for hit in each["hits"]] for each in answers], test.next_articles)
    settings = Settings(home=system.home)
    model, events = (
        Model.from_bytes(Fitted(settings, NAME).load(STARTER) or b""),
        read_demand(settings).events,
    )
    numbers = np.array([events.customers[each] for each in test.customers])
    towers = ranks_of(exact_lists(model, events, numbers, model.articles.ids)["towers"], test.next_articles)

    yield f"{len(numbers):,} customers", "Recall@50", "Against 90-day popularity", "NDCG@10"
    baselines = {
        f"{name}: {', '.join(f'{key} {value}' for key, value in options.items())}": ranks_of(
            lists, test.next_articles
        )
        for name, (options, lists) in tuned_baselines(validation, test).items()
    }
    popular = (next(iter(baselines.values())) < 50).mean()
    for name, ranks in (baselines | {"The towers' own order": towers, "`recommend for`": served}).items():
        yield (
            name,
            with_interval(ranks < 50, 4),
            f"{(ranks < 50).mean() / popular:.2f}x",
            f"{gains(ranks).mean():.4f}",
        )
    yield "The ranker's gain", "", "", with_interval(gains(served) - gains(towers), 4)
