"""The `recommend` commands for campaigns and customer clusters."""

from typing import Annotated, Any

import typer

from fashiondna.commands.recommend_common import Articles, Clicks, Count, Customer, ask, show_hits
from fashiondna.terminal import AsJson, print_json, print_table, say

app = typer.Typer(rich_markup_mode=None)
campaigns = typer.Typer(help="Start, list and end sponsored campaigns.", rich_markup_mode=None)
app.add_typer(campaigns, name="campaigns")

Name = Annotated[str, typer.Argument(metavar="CAMPAIGN")]


@app.command()
def lookalikes(articles: Articles, k: Count = 10, as_json: AsJson = False) -> None:
    """List available articles that look like any of a campaign's."""
    found = ask("POST", "lookalikes", {"article_ids": articles}, k=k)
    print_json(found) if as_json else show_hits(found["hits"])


@app.command()
def audience(
    articles: Articles,
    k: Annotated[int, typer.Option("-k", min=1, help="How many customers to return.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List the customers most likely to want a campaign's articles."""
    found = ask("POST", "audience", {"article_ids": articles}, k=k)
    if as_json:
        print_json(found)
    else:
        print_table(["chance", "customer"], ([f"{each['score']:.3g}", each["customer_id"]] for each in found))


@app.command()
def sponsored(
    customer: Customer = None,
    clicks: Clicks = None,
    slots: Annotated[int, typer.Option(min=1, help="At most one for each campaign.")] = 1,
    preview: Annotated[bool, typer.Option("--preview", help="Charge nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fill sponsored slots for one visit, and charge each campaign its bid."""
    sold = ask(
        "POST", "sponsored", {"customer_id": customer, "clicks": clicks or []}, slots=slots, preview=preview
    )
    print_json(sold) if as_json else show_hits(sold, "campaign_id", "cost")


@app.command()
def clusters(k: Count = 5, as_json: AsJson = False) -> None:
    """List the customer clusters. Each is a segment that `design run --segment` takes."""
    boards = ask("GET", "clusters", k=k)
    if not boards:
        say("There are none yet: run `fashiondna recommend fit`.")
    if as_json:
        print_json(boards)
        return
    rows = (
        [
            board["segment"],
            board["customers"],
            ", ".join(trait["value"] for trait in board["traits"]),
            " ".join(hit["article_id"] for hit in board["hits"]),
        ]
        for board in boards
    )
    print_table(["segment", "customers", "leans to", "typical articles"], rows)


def _path(name: str) -> str:
    from fashiondna.client import in_path

    return f"campaigns/{in_path(name)}"


def _show(states: list[dict[str, Any]]) -> None:
    columns = ["budget", "bid", "spent", "slots"]
    rows = (
        [
            each["campaign_id"],
            len(each["articles"]),
            *map(each.get, columns),
            "yes" if each["running"] else "no",
        ]
        for each in states
    )
    print_table(["campaign", "articles", *columns, "running"], rows)


@campaigns.command("set")
def set_campaign(
    name: Name,
    articles: Articles,
    budget: Annotated[str, typer.Option(metavar="AMOUNT", help="In all, with what it has spent so far.")],
    bid: Annotated[str, typer.Option(metavar="AMOUNT", help="What it pays for one slot.")],
    as_json: AsJson = False,
) -> None:
    """Start a campaign, or change its terms."""
    state = ask("PUT", _path(name), {"articles": articles, "budget": budget, "bid": bid})
    print_json(state) if as_json else _show([state])


@campaigns.command("list")
def list_campaigns(as_json: AsJson = False) -> None:
    """Show every campaign, and what it has spent."""
    states = ask("GET", "campaigns")
    print_json(states) if as_json else _show(states)


@campaigns.command("end")
def end_campaign(name: Name, as_json: AsJson = False) -> None:
    """End a campaign."""
    state = ask("DELETE", _path(name))
    print_json(state) if as_json else _show([state])
