"""`train` and `evaluate` as a user runs them."""

import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch

from benchmarks.system import eventually
from pipeline.engines.reference import ReferenceEngine
from pipeline.model.encoder import Encoder
from pipeline.model.tags import Tagger
from pipeline.model.weights import save_model
from pipeline.registry import open_model
from trainer import gate
from trainer.console import Console

TINY = ("--base", "tiny", "--views", "2")
THOROUGH = (*TINY, "--steps", 150, "--batch-size", 32)
HOSTILE = '<script>alert(1)</script> | [x](y) {{ 7*7 }} "'


def changed(registry, version, prefix):
    before, after = (open_model(registry, each).weights() for each in ("tiny", version))
    return any(not np.array_equal(before[name], after[name]) for name in before if name.startswith(prefix))


@pytest.fixture(scope="module")
def once():
    return {}


@pytest.fixture
def trained(cli, two_studios, catalog_of, once):
    """The figures of "v1", which is trained for the first test that asks."""
    if not once:
        once.update(cli("train", catalog_of(two_studios), "--name", "v1", *THOROUGH))
    return once


def test_a_trained_version_tags_is_complete_and_can_be_compared_without_its_catalogue(
    cli, registry, trained, two_studios, catalog_of, tmp_path
):
    catalog, [figures] = catalog_of(two_studios), trained["catalogs"].values()
    assert trained["summary"]["queries"] == trained["base"]["summary"]["queries"]
    assert figures["attributes"]["colour"]["accuracy"] >= 0.7
    assert set(trained["final_losses"]) >= {"attributes", "pairs", "source"}

    model, tiny = open_model(registry, "v1"), open_model(registry, "tiny")
    files = {path.name for path in model.path.rglob("*") if path.is_file()}
    assert files >= {"README.md", "loss.png", "labels.json", "golden.safetensors", "photos.bin"}
    assert {Path(name).suffix for name in files} <= {".md", ".png", ".json", ".jsonl", ".safetensors", ".bin"}
    assert json.loads((model.path / "metrics.json").read_text()) == trained
    assert not changed(registry, "v1", "photo.")
    assert not list(registry.folder("training").glob("v1.run"))

    evaluated = cli("evaluate", catalog, "--model", "v1")
    assert evaluated["summary"] == pytest.approx(trained["summary"], abs=2e-3)
    assert evaluated["against"]["version"] == "tiny"

    cli("embed", catalog_of(two_studios[:30]), "--model", "v1", "--out", "out.parquet")
    colours = [
        next(tag["value"] for tag in tags if tag["name"] == "colour")
        for tags in pq.read_table("out.parquet")["tags"].to_pylist()
    ]
    assert (
        sum(
            [colour] == event["attributes"]["colour"]
            for colour, event in zip(colours, two_studios[:30], strict=True)
        )
        >= 24
    )

    catalog.unlink()
    held_out_map = partial(gate.held_out_map, settings=registry, console=Console())
    new, old = held_out_map(model, tiny)
    assert 0.7 < new != old
    assert held_out_map(tiny, model) == (old, new)
    assert held_out_map(tiny, tiny) is None
    blind = Encoder(tiny.spec)
    torch.nn.init.zeros_(blind.fusion.compress.weight)
    worse, same = held_out_map(save_model(blind, "blind", tmp_path / "blind"), model)
    assert (worse < 0.05, same) == (True, new)
    assert "already exists" in cli("train", catalog_of(two_studios), "--name", "v1", *TINY, fails=True)


def test_versions_with_one_backbone_are_compared_in_one_pass_by_a_checked_engine(
    cli, trained, two_studios, catalog_of, monkeypatch
):
    photos, encode = [], ReferenceEngine.encode
    command = ("evaluate", catalog_of(two_studios[:20]), "--model", "v1", "--all")
    monkeypatch.setattr(
        ReferenceEngine, "encode", lambda self, batch: photos.extend(batch) or encode(self, batch)
    )
    cli(*command)
    assert len(photos) == 40 + 2 * 4  # and each version's golden photos
    monkeypatch.setattr(ReferenceEngine, "encode", lambda *given: [-row for row in encode(*given)])
    assert "golden outputs" in cli(*command, fails=True)


def test_the_adversarial_loss_hides_the_source(cli, trained, two_studios, catalog_of):
    runs = trained, cli("train", catalog_of(two_studios), "--name", "shown", *THOROUGH, "--without", "source")
    hidden, shown = (run["source_probe"]["overall"]["lead"] for run in runs)
    assert hidden < shown / 2


def test_a_killed_run_resumes_to_the_same_weights(cli, registry, two_studios, catalog_of):
    common = ("train", str(catalog_of(two_studios[:36])), *TINY, "--steps", "100", "--batch-size", "8")
    # Each in a new process: the last bits follow the number of threads, which other tests change in this one.
    named = [sys.executable, "-P", "-m", "fashiondna", *common, "--name"]
    with subprocess.Popen([*named, "killed"]) as process:
        try:
            eventually(
                lambda: list(registry.folder("training").glob("killed.run/**/checkpoint.safetensors")), 200
            )
        finally:
            process.kill()
    said, _, _ = (
        subprocess.run([*named, *more], capture_output=True, text=True, check=True).stderr
        for more in (["killed"], ["unbroken"], ["reseeded", "--seed", "1"])
    )
    assert 0 < int(re.search(r"Resuming at step (\d+) of 100", said)[1]) < 100
    killed, unbroken, reseeded = (
        open_model(registry, name).fingerprint for name in ("killed", "unbroken", "reseeded")
    )
    assert killed == unbroken != reseeded


