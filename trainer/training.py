"""`train`: from catalogues to a version in the registry."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from infra.errors import FashionDNAError
from infra.settings import Settings
from pipeline.model.cache import build_once
from pipeline.model.folder import Model
from pipeline.model.tags import Tagger
from pipeline.model.weights import save_model
from pipeline.registry import check_name_is_free, open_model, publish_model
from schemas.records import STARTER
from trainer.advice import check_corpus
from trainer.backbones import UNTRAINED, write_backbone_model
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.reading import Inputs, skipped_count, snapshot
from trainer.data.splits import Split
from trainer.documents.card import write_card
from trainer.documents.plot import write_loss_plot
from trainer.evaluation.embedding import Embedded, choose_queries, embed_corpus, serving_engine
from trainer.evaluation.metrics import measure
from trainer.fitting import Trained, altered_per_photo, cache_features, feature_sample, fit
from trainer.gate import write_sample
from trainer.learning.batches import AlteredPixels
from trainer.learning.loop import Job
from trainer.options import DEFAULTS, Mode, Options
from trainer.tagging.fit import fit_tagger
from trainer.workspace import stage, workspace


@dataclass(frozen=True)
class Start:
    """What training starts from: a version, or else a timm backbone."""

    version: str = STARTER
    backbone: str | None = None
    pretrained: bool = True


def choose_options(mode: Mode | None, given: dict[str, Any]) -> Options:
    """This machine's defaults, under whatever the user gave."""
    gpus = torch.cuda.device_count()
    mode = mode or ("full" if gpus else "fast")
    defaults = replace(DEFAULTS[mode], processes=max(gpus, 1) if mode == "full" else 1)
    return replace(defaults, **{name: value for name, value in given.items() if value is not None})


def train(
    name: str, inputs: Inputs, start: Start, options: Options, settings: Settings, console: Console
) -> dict[str, Any]:
    """Returns what the version's metrics.json holds."""
    check_name_is_free(settings, name)
    signature = inputs.signature()
    with workspace(settings, name) as folder:
        data = stage(folder, signature, "the catalogues", console)
        base = _base_model(start, options.seed, data, settings, console)
        try:
            pack = build_once(data / "pack", partial(snapshot, inputs, settings, console))
            corpus = Corpus.open(pack)
            notes = check_corpus(corpus, options)
        except FashionDNAError:
            shutil.rmtree(folder)  # or the next try would resume from the same lacking photos
            raise
        for note in notes:
            console.say(note)
        made_from = [base.fingerprint, settings.engine, options.seed, altered_per_photo(options)]
        encoded = stage(pack / "features", made_from, "the base model, the seed or the views", console)
        run = stage(encoded / "run", asdict(options), "the options", console)
        version = run / "version"
        shutil.rmtree(version, ignore_errors=True)
        trained, before, after = _learn(name, base, corpus, options, encoded, version, settings, console)
        if tagger := fit_tagger(after, console):
            tagger.save(version)
        document = {
            "version": name,
            **measure(after, tagger),
            "base": {
                "version": start.backbone or base.version,
                **(measure(before, Tagger.of(base)) if before else {}),
            },
            "data": _describe(corpus, tagger, skipped_count(pack)),
            "options": asdict(options),
            "final_losses": {loss: round(values[-1], 4) for loss, values in trained.history.items()},
            "notes": notes,
        }
        (version / "metrics.json").write_text(json.dumps(document, indent=2) + "\n")
        write_loss_plot(trained.history, version)
        write_card(document, trained.encoder.spec, version)
        write_sample(corpus, version)
        publish_model(settings, version)
    return document


def _learn(
    name: str,
    base: Model,
    corpus: Corpus,
    options: Options,
    encoded: Path,
    version: Path,
    settings: Settings,
    console: Console,
) -> tuple[Trained, Embedded | None, Embedded]:
    """Saves the model in `version`. Also returns the corpus as embedded before and after."""
    queries, is_new = choose_queries(corpus, corpus.articles(Split.TEST)), base.version == UNTRAINED
    job = partial(
        Job,
        base,
        corpus,
        options=options,
        checkpoint=version.with_name("checkpoint.safetensors"),
        console=console,
    )

    def embed(model: Model, folder: Path) -> Embedded:
        return embed_corpus(corpus, queries, serving_engine(model, settings), folder, console)

    if options.mode == "fast":
        engine = serving_engine(base, settings)
        embedded = embed_corpus(corpus, queries, engine, encoded, console)
        cached = cache_features(corpus, engine, options, encoded, console)
        trained = fit(job(cached, None if is_new else feature_sample(corpus, embedded.features, cached)))
        save_model(trained.encoder, name, version, base.activation_ranges())
        return trained, None if is_new else embedded, trained.reusing(embedded)

    before = None if is_new else embed(base, encoded)
    sample = feature_sample(corpus, before.features) if before else None
    trained = fit(job(AlteredPixels(corpus, base.spec.size), sample))
    model = save_model(
        trained.encoder, name, version, trained.ranges(corpus) if base.activation_ranges() else None
    )
    return trained, before, embed(model, version.with_name(model.fingerprint))


def _base_model(start: Start, seed: int, data: Path, settings: Settings, console: Console) -> Model:
    if not start.backbone:
        return open_model(settings, start.version)
    folder = stage(data / "backbone", [asdict(start), seed], "the backbone", console) / "model"
    return Model.open(
        build_once(folder, partial(write_backbone_model, start.backbone, start.pretrained, seed))
    )


def _describe(corpus: Corpus, tagger: Tagger | None, skipped: int) -> dict[str, Any]:
    return {
        "catalogs": corpus.catalogs,
        "sources": corpus.sources,
        "articles": {split.name.lower(): len(corpus.articles(split)) for split in Split},
        "photos": len(corpus.span),
        "street_photos": int(corpus.is_street.sum()),
        "labels": len(tagger.labels) if tagger else 0,
        "skipped": skipped,
    }
