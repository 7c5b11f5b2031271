"""Recommendations: fitting, and asking for them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from fashiondna.commands import recommend_marketing
from fashiondna.commands.recommend_common import Articles, Clicks, Count, Customer, ask, show_hits
from fashiondna.terminal import AsJson, connected, print_json, print_table, progress, say
from infra.errors import FashionDNAError

app = typer.Typer(
    help="Recommendations, alternatives, outfits, audiences and customer clusters.", rich_markup_mode=None
)
app.add_typer(recommend_marketing.app)

CUSTOMERS_AT_ONCE = 500
METHODS = {"popularity": "90-day popularity", "towers": "two towers", "ranker": "towers and ranker"}


@contextmanager
def _steps(work: str) -> Iterator[Callable[[int, int], None]]:
    """Progress for work that only knows its size once it has begun."""
    with ExitStack() as stack:
        shown: list[Callable[[int], None]] = []

        def step(done: int, total: int) -> None:
            if not shown:
                shown.append(stack.enter_context(progress(work, lambda: total)))
            shown[0](done)

        yield step


@app.command()
def fit(
    attributes: Annotated[
        Path | None, typer.Option(help="A table that describes articles without photos.")
    ] = None,
    outfits: Annotated[
        Path | None, typer.Option(help="A COCO file of people's outfits, to learn looks from.")
    ] = None,
    photos: Annotated[Path | None, typer.Option(help="The folder of the COCO file's photos.")] = None,
    clusters: Annotated[
        int | None, typer.Option(min=2, max=50, help="By default, what separates best.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn from all feedback so far, and compare with popularity on its latest tenth.

    What --attributes and --outfits give is kept for later fits.
    """
    if photos and not outfits:
        raise FashionDNAError(
            "--photos is the folder of the photos that --outfits names, so it needs that too"
        )
    from consumers.recommend import catalogue, clustering, looks, model, worn
    from consumers.recommend.fit import Fit
    from consumers.recommend.outfits import fit_outfits
    from consumers.recommend.training import TooLittleFeedbackError
    from infra.kafka.switch import read_switch
    from pipeline.promotion.fitted import Fitted

    with connected() as kafka:
        settings, version = kafka.settings, read_switch(kafka).live
        if attributes:
            catalogue.keep_described(settings, attributes)
        if outfits:
            with _steps("cutting out garments, photos") as step:
                worn.keep_worn(settings, outfits, photos, step)
        data = Fit(kafka, version)
        report: dict[str, Any] = {"model_version": version, "recommender": None, "clusters": {}}
        try:
            with _steps("training, steps") as step:
                fitted = data.model(step)
        except TooLittleFeedbackError as error:
            if not outfits:
                raise
            say(f"Only outfits are fitted: {error}.")
        else:
            Fitted(settings, model.NAME).save(version, fitted.to_bytes(), data.simulated)
            report["recommender"] = fitted.report
            report["clusters"] = clustering.write_clusters(kafka, fitted, data.events, clusters)
        with _steps("embedding worn garments") as step:
            stylist = fit_outfits(settings, version, data.events, data.catalogue, step)
        Fitted(settings, looks.NAME).save(
            version, stylist.to_bytes(), data.simulated and not stylist.report["worn"]
        )
    if outfits and not stylist.report["worn"]:
        say("The outfits are kept but unused, since no onboarded article has a category.")
    report["outfits"] = stylist.report
    print_json(report) if as_json else _show_fit(report)


def _show_fit(report: dict[str, Any]) -> None:
    if fitted := report["recommender"]:
        print(
            "Fitted on {events:,} events, {customers:,} customers and {articles:,} articles.".format(**fitted)
        )
        if fitted["simulated"]:
            print("That is the demo's SIMULATED feedback.")
        if compared := fitted["comparison"]:
            print(
                f"The next choice of {compared['customers']:,} customers from {compared['from']}, held out:\n"
            )
            rows = (
                [label, *(f"{each:.4f}" for each in compared[name].values())]
                for name, label in METHODS.items()
            )
            print_table(["method", "recall@50", "NDCG@10"], rows)
            print()
        else:
            print(
                "No customer with a past chose anything in the latest tenth, so there is nothing to compare on."
            )
        print(f"{len(report['clusters'])} customer clusters: see `fashiondna recommend clusters`.")
    outfits = report["outfits"]
    print("Outfits: {bought:,} bought and {worn:,} worn.".format(**outfits))
    if outfits["questions"]:
        print(
            "It picks the missing garment out of four in {accuracy:.0%} of {questions:,} held-out cases.".format(
                **outfits
            )
        )


@app.command("for")
def recommend_for(
    customers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CUSTOMER]...", help="With none, an anonymous visitor. - reads ids from stdin."
        ),
    ] = None,
    k: Count = 10,
    clicks: Clicks = None,
    as_json: AsJson = False,
) -> None:
    """List the best articles for each customer. One without a history gets what is popular now."""
    ids = [each.strip() for each in (filter(str.strip, sys.stdin) if customers == ["-"] else customers or ())]
    if clicks and len(ids) > 1:
        raise FashionDNAError("--click goes with one customer, or with none")
    if len(ids) == 1 or not customers:
        lists = [ask("GET", "for", k=k, clicks=clicks, customer_id=ids)]
    else:
        lists = []
        with progress("customers", lambda: len(ids)) as done:
            for start in range(0, len(ids), CUSTOMERS_AT_ONCE):
                lists += ask("POST", "for", {"customer_ids": ids[start : start + CUSTOMERS_AT_ONCE]}, k=k)
                done(len(lists))
    if lists and all(each["basis"] == "popular" for each in lists):
        reason = (
            "No history is known" if ask("GET", "fit")["recommender"] else "`recommend fit` has not been run"
        )
        say(f"{reason}, so this is what is popular now.")
    if as_json:
        print_json(lists)
    else:
        show_hits(
            [{**hit, "customer": each["customer_id"]} for each in lists for hit in each["hits"]], "customer"
        )


@app.command()
def rank(
    articles: Articles, customer: Customer = None, clicks: Clicks = None, as_json: AsJson = False
) -> None:
    """Put a list, such as the results of the shop's own search, in a customer's order."""
    ranked = ask("POST", "rank", {"article_ids": articles, "customer_id": customer, "clicks": clicks or []})
    if ranked["left_out"]:
        say(f"Withdrawn or out of stock: {', '.join(ranked['left_out'])}")
    print_json(ranked) if as_json else show_hits(ranked["hits"])


@app.command()
def alternatives(
    article_id: Annotated[str, typer.Argument(metavar="ID")], k: Count = 10, as_json: AsJson = False
) -> None:
    """List articles in stock of the same category, in different styles."""
    from fashiondna.client import in_path

    found = ask("GET", f"alternatives/{in_path(article_id)}", k=k)
    print_json(found) if as_json else show_hits(found["hits"])


@app.command()
def outfit(
    articles: Articles,
    categories: Annotated[int, typer.Option(min=1, help="How many other categories.")] = 3,
    k: Annotated[int, typer.Option("-k", min=1, help="How many articles of each.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Complete a look with articles of other categories."""
    parts = ask("GET", "outfit", article_id=articles, categories=categories, k=k)
    if as_json:
        print_json(parts)
    else:
        show_hits(
            [{**hit, "category": part["category"]} for part in parts for hit in part["hits"]], "category"
        )