def test_two_processes_fine_tune_the_backbone(cli, registry, two_studios, catalog_of):
    options = ("--mode", "full", "--processes", 2, "--steps", 4, "--batch-size", 4)
    trained = cli("train", catalog_of(two_studios[:36]), "--name", "both", "--base", "tiny", *options)
    assert trained["options"]["processes"] == 2
    assert trained["summary"]["queries"] == trained["base"]["summary"]["queries"] > 0
    assert changed(registry, "both", "photo.backbone.stem")


def test_a_new_backbone_trains_with_a_plain_mean_and_another_pair_loss(
    cli, registry, two_studios, catalog_of
):
    options = (
        "--mode",
        "full",
        "--steps",
        2,
        "--batch-size",
        4,
        "--without",
        "attention",
        "--pair-loss",
        "quadruplet",
    )
    cli(
        "train",
        catalog_of(two_studios[:9]),
        "--name",
        "atto",
        "--backbone",
        "convnext_atto",
        "--random-weights",
        *options,
    )
    assert not open_model(registry, "atto").weights()["fusion.attended.weight"].any()


def test_a_folder_of_photos_trains_with_what_applies(cli, registry, two_studios, tmp_path):
    (tmp_path / "photos").mkdir()
    for event in two_studios[:20]:
        shutil.copy(event["images"][0], tmp_path / "photos")
    (tmp_path / "photos" / "broken.jpg").write_text("not a photo")
    trained = cli("train", "photos", "--name", "folder", *TINY, "--epochs", 2)
    assert set(trained["final_losses"]) == {"pairs", "drift"}
    assert trained["data"]["skipped"] == 1
    assert all(note in cli.said for note in ("skipped broken", "no tags", "no adversarial loss", "one photo"))
    assert Tagger.of(open_model(registry, "folder")) is None
    assert "nothing to learn" in cli(
        "train", "photos", "--name", "none", *TINY, "--without", "pairs", fails=True
    )


def test_what_is_missing_is_named_and_a_repaired_catalogue_is_read_again(
    cli, two_studios, catalog_of, tmp_path
):
    assert "cannot read" in cli("train", "absent.jsonl", "--name", "x", *TINY, fails=True)
    assert "too little data" in cli("train", catalog_of(two_studios[:2]), "--name", "x", *TINY, fails=True)
    assert "cannot name a version" in cli("train", "catalog.jsonl", "--name", "../x", *TINY, fails=True)
    catalog = catalog_of([event | {"images": [f"{event['article_id']}.jpg"]} for event in two_studios[:12]])
    assert "no article with readable photos" in cli("train", catalog, "--name", "x", *TINY, fails=True)
    for event in two_studios[:12]:
        shutil.copy(event["images"][0], tmp_path / f"{event['article_id']}.jpg")
    assert cli("train", catalog, "--name", "x", *TINY, "--epochs", 1)["data"]["photos"] == 12


def test_street_photos_train_and_withdrawn_articles_do_not(cli, two_studios, catalog_of, tmp_path):
    events = [event | {"images": event["images"][:1]} for event in two_studios[:48]]
    rows = [f"{event['images'][1]},{event['article_id']},5,5,60,80\n" for event in two_studios[:49]]
    (tmp_path / "pairs.csv").write_text("photo,article_id,x,y,width,height\n" + "".join(rows))
    withdrawal = {"article_id": events[0]["article_id"], "withdrawn": True}
    catalog = catalog_of([*events, events[1], withdrawal, events[0] | {"updated_at": "2020-01-01T00:00:00Z"}])
    trained = cli("train", catalog, "--pairs", "pairs.csv", "--name", "street", *TINY, "--epochs", 1)
    assert sum(trained["data"]["articles"].values()) == trained["data"]["street_photos"] == 47
    assert list(trained["catalogs"][tmp_path.name]["retrieval"]) == ["street_photo"]
    assert "no catalogue has that article" in cli.said


def test_15_000_labels_train(cli, two_studios, catalog_of):
    def codes(number):
        return {
            f"code {part}": [str(value) for value in range(number * 100, number * 100 + 100)]
            for part in range(5)
        }

    events = [
        event | {"style_id": f"{n}", "images": event["images"][:1], "attributes": codes(n % 36)}
        for n, event in enumerate(two_studios)
    ]
    assert cli("train", catalog_of(events), "--name", "many", *TINY, "--steps", 5)["data"]["labels"] >= 15_000


def test_a_shops_text_stays_text_in_the_report_and_the_card(cli, registry, two_studios, catalog_of):
    catalog = catalog_of(
        [
            event | {"title": HOSTILE, "source": HOSTILE, "attributes": {HOSTILE: HOSTILE}}
            for event in two_studios[:48]
        ]
    )
    cli("train", catalog, "--name", "text", *TINY, "--epochs", 1)
    page = Path(cli("evaluate", catalog, "--model", "text", "--all")["report"]).read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt; | [x](y) {{ 7*7 }} &#34;" in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(.{11})', page)) == {"data:image/"}
    card = (open_model(registry, "text").path / "README.md").read_text()
    assert r"\<script\>alert(1)\</script\> \| \[x\](y)" in card
    assert "<script>" not in card
