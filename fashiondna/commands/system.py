"""Starting, stopping and watching the system."""

from typing import TYPE_CHECKING, Annotated

import typer

from fashiondna.services import NICENESS, SERVICES
from fashiondna.terminal import AsJson, load, print_json, print_table, say
from infra.errors import FashionDNAError, one_line

if TYPE_CHECKING:
    from infra.settings import Settings

APPLICATION = "fashiondna"


def start_in_background(settings: "Settings") -> None:
    from infra.embedded.state import running_state
    from infra.embedded.supervisor import start_detached

    if running_state(settings):
        say("FashionDNA is already running, with the settings that it was started with.")
    else:
        say(f"Starting FashionDNA in {settings.home}.")
        say("A first start downloads Kafka and the model, and builds an engine, which takes a minute or two.")
    start_detached(settings, APPLICATION)


def up(
    detach: Annotated[
        bool, typer.Option("--detach", "-d", help="Return when ready, and keep running.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start Kafka, Milvus and every service on this machine."""
    from infra.embedded.supervisor import Supervisor
    from infra.signals import stop_on_signals

    settings = load()
    if detach:
        start_in_background(settings)
        status(as_json)
        return

    def on_ready() -> None:
        say(f"FashionDNA is ready; logs are in {settings.folder('logs')}. Ctrl-C stops it.")

    Supervisor(settings, APPLICATION, NICENESS).run(stop_on_signals(), on_ready)


def down(as_json: AsJson = False) -> None:
    """Stop everything that `up` started. The data stays."""
    from infra.embedded.supervisor import shut_down

    stopped = shut_down(load())
    say("Stopped." if stopped else "Nothing was running.")
    if as_json:
        print_json({"stopped": stopped})


def status(as_json: AsJson = False) -> None:
    """Show the addresses, the live model, and each service's health and lag."""
    from fashiondna.status import system_status
    from infra.kafka.cluster import Kafka

    found = system_status(Kafka(load()))
    if as_json:
        print_json(found)
        return
    for name in ("kafka", "milvus", "lake", "web", "live_model", "articles"):
        print(f"{name.replace('_', ' '):<12}{'unknown' if found[name] is None else found[name]}")
    print()
    print_table(
        ["service", "pid", "lag", "restarts", "health"],
        (
            [
                each["name"],
                each["pid"],
                each["lag"],
                each["restarts"],
                "; ".join(each["problems"]) or ("ok" if each["pid"] else "not run by `up` here"),
            ]
            for each in found["services"]
        ),
    )
    for problem in found["problems"]:
        say(problem)


def run(service: Annotated[str, typer.Argument(help=f"One of {', '.join(SERVICES)}.")]) -> None:
    """Run one service in the foreground, as a container would."""
    from infra.service import Service
    from infra.signals import stop_on_signals

    if service not in SERVICES:
        raise FashionDNAError(f"there is no service {service!r}; choose from {', '.join(SERVICES)}")
    stop = stop_on_signals()
    Service(load(), service, SERVICES[service]).run(stop)


def doctor(as_json: AsJson = False) -> None:
    """Check this machine, the settings and each server that they name."""
    from fashiondna.doctor import CHECKS

    settings, results = load(), []
    for name, check in CHECKS.items():
        try:
            results.append({"name": name, "ok": True, "detail": check(settings)})
        except (FashionDNAError, OSError) as error:
            results.append({"name": name, "ok": False, "detail": one_line(error)})
    failed = [each for each in results if not each["ok"]]
    if as_json:
        print_json({"ok": not failed, "checks": results})
    else:
        rows = ([each["name"], "ok" if each["ok"] else "FAILED", each["detail"]] for each in results)
        print_table(["check", "result", "found"], rows)
    if failed:
        raise FashionDNAError(f"{failed[0]['name']}: {failed[0]['detail']}")
