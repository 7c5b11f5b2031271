"""The promoter: the only writer of the switch. Its whole state is that record, so it resumes after a kill."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import structlog
from pydantic import ValidationError

from infra.errors import FashionDNAError, UnavailableError, one_line
from infra.kafka import groups
from infra.kafka.loop import IDLE_POLL_SECONDS, Stage
from infra.kafka.records import Output, Record, refuse
from infra.kafka.switch import FIRST, stored_switch
from infra.service import Context
from pipeline.promotion import rules
from pipeline.promotion.catching_up import catching_up
from pipeline.promotion.fitted import Refit, refit_all
from pipeline.promotion.retiring import erasing
from pipeline.registry import remember_live_version
from schemas import topics
from schemas.records import ModelRequest

STEP_SECONDS = 0.1
SIGN_OF_LIFE_SECONDS = 10

log = structlog.get_logger()


class Promoter(Stage):
    group = groups.PROMOTER

    def __init__(self, context: Context, refits: Mapping[str, Refit]) -> None:
        self._settings, self._kafka, self._refits = context.settings, context.kafka, refits
        self._refitter = ThreadPoolExecutor(1)
        self._switch = FIRST
        self._leading = self._unwritten = False
        self._tasks: dict[tuple[str, str], Iterator[None]] = {}
        self._stepped = 0.0
        self._note = self._noted = ""

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        """The topic has one partition, so one replica leads."""
        self._leading, self._tasks, self._note = bool(notes), {}, ""
        if self._leading:
            stored = stored_switch(self._kafka)
            self._switch, self._unwritten = stored or FIRST, stored is None
            self._remembered = ""
            self.committed()
        return {}

    def due_in(self) -> float:
        if self._leading and (self._unwritten or self._switch.promoting or self._switch.retiring):
            return self._stepped + STEP_SECONDS - time.monotonic()
        return IDLE_POLL_SECONDS

    def process(self, batch: list[Record]) -> list[Output]:
        outputs = [self._answer(record) for record in batch]
        before, self._note = self._switch, ""
        self._step()
        if self._switch is not before or self._unwritten:
            outputs.append(self._record())
        self._stepped, self._unwritten = time.monotonic(), False
        return outputs

    def note(self, partition: int) -> str:
        """Keeps changing during refits, so that a command that waits can tell them from a standstill."""
        return self._note

    def has_new_note(self) -> bool:
        return self._note != self._noted

    def committed(self) -> None:
        self._noted = self._note
        if self._remembered != self._switch.live:
            remember_live_version(self._settings, self._switch.live)
            self._remembered = self._switch.live

    def _answer(self, record: Record) -> Output:
        try:
            request = ModelRequest.model_validate_json(record.value or b"")
        except ValidationError as error:
            return refuse(record, "promoter", error)
        try:
            self._switch = rules.apply(self._switch, request)
        except FashionDNAError as error:
            return self._record({topics.REQUEST_HEADER: record.key, topics.REFUSAL_HEADER: str(error)})
        self._change(problem=None)
        # Each version's topic exists before the record names it.
        self._kafka.ensure_topics([topics.ARTICLES, *map(topics.embeddings, self._switch.running)])
        return self._record({topics.REQUEST_HEADER: record.key})

    def _step(self) -> None:
        """Moves each task on, and drops those that a request has called off."""
        switch = self._switch
        wanted = {("retire", version): self._retiring(version) for version in switch.retiring}
        if switch.promoting:
            wanted["promote", switch.promoting] = self._promoting(switch.promoting)
        self._tasks = {name: self._tasks.get(name, task) for name, task in wanted.items()}
        for name, task in list(self._tasks.items()):
            if next(task, "finished"):
                del self._tasks[name]

    def _promoting(self, version: str) -> Iterator[None]:
        yield from catching_up(self._kafka, version)
        if self._refits:
            refitting = self._refitter.submit(
                refit_all, self._settings, self._refits, version, self._switch.live
            )
            while not refitting.done():
                self._note = f"refitting {time.time() // SIGN_OF_LIFE_SECONDS:.0f}"
                yield
            if isinstance(error := refitting.exception(), UnavailableError):
                raise error
            if error:
                log.error("a refit failed", version=version, exc_info=error)
                self._change(
                    promoting=None, problem=f"{version} was not promoted: a refit failed: {one_line(error)}"
                )
                return
            yield from catching_up(self._kafka, version)
        log.info("going live", version=version)
        self._switch = rules.go_live(self._switch)

    def _retiring(self, version: str) -> Iterator[None]:
        yield from erasing(self._kafka, version)
        self._change(retiring=[other for other in self._switch.retiring if other != version])

    def _change(self, **fields: object) -> None:
        self._switch = self._switch.model_copy(update=fields)

    def _record(self, headers: Mapping[str, str] | None = None) -> Output:
        return Output(
            topics.MODELS, topics.SWITCH_KEY, self._switch.model_dump_json().encode(), headers or {}
        )
