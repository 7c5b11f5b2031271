"""What to ask a Kafka cluster's operators for."""

from typing import Annotated

import typer

from fashiondna.terminal import AsJson, load, print_json

app = typer.Typer(help="Plan the topics for a cluster that others run.", rich_markup_mode=None)


@app.command()
def plan(
    models: Annotated[
        list[str] | None, typer.Option("--model", help="A model version that will run beside the starter.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the topics, their settings and the ACLs that FashionDNA needs, as Kafka's own commands."""
    from infra.kafka.plan import as_commands, make_plan

    wanted = make_plan(load(), models or [])
    if as_json:
        print_json(wanted)
    else:
        print("\n".join(as_commands(wanted)))
