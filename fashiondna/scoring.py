"""What the `size` and `season` commands share."""

import sys
import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from fashiondna.terminal import print_json, progress, say
from infra.errors import NotFoundError, UnavailableError
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.switch import read_switch
from infra.spreadsheet import to_csv
from pipeline.promotion.fitted import Fitted, Refit
from pipeline.scoring.fits import load_fit
from pipeline.scoring.scorer import Scorer
from pipeline.scoring.simulated import has_real_feedback
from schemas import topics

PATIENCE_SECONDS = 30


def fit_and_rescore(kafka: Kafka, scorer: Scorer[Any], refit: Refit) -> bytes:
    """Fits for the live version, and returns the fit once the catalogue's new scores are in the lake."""
    version = read_switch(kafka).live
    say(f"Fitting the {scorer.name} model on the lake's feedback.")
    simulated, fit = not has_real_feedback(kafka.settings), refit(kafka.settings, version)
    Fitted(kafka.settings, scorer.name).save(version, fit, simulated)
    if simulated:
        say("All of it is the demo's, which is simulated, so only the sample shop's articles get a score.")
    say("Rescoring the catalogue.")
    try:
        _wait_for_fit(kafka, scorer)
        _wait_for_lake(kafka, scorer)
    except UnavailableError as error:
        say(f"The fit is saved, and its scores will follow: {error}")
    return fit


def catch_up(kafka: Kafka, scorer: Scorer[Any]) -> str:
    """The live version, once the lake's scores hold the fit, the feedback and the articles that there are now."""
    version = _wait_for_fit(kafka, scorer)
    for source in (topics.COUNTED_FEEDBACK, topics.embeddings(version)):
        groups.wait_for(kafka, groups.Group(scorer.name, source), kafka.end_offsets(source), PATIENCE_SECONDS)
    _wait_for_lake(kafka, scorer)
    return version


def write_sheet(
    what: str, headings: Sequence[str], rows: Sequence[Sequence[object]], out: Path | None, as_json: bool
) -> None:
    """CSV to `out`. Stdout gets the JSON if that is asked for, and else the CSV that has no other place."""
    if out:
        out.write_bytes(to_csv(headings, rows))
        say(f"Wrote {len(rows):,} {what} to {out}.")
    if as_json:
        texts = ([str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows)
        print_json([dict(zip(headings, row, strict=True)) for row in texts])
    elif not out:
        sys.stdout.buffer.write(to_csv(headings, rows))


def current_scores(kafka: Kafka, scorer: Scorer[Any], article_ids: Sequence[str]) -> list[dict[str, Any]]:
    """One for each id, in order. Where an article is unknown or withdrawn, every other field is None."""
    from pipeline.scoring.from_lake import score_now  # the exports have no use for Polars

    # An argument may hold bytes that are no text, which the lake would not take.
    cleaned = [article_id.strip().encode(errors="replace").decode() for article_id in article_ids]
    distinct = list(dict.fromkeys(cleaned))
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
    return [
        found.get(clean) or empty | {"article_id": given}
        for clean, given in zip(cleaned, article_ids, strict=True)
    ]


def _wait_for_fit(kafka: Kafka, scorer: Scorer[Any]) -> str:
    """The live version, once every partition is scored with its fit."""
    moved, before = time.monotonic(), None
    while True:
        # Asked each time: after another fit or a promotion, the first one's stamp would never come.
        version = read_switch(kafka).live
        stamp = load_fit(kafka.settings, scorer, version).stamp
        written = kafka.end_offsets(scorer.topic)
        places = kafka.committed(kafka.name(scorer.name), topics.COUNTED_FEEDBACK, written)
        if all(place.metadata == stamp for place in places):
            return version
        if written != before:
            moved, before = time.monotonic(), written
        elif time.monotonic() - moved > PATIENCE_SECONDS:
            raise UnavailableError(f"the {scorer.name} service is not scoring; see `fashiondna status`")
        time.sleep(0.3)


def _wait_for_lake(kafka: Kafka, scorer: Scorer[Any]) -> None:
    writer = groups.Group(f"{scorer.name}-lake", scorer.topic)
    groups.wait_for(kafka, writer, kafka.end_offsets(scorer.topic), PATIENCE_SECONDS)
