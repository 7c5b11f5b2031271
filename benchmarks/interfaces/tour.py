"""Each command and route once, in an order in which each finds what it needs."""

from benchmarks.interfaces.shop import Shop
from benchmarks.interfaces.visitor import Visitor

# It runs until it is stopped, and `up` runs it for each service.
UNTIMED = ["run"]


def catalogue(user: Visitor, shop: Shop) -> None:
    first, photo = shop.ids[0], {"photos": shop.photos[0].read_bytes()}
    for name in (
        "status",
        "doctor",
        "topics plan",
        "models list",
        "dead-letters list",
        "dead-letters replay",
        "verify",
    ):
        user.command(name)
    user.command("onboard", shop.catalog, "--wait")
    user.command("trace", first)
    user.command("similar", first)
    user.command("search", shop.photos[0])
    for name in ("GET status", "GET articles", "GET attributes", "GET dead-letters"):
        user.route(name)
    user.route("POST dead-letters/replay", json={})
    user.route("GET articles/{article_id}", first)
    user.route(
        "GET photos/{name}", shop.system.in_topic("articles")[first]["photos"][0].removeprefix("photos/")
    )
    user.route("GET similar/{article_id}", first)
    user.route("POST search", files=photo)
    user.route("POST articles", data={"article_id": "uploaded"}, files=photo)
    user.route("DELETE articles/{article_id}", "uploaded")
    user.command("withdraw", shop.ids[-1], "--wait")


def street(user: Visitor, shop: Shop) -> None:
    user.command("detector train", shop.coco, "--views", 2)
    user.command("detector show")
    user.command("detect", shop.photos[0])
    user.route("POST street", files={"photos": shop.photos[0].read_bytes()})
    clip = user.route("POST videos", files={"clip": ("clip.mp4", shop.clip.read_bytes())}, wait=True)[
        "clip_id"
    ]
    user.route("GET videos")
    user.route("GET videos/{clip_id}", clip)
    user.route("GET videos/{clip_id}/garments/{number}.jpg", clip, 1)
    user.route(
        "POST videos/{clip_id}/verdicts",
        clip,
        json={"garment": 1, "article_id": shop.ids[0], "verdict": "accepted"},
    )
    user.route("GET videos/{clip_id}/links.csv", clip)
    user.route("DELETE videos/{clip_id}", clip)
    user.command("detector remove", reports=False)


def axes(user: Visitor, shop: Shop) -> None:
    user.command("axes learn", "striped", "--to", "pattern=Striped")
    user.route("POST axes", json={"name": "floral", "to": [["pattern", "Floral"]]})
    user.command("axes list")
    user.command("axes sort", "striped")
    user.command("axes more", "striped", shop.ids[0])
    user.command("axes map", "striped", "floral", "--out", shop.folder / "map.png")
    user.route("GET axes")
    user.route("POST axes/sort", json={}, axis="striped")
    user.route("GET axes/more/{article_id}", shop.ids[0], axis="striped")
    user.route("GET axes/map", x="striped", y="floral")
    user.route("GET axes/map.png", x="striped", y="floral")
    user.route("GET axes/map/cell", x="striped", y="floral", column=0, row=0)
    user.route("DELETE axes", axis="floral")
    user.command("axes remove", "striped", reports=False)


def checks(user: Visitor, shop: Shop) -> None:
    user.command("checks fit")
    shop.system.settle(3600)
    for name in ("duplicates", "brands", "tags"):
        user.command(f"checks {name}")
    user.command("checks correct", shop.ids[0], "colour=Navy", reports=False)
    user.command("checks pair", *shop.ids[:2], "--different", reports=False)
    user.command("checks decisions")
    user.route("GET checks/{queue}", "doubtful")
    user.route("GET checks/{queue}.csv", "doubtful")
    user.route("GET checks/articles/{article_id}", shop.ids[0])
    user.route(
        "POST checks/decisions/tag", json={"article_id": shop.ids[1], "name": "colour", "values": ["Red"]}
    )
    user.route("POST checks/decisions/duplicate", json={"article_ids": shop.ids[2:4], "same": False})
    user.route("GET checks/decisions.csv")
    user.route("DELETE checks/decisions/{kind}", "duplicate", subject=shop.ids[2:4])


