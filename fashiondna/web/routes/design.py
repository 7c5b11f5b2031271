"""Design evolution: runs, parents, verdicts, rules and exports.

Breeding is left to a child process, so that the web service stays small and quick to answer.
"""

import subprocess
import threading
from datetime import date
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from consumers.design import archive, designers, exports
from consumers.design.rules import Audience, Rules
from consumers.design.snapshot import Snapshot
from fashiondna.web.parameters import csv_download
from fashiondna.web.shop import Shop, ShopNow
from infra.embedded.children import PYTHON
from infra.errors import FashionDNAError, UnavailableError
from schemas.events import Identifier

router = APIRouter(prefix="/design", tags=["design"])

LISTED_RUNS = 200
WAIT_SECONDS, RUN_SECONDS = 60, 1800
BRIEF_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

_one_at_a_time = threading.Lock()


class Order(Audience):
    """Whom and what to design for."""

    first_day: date | None = None
    last_day: date | None = None
    category: Identifier | None = None
    seed: int = Field(0, ge=0, le=2**32)


@router.get("/runs")
def list_runs(shop: ShopNow) -> list[dict[str, Any]]:
    """The latest runs, the latest first."""
    return archive.list_runs(shop.settings)[:LISTED_RUNS]


@router.post("/runs")
def breed(shop: ShopNow, order: Order) -> dict[str, Any]:
    """Breed a generation now, by the stored rules."""
    return read_run(shop, _command("run", order)["run_id"])


@router.get("/runs/{run_id}")
def read_run(shop: ShopNow, run_id: Identifier) -> dict[str, Any]:
    """A run's proposals, best first, with the articles that they name."""
    proposals = archive.read_run(shop.settings, run_id)
    named = [name for each in proposals for name in (*each.parents, *each.mood_board)]
    return exports.run_document(proposals, designers.read_judged(shop.kafka)) | _cards(shop, named)


@router.get("/runs/{run_id}/csv", response_class=Response)
def export_sheet(shop: ShopNow, run_id: Identifier) -> Response:
    """A run as a spreadsheet."""
    run = archive.read_run(shop.settings, run_id)
    return csv_download("designs", *exports.sheet(run, designers.read_judged(shop.kafka)))


@router.get("/runs/{run_id}/brief", response_class=HTMLResponse)
def export_brief(shop: ShopNow, run_id: Identifier) -> HTMLResponse:
    """A printable brief of the designs that were not rejected."""
    page = exports.brief(
        shop.settings, archive.read_run(shop.settings, run_id), designers.read_judged(shop.kafka)
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": BRIEF_POLICY})


@router.put("/runs/{run_id}/proposals/{proposal_id}/verdict")
def judge(
    shop: ShopNow, run_id: Identifier, proposal_id: Identifier, verdict: designers.Verdict | None = None
) -> designers.Verdict | None:
    """Accept, reject or edit a proposal. No body takes the verdict back."""
    return designers.judge(shop.kafka, archive.read_proposal(shop.settings, proposal_id, run_id), verdict)


@router.get("/proposals/{proposal_id}/lineage")
def read_lineage(shop: ShopNow, proposal_id: Identifier, run_id: Identifier | None = None) -> dict[str, Any]:
    """A proposal and its ancestors, down to articles."""
    found = exports.lineage(shop.settings, proposal_id, designers.read_judged(shop.kafka), run_id)
    return {"proposals": found} | _cards(shop, [name for each in found.values() for name in each["parents"]])


@router.get("/segments")
def list_segments(shop: ShopNow) -> list[str]:
    """The feedback's segments, largest first, and then the customer clusters."""
    snapshot = Snapshot(shop.settings, {})
    stamp = tuple(snapshot.versions.values())
    return shop.kept("design segments", lambda: [*snapshot.segments(), *snapshot.clusters()][:500], stamp)


@router.get("/parents")
def list_candidates(shop: ShopNow, order: Annotated[Order, Query()]) -> dict[str, Any]:
    """Each category's candidates by fitness, and which of them would breed."""
    found = _command("parents", order)
    return found | _cards(
        shop, [each["article_id"] for group in found["categories"] for each in group["candidates"]]
    )


@router.put("/parents/{parent:path}", status_code=204)
def mark_parent(
    shop: ShopNow, parent: Identifier, mark: Annotated[designers.Mark | None, Body(embed=True)] = None
) -> None:
    """Choose or strike a parent. No mark takes that back."""
    if mark:
        archive.check_parents(shop.settings, [parent])
    designers.mark_parent(shop.kafka, parent, mark)


@router.get("/rules")
def read_rules(shop: ShopNow) -> Rules:
    """The rules that every run keeps to."""
    return designers.read_rules(shop.kafka)


@router.put("/rules")
def save_rules(shop: ShopNow, rules: Rules) -> Rules:
    """Replace the rules."""
    designers.save_rules(shop.kafka, rules)
    return rules


def _cards(shop: Shop, names: list[str]) -> dict[str, Any]:
    return {"articles": shop.space.cards(list(dict.fromkeys(names)))}


def _command(name: str, order: Order) -> dict[str, Any]:
    flags = {"first_day": "from", "last_day": "to"}
    given = [
        f"--{flags.get(field, field)}={value}" for field, value in order.model_dump(exclude_none=True).items()
    ]
    if not _one_at_a_time.acquire(timeout=WAIT_SECONDS):
        raise UnavailableError("another design run is still under way")
    try:
        command = [*PYTHON, "fashiondna", "design", name, *given, "--json"]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=RUN_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UnavailableError(f"the design run took over {RUN_SECONDS} s") from None
    finally:
        _one_at_a_time.release()
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        if cause.startswith("error: "):
            raise FashionDNAError(cause.removeprefix("error: "))
        raise UnavailableError(f"the design run ended with code {done.returncode}: {cause}")
    return dict(orjson.loads(done.stdout))
