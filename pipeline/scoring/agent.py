"""The Faust agent that joins feedback to the live version's embeddings, for any scorer."""

import asyncio
import logging
import threading
from contextlib import closing, suppress
from typing import Any

import faust
from aiokafka.errors import KafkaError
from faust.types import TP
from threadpoolctl import threadpool_limits

from infra.errors import depending_on
from infra.service import Context, Task
from pipeline.scoring.app import Fetch, make_app
from pipeline.scoring.replica import Replica
from pipeline.scoring.scorer import Scorer
from schemas import topics

BATCH_FETCHES = 16
GATHER_SECONDS = 0.5
HOUSEKEEPING_SECONDS = 0.5


class ScoringAgent(Task):
    def __init__(self, context: Context, scorer: Scorer[Any]) -> None:
        self._context, self._scorer = context, scorer
        self._feedback = context.kafka.name(topics.COUNTED_FEEDBACK)

    def run(self, stop: threading.Event) -> None:
        # In an outage they log each attempt, ten times a second. What matters reaches us as an exception.
        for library in ("aiokafka", "faust", "mode", make_app.__module__):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        threadpool_limits(1)  # its matrices are small, and idle threads would spin
        kafka = self._context.kafka
        kafka.ensure_topics([topics.COUNTED_FEEDBACK, topics.changelog(self._scorer.name)])
        kafka.check_topics([topics.changelog(self._scorer.name)])
        while not stop.is_set():
            with depending_on(f"Kafka at {kafka.address}", KafkaError):
                asyncio.run(self._serve(self._context.switch.live, stop))

    async def _serve(self, version: str, stop: threading.Event) -> None:
        """An app reads one version's embeddings, and ends when another goes live."""
        context, kafka = self._context, self._context.kafka
        app = make_app(kafka, self._scorer.name)
        replica = Replica(context, self._scorer, version, lambda: self._owned(app))
        # Faust acknowledges an event even when the agent raises, so it is left no offsets to commit.
        source = app.topic(self._feedback, kafka.name(topics.embeddings(version)), acks=False)

        @app.agent(source, name=self._scorer.name)
        async def score(stream: faust.StreamT[Fetch]) -> None:
            async for fetches in stream.take(BATCH_FETCHES, within=GATHER_SECONDS):
                try:
                    await asyncio.to_thread(replica.process, fetches)
                except Exception as error:  # Faust would only restart the agent, and go on without them
                    await app.crash(error)

        async def keep_house() -> None:
            """Takes partitions over and follows new fits, also while no record comes."""
            while True:
                await asyncio.to_thread(replica.process, [])
                self._report_lag(app, replica)
                await asyncio.sleep(HOUSEKEEPING_SECONDS)

        async def serve() -> None:
            await app.start()
            await app.wait_until_stopped()

        tasks = [asyncio.create_task(work()) for work in (serve, keep_house)]
        with closing(replica):
            while not stop.is_set() and context.switch.live == version and not any(t.done() for t in tasks):
                await asyncio.sleep(0.2)
            tasks[1].cancel()
        await app.stop()
        for task in tasks:
            if task.done() and not task.cancelled():
                task.result()

    def _owned(self, app: faust.App) -> set[int] | None:
        if not app.consumer_generation_id:
            return None
        return {place.partition for place in app.consumer.assignment() if place.topic == self._feedback}

    def _report_lag(self, app: faust.App, replica: Replica) -> None:
        with suppress(AssertionError):  # a rebalance has just taken the partition away
            lag = sum(  # less one for the marker that ends a transaction
                max((app.consumer.highwater(TP(self._feedback, number)) or 0) - offset - 1, 0)
                for number, offset in replica.offsets().items()
            )
            self._context.health.report_lag(self._scorer.name, lag)