def scorers(user: Visitor, shop: Shop) -> None:
    user.command("feedback", shop.feedback, "--wait")
    user.route(
        "POST feedback", json={"article_id": shop.ids[0], "kind": "view", "occurred_at": "2026-03-14T10:00Z"}
    )
    for name in ("size", "season"):
        shop.system.settle(3600)
        user.command(f"{name} fit")
        shop.system.settle(3600)
        user.command(f"{name} show", shop.ids[0])
        user.command(f"{name} export", "--out", shop.folder / f"{name}.csv")
        user.route(f"GET {name}/articles/{{article_id}}", shop.ids[0])
    for path in (
        "size/flags",
        "size/flags.csv",
        "season/starts",
        "season/starts.csv",
        "season/starts/articles",
    ):
        user.route(f"GET {path}")


def design(user: Visitor, shop: Shop) -> None:
    for name in ("parents", "rules"):
        user.command(f"design {name}")
    proposal = user.command("design run")["proposals"][0]["proposal_id"]
    for name in ("runs", "show"):
        user.command(f"design {name}")
    user.command("design export", "--out", shop.folder / "brief.html", reports=False)
    user.command("design mark", "none", shop.ids[0], reports=False)
    for name, *more in (["reject"], ["edit", "colour=Teal"], ["undo"], ["accept"]):
        user.command(f"design {name}", proposal, *more, reports=False)
    user.command("design lineage", proposal)
    user.route("POST design/runs", json={"segment": "classic"})
    for path in ("runs", "segments", "parents", "rules"):
        user.route(f"GET design/{path}")
    run = shop.system.run("design", "show")["proposals"][0]
    run_id, proposal = shop.system.run("design", "runs")[0]["run_id"], run["proposal_id"]
    for ending in ("", "/csv", "/brief"):
        user.route(f"GET design/runs/{{run_id}}{ending}", run_id)
    user.route(
        "PUT design/runs/{run_id}/proposals/{proposal_id}/verdict",
        run_id,
        proposal,
        json={"verdict": "accepted"},
    )
    user.route("GET design/proposals/{proposal_id}/lineage", proposal)
    user.route("PUT design/parents/{parent}", shop.ids[0], json={"mark": "struck"})
    user.route("PUT design/rules", json={})


def recommend(user: Visitor, shop: Shop) -> None:
    some, named = shop.ids[:5], {"article_ids": shop.ids[:5]}
    user.command("recommend fit")
    shop.system.settle(3600)
    user.command("recommend for", "C1")
    user.command("recommend rank", *some, "--customer", "C1")
    for name in ("alternatives", "outfit", "lookalikes", "audience"):
        user.command(f"recommend {name}", some[0])
    user.command("recommend campaigns set", "spring", *some, "--budget", 10, "--bid", 0.1)
    for name in ("campaigns list", "clusters", "sponsored"):
        user.command(f"recommend {name}")
    user.route(
        "PUT recommend/campaigns/{campaign_id}", "autumn", json={"articles": some, "budget": 10, "bid": 0.1}
    )
    user.route("GET recommend/for", customer_id="C1")
    user.route("POST recommend/for", json={"customer_ids": ["C1", "C2"]})
    user.route("POST recommend/rank", json=named | {"customer_id": "C1"})
    user.route("GET recommend/alternatives/{article_id}", some[0])
    user.route("GET recommend/outfit", article_id=some[0])
    user.route("GET recommend/history", customer_id="C1")
    user.route("POST recommend/lookalikes", json=named)
    user.route("POST recommend/audience", json=named)
    user.route("GET recommend/audience.csv", campaign_id="autumn")
    user.route("POST recommend/sponsored", json={"customer_id": "C1"})
    for path in ("fit", "campaigns", "clusters"):
        user.route(f"GET recommend/{path}")
    user.route("DELETE recommend/campaigns/{campaign_id}", "autumn")
    user.command("recommend campaigns end", "spring", reports=False)
    user.command("forget", "C1")


def restart(user: Visitor, _shop: Shop) -> None:
    user.command("down")
    user.command("up", "--detach")


def models(user: Visitor, shop: Shop) -> None:
    user.command("embed", shop.catalog, "--out", shop.folder / "embeddings.parquet")
    user.command("train", shop.catalog, "--name", "v2")
    user.command("evaluate", shop.catalog, "--model", "v2", "--report", shop.folder / "report.html")
    user.command("models backfill", "v2", "--wait")
    user.command("models promote", "v2", "--wait")
    user.command("models rollback", "--wait")
    user.command("models retire", "v2", "--wait")
    user.command("demo")


PARTS = [catalogue, street, axes, checks, scorers, design, recommend, restart]
