"""The order of a fit.

Towers are too sure of the events that they were trained on, so the ranker only ever learns from a stretch of time
that they have not seen yet. Then they learn it too. The last stretch is first used to test both.
"""

from collections.abc import Callable, Mapping
from itertools import count

import numpy as np

from consumers.recommend.articles import Article
from consumers.recommend.evaluation import compare
from consumers.recommend.events import Events
from consumers.recommend.examples import example_weights
from consumers.recommend.model import Model
from consumers.recommend.popularity import popularity
from infra.errors import FashionDNAError

FEWEST_EXAMPLES = 10
# The towers start on the first tenths of the events, and each later tenth is a stretch.
FIRST_TENTHS = 7
# Passes over the examples, and the fewest and the most steps.
TOWERS, TOWERS_AGAIN, RANKER = (3, 200, 2400), (1, 60, 700), (2, 40, 500)
RATE_AGAIN = 0.4

Progress = Callable[[int, int], None]  # steps done, of how many


class TooLittleFeedbackError(FashionDNAError):
    pass


def _steps(plan: tuple[float, int, int], examples: int, batch: tuple[int, int, int]) -> int:
    passes, fewest, most = plan
    return int(np.clip(passes * examples / (batch[0] * batch[1]), fewest, most))


def train(
    events: Events, catalogue: Mapping[str, Article], progress: Progress = lambda *_: None, seed: int = 0
) -> Model:
    """Its notes have `comparison`. Articles outside the catalogue are known by their ids alone."""
    examples = int(np.count_nonzero(example_weights(events)))
    if examples < FEWEST_EXAMPLES:
        raise TooLittleFeedbackError(
            f"too little feedback to learn from: it takes {FEWEST_EXAMPLES} events that follow another with the "
            f"same customer_id, and there are {examples}"
        )
    from consumers.recommend import learning  # torch is slow to load

    articles = [catalogue.get(key) or Article(key) for key in dict.fromkeys([*events.articles, *catalogue])]
    learner = learning.Learner(events, articles, seed)
    tenth, worth = learner.examples.periods // 10, learner.examples.worth
    first, again = (_steps(plan, examples, learning.TOWER_BATCH) for plan in (TOWERS, TOWERS_AGAIN))
    ranking = _steps(RANKER, examples // 10, learning.RANKER_BATCH)
    done, comparison, started = count(1), None, False

    def stepped() -> None:
        progress(next(done), first + (10 - FIRST_TENTHS) * (again + ranking))

    for end in range(FIRST_TENTHS, 11):
        known, stretch = range(end * tenth), range(end * tenth, (end + 1) * tenth)
        if not worth(known).any():
            continue
        learner.train_towers(known, again if started else first, RATE_AGAIN if started else 1, stepped)
        started = True
        if end == 9:
            cut = learner.examples.edges[known.stop]
            comparison = compare(
                learner.model(popularity(events, cut)), events, learner.examples.weights, cut
            )
        if worth(stretch).any():
            learner.train_ranker(stretch, ranking, stepped)
    model = learner.model(popularity(events))
    model.notes["comparison"] = comparison
    return model
