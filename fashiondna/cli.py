"""The `fashiondna` command."""

import gc
import os
import sys

import typer

from fashiondna.commands import (
    axes,
    catalog,
    checks,
    dead_letters,
    demo,
    design,
    detector,
    feedback,
    models,
    recommend,
    search,
    season,
    size,
    system,
    topics,
    training,
    verify,
)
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
    detector.detect,
    feedback.feedback,
    feedback.forget,
    verify.verify,
    verify.trace,
    training.train,
    training.evaluate,
):
    app.command()(command)
for group in (dead_letters, models, topics, detector, axes, checks, size, season, design, recommend):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2].replace("_", "-"))


def main() -> None:
    gc.set_threshold(50_000)  # imports and batches make many objects, and few cycles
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
