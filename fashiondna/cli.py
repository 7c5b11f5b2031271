"""The `fashiondna` command."""

import os
import sys
from importlib import import_module

import typer

from fashiondna.commands import catalog, dead_letters, demo, models, search, system, topics, training
from fashiondna.services import exists
from infra.errors import FashionDNAError, one_line

# Plain help text, since loading Rich would double the time that it takes.
app = typer.Typer(
    help="Fashion embeddings on a stream: photos in through Kafka, 128 numbers out to Milvus and Delta Lake.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
)
for command in (
    demo.demo,
    system.up,
    system.down,
    system.status,
    system.run,
    system.doctor,
    catalog.onboard,
    catalog.withdraw,
    catalog.embed,
    search.similar,
    search.search,
    training.train,
    training.evaluate,
):
    app.command()(command)
app.add_typer(dead_letters.app, name="dead-letters")
app.add_typer(models.app, name="models")
app.add_typer(topics.app, name="topics")
for _name in ("detector", "feedback", "size", "season", "design", "recommend", "checks", "axes"):
    if exists(f"fashiondna.commands.{_name}:"):
        _module = import_module(f"fashiondna.commands.{_name}")
        for command in getattr(_module, "COMMANDS", ()):
            app.command()(command)
        if hasattr(_module, "app"):
            app.add_typer(_module.app, name=_name)


def main() -> None:
    try:
        code = app(prog_name="fashiondna", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        code = 130
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except (FashionDNAError, OSError) as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        code = 1
    except typer.TyperException as error:
        print(
            error.format_message() if len(sys.argv) == 1 else f"error: {error.format_message()}",
            file=sys.stderr,
        )
        code = 2
    sys.exit(code)
