"""Model versions: which there are, and which one is live."""

import re
import time
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fashiondna.terminal import AsJson, connected, load, print_json, print_table, progress, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from infra.kafka.cluster import Kafka

app = typer.Typer(help="List, promote, roll back and retire model versions.", rich_markup_mode=None)

Version = Annotated[str, typer.Argument(metavar="VERSION")]
Wait = Annotated[bool, typer.Option("--wait", help="Return when it is done. It goes on either way.")]
ALIAS_SECONDS = 60
PATIENCE = 900  # building an engine for a large model makes no progress for minutes


@app.command("list")
def list_versions(as_json: AsJson = False) -> None:
    """Show every version, its state and its metrics."""
    from infra.embedded.state import running_state
    from infra.kafka.switch import read_switch
    from pipeline.promotion.rules import state_of
    from pipeline.registry import list_models, live_version
    from schemas.records import STARTER, ModelSwitch

    settings = load()
    if settings.kafka or running_state(settings):
        with connected() as kafka:
            switch = read_switch(kafka)
    else:
        switch = ModelSwitch(live=(live := live_version(settings)), running=[live])
    versions = [
        (STARTER, None, {}),
        *((each.version, each.created, each.summary) for each in list_models(settings)),
    ]
    rows = [
        {
            "version": version,
            "live": version == switch.live,
            "state": state_of(switch, version),
            "created": created and created.isoformat(timespec="seconds"),
            "metrics": summary,
        }
        for version, created, summary in versions
    ]
    if as_json:
        print_json(rows)
        return
    print_table(
        ["version", "state", "created", "metrics"],
        (
            [row["version"], row["state"], row["created"], _brief(summary)]
            for row, (_, _, summary) in zip(rows, versions, strict=True)
        ),
    )
    if switch.problem:
        say(switch.problem)


@app.command()
def backfill(version: Version, wait: Wait = False, as_json: AsJson = False) -> None:
    """Embed the catalogue with a version and keep it current, without making it live."""
    with connected() as kafka:
        _request(kafka, "backfill", version, wait, as_json)


@app.command()
def promote(
    version: Version,
    wait: Wait = False,
    force: Annotated[
        bool, typer.Option("--force", help="Skip the comparison with the live version.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Backfill a version while the live one serves, then switch to it in one step."""
    from infra.kafka.switch import read_switch
    from pipeline.promotion.requests import check_quality

    with connected() as kafka:
        switch = read_switch(kafka)
        if not force and version not in (switch.live, switch.promoting):
            from trainer.console import Console
            from trainer.gate import held_out_map

            say(f"Comparing {version} with {switch.live} on held-out articles.")
            evaluate = partial(held_out_map, console=Console(say, progress))
            new, old = check_quality(kafka.settings, version, switch.live, evaluate)
            say(f"Retrieval mAP: {new:.3f} against {old:.3f}.")
        _request(kafka, "promote", version, wait, as_json)


@app.command()
def rollback(wait: Wait = False, as_json: AsJson = False) -> None:
    """Switch back to the version that was live before, or call off a promotion under way."""
    from infra.kafka.switch import read_switch
    from pipeline.promotion.rules import rollback_target

    with connected() as kafka:
        _request(kafka, "promote", rollback_target(read_switch(kafka)), wait, as_json)


@app.command()
def retire(
    version: Version,
    wait: Wait = False,
    force: Annotated[bool, typer.Option("--force", help="Even though other groups still read it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop a version, and delete its topic, collection, lake rows and fits. The model itself is kept."""
    from infra.kafka.switch import read_switch
    from pipeline.promotion.retiring import outside_readers

    with connected() as kafka:
        switch = read_switch(kafka)
        can_retire = version in switch.running and version != switch.live
        if can_retire and not force and (readers := outside_readers(kafka, version, switch)):
            raise FashionDNAError(
                f"{version} is still read by {', '.join(readers)}; --force retires it anyway"
            )
        _request(kafka, "retire", version, wait, as_json)


def _brief(summary: dict[str, object]) -> str:
    return ", ".join(
        f"{name} {value:.3f}" if isinstance(value, float) else f"{name} {value}"
        for name, value in summary.items()
    )


def _request(
    kafka: "Kafka", action: Literal["backfill", "promote", "retire"], version: str, wait: bool, as_json: bool
) -> None:
    from infra.kafka import groups
    from pipeline.promotion.requests import ask, wait_for
    from pipeline.promotion.rules import state_of
    from pipeline.registry import open_model
    from schemas.records import VERSION_PATTERN, ModelRequest

    if action != "retire":
        open_model(kafka.settings, version)
    elif not re.fullmatch(VERSION_PATTERN, version):
        raise FashionDNAError(f"{version!r} is not a version's name")
    request = ModelRequest(action=action, version=version)
    switch = ask(kafka, request)
    if wait:
        total = groups.lag(kafka, groups.worker(version))
        with progress("backfilling", lambda: total) as update:
            announce = cache(say)  # once

            def on_lag(lag: int | None) -> None:
                if lag is None:
                    announce(f"Fitting the scorers and the recommender for {version}, where there are any.")
                else:
                    update(max(total - lag, 0))

            switch = wait_for(kafka, request, on_lag, PATIENCE)
        if action == "promote":
            _wait_for_alias(kafka, version)
    if as_json:
        print_json(switch.model_dump())
    else:
        print(
            f"{version}: {state_of(switch, version)}" + f"; {switch.live} is live" * (version != switch.live)
        )


def _wait_for_alias(kafka: "Kafka", version: str) -> None:
    from infra.stores.index import Index

    index, deadline = Index(kafka.settings, version), time.monotonic() + ALIAS_SECONDS
    while not index.has_alias():
        if time.monotonic() > deadline:
            raise FashionDNAError(f"{version} is live, but the indexer has not moved the Milvus alias to it")
        time.sleep(0.1)
