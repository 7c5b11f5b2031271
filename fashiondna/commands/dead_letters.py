"""The events that could not be taken."""

from typing import TYPE_CHECKING, Annotated

import typer

from fashiondna.terminal import AsJson, connected, print_json, print_table, say

if TYPE_CHECKING:
    from schemas.records import DeadLetter

app = typer.Typer(help="List or replay the events that could not be taken.", rich_markup_mode=None)


def _show(letters: "list[DeadLetter]") -> None:
    from schemas.revisions import time_of

    print_table(
        ["received (UTC)", "article", "reason"],
        (
            [
                f"{time_of(each.origin):%F %T}",
                each.article_id,
                each.reason + " (retries go on)" * each.retrying,
            ]
            for each in letters
        ),
    )


@app.command("list")
def list_letters(as_json: AsJson = False) -> None:
    """Show each dead letter with its reason. --json adds the original event."""
    from pipeline.dead_letters import dead_letters, superseded

    with connected() as kafka:
        letters = dead_letters(kafka)
        moot = superseded(kafka, letters)
    if as_json:
        print_json([letter.model_dump() | {"superseded": letter.origin in moot} for letter in letters])
        return
    if open_letters := [letter for letter in letters if letter.origin not in moot]:
        _show(open_letters)
    else:
        print("No dead letter needs attention.")
    if moot:
        say(f"{len(moot):,} more are superseded by newer events. `dead-letters replay` clears them.")


@app.command()
def replay(
    article_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Only these articles.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Send dead letters through again, once their cause is mended. None can undo a newer event."""
    from pipeline import dead_letters
    from producers.uploads import Uploads

    with connected() as kafka:
        letters = [
            letter
            for letter in dead_letters.dead_letters(kafka)
            if not article_ids or letter.article_id in article_ids
        ]
        result = dead_letters.replay(kafka, letters, Uploads(kafka.settings).refresh)
    say(
        f"Replayed {len(result.sent):,}. Cleared {len(result.cleared):,} that newer events had superseded. "
        f"{len(result.kept):,} would fail as before, and stay."
    )
    if as_json:
        outcomes = ((result.sent, True), (result.cleared, False), (result.kept, False))
        print_json([letter.model_dump() | {"replayed": sent} for group, sent in outcomes for letter in group])
    elif result.kept:
        _show(result.kept)
