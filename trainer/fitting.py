"""From a corpus and a base model to a trained encoder."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from pipeline.engines.base import Engine
from pipeline.model.encoder import Encoder
from pipeline.model.folder import Floats
from pipeline.model.ranges import measure_ranges
from pipeline.photos.pixels import read_pixels
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.features import altered_views, extract
from trainer.evaluation.embedding import PLAIN_FILE, Embedded
from trainer.learning.adapter import merge_adapters
from trainer.learning.batches import CachedFeatures
from trainer.learning.checkpoint import History, load_checkpoint
from trainer.learning.loop import Job
from trainer.learning.processes import run_job
from trainer.options import Options

CALIBRATION_PHOTOS = 256
SAMPLE_ROWS = 4096


@dataclass(frozen=True)
class Trained:
    encoder: Encoder
    history: History

    def reusing(self, embedded: Embedded) -> Embedded:
        """For the fast mode, whose backbone gives the features that the base model's did."""

        @torch.inference_mode()
        def fuse(features: Floats) -> Floats:
            return np.asarray(self.encoder.fusion(torch.from_numpy(features)).numpy())

        return replace(embedded, fuse=fuse)

    def ranges(self, corpus: Corpus) -> dict[str, Floats]:
        """The int8 calibration of a backbone that has changed, from photos spread over the whole corpus."""
        photos = np.unique(np.linspace(0, len(corpus.span) - 1, CALIBRATION_PHOTOS).astype(int)).tolist()
        batches = (
            torch.from_numpy(
                np.stack(
                    [
                        read_pixels(corpus.photo(each), self.encoder.spec.size)
                        for each in photos[start : start + 8]
                    ]
                )
            )
            for start in range(0, len(photos), 8)
        )
        return measure_ranges(self.encoder.photo, batches)


def cache_features(
    corpus: Corpus, engine: Engine, options: Options, folder: Path, console: Console
) -> CachedFeatures:
    """Adds altered views of the training photos to the folder that `embed_corpus` filled."""
    photos = corpus.training_photos()
    views = altered_views(corpus, photos.tolist(), altered_per_photo(options), seed=[options.seed, 1])
    extract(views, engine, folder / "altered.npy", "encoding altered photos", console)
    return CachedFeatures(folder / PLAIN_FILE, folder / "altered.npy", photos)


def altered_per_photo(options: Options) -> int:
    """No more than a short run could use, and the two that make a pair."""
    return max(min(options.views, options.steps or options.epochs), 2)


def feature_sample(corpus: Corpus, plain: Floats, cached: CachedFeatures | None = None) -> Floats:
    """Features of training photos, half of them altered where such are cached."""
    photos = corpus.training_photos()
    chance = np.random.default_rng(0)
    photos = chance.choice(photos, SAMPLE_ROWS)
    return cached.read(photos, chance.random(SAMPLE_ROWS) < 0.5, chance) if cached else plain[photos]


def fit(job: Job) -> Trained:
    threads = torch.get_num_threads()
    if job.options.mode == "fast":
        # Its matrices are small. Beside a running system, threads that wait for each other took ten times as long.
        torch.set_num_threads(1)
    try:
        run_job(job)
        encoder, learner, _ = job.build()
    finally:
        torch.set_num_threads(threads)
    history = load_checkpoint(job.checkpoint, learner)
    learner.eval()
    merge_adapters(encoder.fusion)
    return Trained(encoder, history)
