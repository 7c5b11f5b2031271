"""What the `size` and `season` commands share."""

import time
from collections.abc import Sequence
from typing import Any

from fashiondna.terminal import progress, say
from infra.errors import NotFoundError, UnavailableError
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.switch import read_switch
from pipeline.promotion.fitted import Refit
from pipeline.scoring.fits import load_fit, save_fit
from pipeline.scoring.from_lake import score_now
from pipeline.scoring.scorer import Scorer
from pipeline.scoring.simulated import has_real_feedback
from schemas import topics

PATIENCE_SECONDS = 30


def fit_and_rescore(kafka: Kafka, scorer: Scorer[Any], refit: Refit) -> bytes:
    """Fits for the live version, and returns the fit once the catalogue's new scores are in the lake."""
    version = read_switch(kafka).live
    say(f"Fitting the {scorer.name} model on the lake's feedback.")
    simulated, fit = not has_real_feedback(kafka.settings), refit(kafka.settings, version)
    save_fit(kafka.settings, scorer.name, version, fit, simulated)
    if simulated:
        say("All of it is the demo's, which is simulated, so only the sample shop's articles get a score.")
    say("Rescoring the catalogue.")
    try:
        _wait_for_fit(kafka, scorer, load_fit(kafka.settings, scorer, version).stamp)
        _wait_for_lake(kafka, scorer)
    except UnavailableError as error:
        say(f"The fit is saved, and its scores will follow: {error}")
    return fit


def catch_up(kafka: Kafka, scorer: Scorer[Any]) -> None:
    """Waits until the lake's scores hold the fit, the feedback and the articles that there are now."""
    version = read_switch(kafka).live
    _wait_for_fit(kafka, scorer, load_fit(kafka.settings, scorer, version).stamp)
    for source in (topics.COUNTED_FEEDBACK, topics.embeddings(version)):
        groups.wait_for(kafka, groups.Group(scorer.name, source), kafka.end_offsets(source), PATIENCE_SECONDS)
    _wait_for_lake(kafka, scorer)


def current_scores(kafka: Kafka, scorer: Scorer[Any], article_ids: Sequence[str]) -> list[dict[str, Any]]:
    """One for each id, in order. Where an article is unknown or withdrawn, every other field is None."""
    distinct = list(dict.fromkeys(article_id.strip() for article_id in article_ids))
    version, found = read_switch(kafka).live, {}
    live = load_fit(kafka.settings, scorer, version)
    with progress("scoring", lambda: len(distinct)) as update:
        for article_id, score in score_now(kafka, scorer, live, version, distinct):
            found[article_id] = score.model_dump(mode="json")
            update(len(found))
    if missing := [article_id for article_id in distinct if article_id not in found]:
        named = ", ".join(missing[:5]) + (f" and {len(missing) - 5:,} more" if missing[5:] else "")
        cause = (
            f"no {scorer.name} score for {named}: withdrawn, or with neither photos nor feedback that counts"
        )
        if live.simulated:
            cause += ", or outside the sample shop, on whose simulated feedback the model was fitted"
        if not found:
            raise NotFoundError(cause)
        say(cause)
    empty = dict.fromkeys(scorer.topic.record.model_fields)
    return [found.get(each.strip()) or empty | {"article_id": each} for each in article_ids]


def _wait_for_fit(kafka: Kafka, scorer: Scorer[Any], stamp: str) -> None:
    moved, before = time.monotonic(), None
    while True:
        written = kafka.end_offsets(scorer.topic)
        places = kafka.committed(kafka.name(scorer.name), topics.COUNTED_FEEDBACK, written)
        if all(place.metadata == stamp for place in places):
            return
        if written != before:
            moved, before = time.monotonic(), written
        elif time.monotonic() - moved > PATIENCE_SECONDS:
            raise UnavailableError(f"the {scorer.name} service is not scoring; see `fashiondna status`")
        time.sleep(0.1)


def _wait_for_lake(kafka: Kafka, scorer: Scorer[Any]) -> None:
    writer = groups.Group(f"{scorer.name}-lake", scorer.topic)
    groups.wait_for(kafka, writer, kafka.end_offsets(scorer.topic), PATIENCE_SECONDS)
