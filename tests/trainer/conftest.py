import json
import sys
from io import BytesIO

import pytest
import torch
from PIL import Image, ImageChops

from fashiondna.cli import main
from infra.settings import Settings
from pipeline.model.encoder import Encoder
from pipeline.model.spec import Spec
from pipeline.model.weights import save_model
from pipeline.registry import publish_model, remember_live_version
from producers.sample_shop import draw_shop
from schemas.events import ArticleDetails
from trainer.data.corpus import Corpus
from trainer.data.pack import Record, write_pack


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """Settings whose live version, "tiny", is a small seeded network."""
    folder = tmp_path_factory.mktemp("trainer")
    settings = Settings(home=folder / "home", cache=folder / "cache", engine="reference")
    torch.manual_seed(0)
    save_model(
        Encoder(Spec("convnext_atto", depths=(1, 1, 1, 1), width=32, height=64)), "tiny", folder / "tiny"
    )
    publish_model(settings, folder / "tiny")
    remember_live_version(settings, "tiny")
    return settings


@pytest.fixture
def cli(registry, monkeypatch, capfd, tmp_path):
    """Runs a command in this process. Returns its JSON, or with `fails` its last line; `cli.said` is its stderr."""
    for name in ("home", "cache", "engine"):
        monkeypatch.setenv(f"FASHIONDNA_{name.upper()}", str(getattr(registry, name)))
    monkeypatch.setattr("infra.logs.configure_logs", lambda: None)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["fashiondna", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as exit:
            main()
        out, run.said = capfd.readouterr()
        assert bool(exit.value.code) == fails, run.said
        return run.said.splitlines()[-1] if fails else json.loads(out)

    return run


@pytest.fixture(scope="session")
def two_studios(tmp_path_factory):
    """The events of 180 drawn articles. Every other style is from a second source, with a dim backdrop."""
    folder = tmp_path_factory.mktemp("studios")
    events = [json.loads(line) for line in draw_shop(folder, 180).read_text().splitlines()]
    for number, event in enumerate(events):
        event["source"] = "dim" if number // 3 % 4 in (1, 2) else "bright"
        event["images"] = [str(folder / image) for image in event["images"]]
        for path in event["images"]:
            photo = Image.open(path).reduce(5)
            if event["source"] == "dim":
                photo.paste(
                    (170, 160, 140),
                    mask=ImageChops.darker(*photo.split()[::2]).point(lambda v: 255 * (v > 232)),
                )
            photo.save(path, quality=90)
    return events


@pytest.fixture
def catalog_of(tmp_path):
    def write(events, name="catalog.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(event) + "\n" for event in events))
        return tmp_path / name

    return write


@pytest.fixture
def corpus_of(tmp_path_factory):
    """From dicts of details, where `photos` and `street` are counts."""
    photo = BytesIO()
    Image.new("RGB", (8, 8), "red").save(photo, "JPEG")

    def build(records):
        folder = tmp_path_factory.mktemp("pack")
        write_pack(
            (
                Record(
                    "shop",
                    ArticleDetails(**{"article_id": f"A{number}", **each}),
                    [photo.getvalue()] * each.get("photos", 1),
                    [photo.getvalue()] * each.get("street", 0),
                )
                for number, each in enumerate(records)
            ),
            folder,
        )
        return Corpus.open(folder)

    return build
