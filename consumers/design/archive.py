"""Runs in the lake, each in one Delta commit, and from there on the `designs` topic."""

import uuid
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from deltalake import CommitProperties, Transaction, write_deltalake
from deltalake.exceptions import CommitFailedError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from consumers.design.nights import OUTBOX
from infra.errors import NotFoundError
from infra.kafka.cluster import Kafka
from infra.kafka.records import Output
from infra.kafka.transactions import Transactions
from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table, read_table, sql_text
from infra.stores.objects import Objects
from schemas import tables, topics
from schemas.design import Proposal
from schemas.tables import DESIGNS

FILES_PER_COMPACTION = 64


def store(settings: Settings, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Returns the run as the lake has it, which is an earlier writer's if there was one.

    The note in the outbox comes first, so that the topic gets the run even if this process dies after the commit.
    """
    run_id = proposals[0].run.run_id
    Objects(settings).put(f"{OUTBOX}/{run_id}", b"unsent")
    with lake_reachable(settings):
        _append_once(settings, run_id, pa.Table.from_pylist(list(map(_row, proposals)), DESIGNS.schema))
    return read_run(settings, run_id)


def announce(kafka: Kafka, run_id: str) -> None:
    """All of a run's proposals or none."""
    proposals = _read(kafka.settings, f"run_id = {sql_text(run_id)}")
    outputs = [
        Output(topics.DESIGNS, each.proposal_id, each.model_dump_json().encode()) for each in proposals
    ]
    Transactions(kafka, f"design.{uuid.uuid4().hex}").commit(outputs)
    Objects(kafka.settings).delete(f"{OUTBOX}/{run_id}")


def read_run(settings: Settings, run_id: str | None) -> list[Proposal]:
    """By default the latest."""
    run_id = run_id or next((run["run_id"] for run in list_runs(settings)), None)
    if not run_id:
        raise NotFoundError("there are no proposals yet: make some with `fashiondna design run`")
    if not (found := _read(settings, f"run_id = {sql_text(run_id)}")):
        raise NotFoundError(f"there is no run {run_id}")
    return found


def has_run(settings: Settings, run_id: str) -> bool:
    return len(read_table(settings, DESIGNS, ["run_id"], f"run_id = {sql_text(run_id)}")) > 0


def read_proposal(settings: Settings, proposal_id: str, run_id: str | None = None) -> Proposal:
    """As that run proposed it, or else the latest."""
    if not (found := _read(settings, f"proposal_id = {sql_text(proposal_id)}")):
        raise NotFoundError(f"there is no proposal {proposal_id}")
    return max(found, key=lambda proposal: (proposal.run.run_id == run_id, proposal.run.created_at))


def among_proposals(settings: Settings, names: Sequence[str]) -> set[str]:
    named = f"proposal_id IN ({', '.join(map(sql_text, names))})"
    return set(read_table(settings, DESIGNS, ["proposal_id"], named)["proposal_id"].to_pylist())


def check_parents(settings: Settings, names: Sequence[str]) -> None:
    """A mistyped id would be a mark that silently does nothing."""
    named = f"article_id IN ({', '.join(map(sql_text, names))})"
    articles = read_table(settings, tables.EMBEDDINGS, ["article_id"], named)["article_id"].to_pylist()
    if unknown := set(names) - set(articles) - among_proposals(settings, names):
        raise NotFoundError(f"there is no article or proposal {min(unknown)!r}")


def list_runs(settings: Settings) -> list[dict[str, Any]]:
    """The latest first."""
    firsts = read_table(settings, DESIGNS, ["run_id", "created_at", "night", "segment", "season"], "rank = 1")
    return list(firsts.sort_by([("created_at", "descending")]).to_pylist())


def _read(settings: Settings, predicate: str) -> list[Proposal]:
    records = read_table(settings, DESIGNS, ["rank", "record"], predicate).sort_by("rank")["record"]
    return list(map(Proposal.model_validate_json, records.to_pylist()))


def _row(proposal: Proposal) -> dict[str, Any]:
    return (
        vars(proposal) | vars(proposal.run) | vars(proposal.expected) | {"record": proposal.model_dump_json()}
    )


@retry(
    retry=retry_if_exception_type(CommitFailedError),
    stop=stop_after_attempt(10),
    wait=wait_random(0, 0.3),
    reraise=True,
)
def _append_once(settings: Settings, run_id: str, rows: pa.Table) -> None:
    """Writers share one application id, so a commit that races the check for the run is refused."""
    table = open_table(settings, DESIGNS)
    if len(table.file_uris()) >= FILES_PER_COMPACTION:
        table.optimize.compact(target_size=64 * 1024**2)
        table.vacuum(dry_run=False, full=True)
    if not len(pa.table(table.scan(columns=["run_id"], predicate=f"run_id = {sql_text(run_id)}"))):
        commit = CommitProperties(app_transactions=[Transaction("fashiondna:design", table.version() + 1)])
        write_deltalake(table, rows, mode="append", commit_properties=commit)
