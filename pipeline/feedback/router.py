"""The feedback router: validates each event, gives it an id where it has none, and keys it by article."""

from collections import defaultdict

from infra.kafka import groups
from infra.kafka.loop import Stage
from infra.kafka.records import Output, Record, post
from infra.service import Context
from schemas import revisions, topics
from schemas.events import InvalidEventError, event_fields
from schemas.feedback import EVENTS_PER_RECORD, CountedFeedback, FeedbackEvent, validate_feedback
from schemas.records import DeadLetter


def _letter(record: Record, error: InvalidEventError) -> Output:
    # Letters are keyed by origin. Kafka's times are whole milliseconds, so no onboarding event has this one.
    moment = revisions.time_of(record.origin) + revisions.MICROSECOND
    return post(
        DeadLetter(
            origin=revisions.make_stamp(moment, revisions.position_of(record.origin)),
            article_id=error.article_id,
            stage=groups.FEEDBACK_ROUTER.service,
            reason=f"feedback: {error}",
            event=record.text,
        )
    )


class FeedbackRouter(Stage):
    group = groups.FEEDBACK_ROUTER
    batch_size = 10_000
    batch_bytes = 8 * 1024 * 1024

    def __init__(self, _context: Context) -> None:
        """It keeps no state."""

    def gather_seconds(self) -> float:
        return 0.02

    def process(self, batch: list[Record]) -> list[Output]:
        outputs = []
        by_article: defaultdict[str, list[FeedbackEvent]] = defaultdict(list)
        for record in batch:
            try:
                event = validate_feedback(event_fields(record.value or b""))
            except InvalidEventError as error:
                outputs.append(_letter(record, error))
                continue
            event.event_id = event.event_id or f"{record.timestamp_ms}-{record.partition}-{record.offset}"
            by_article[event.article_id].append(event)
        for article_id, events in by_article.items():
            for start in range(0, len(events), EVENTS_PER_RECORD):
                share = CountedFeedback.model_construct(events=events[start : start + EVENTS_PER_RECORD])
                outputs.append(Output(topics.ACCEPTED_FEEDBACK, article_id, share.model_dump_json().encode()))
        return outputs
