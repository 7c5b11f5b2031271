"""Between a torch encoder and a model folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from infra.errors import FashionDNAError
from pipeline.model.encoder import Encoder
from pipeline.model.folder import (
    FORMAT,
    GOLDEN_FILE,
    RANGES_FILE,
    SPEC_FILE,
    WEIGHTS_FILE,
    Floats,
    Model,
    fingerprint,
)
from pipeline.model.golden import golden_articles
from pipeline.photos.pixels import read_pixels


def load_encoder(model: Model) -> Encoder:
    """The float32 network, on the CPU and in evaluation mode."""
    weights = model.weights()
    if fingerprint(model.spec, weights) != model.fingerprint:
        raise FashionDNAError(f"The model in {model.path} is damaged: it does not match its fingerprint")
    encoder = Encoder(model.spec)
    encoder.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()}, assign=True)
    return encoder.eval()


def save_model(
    encoder: Encoder, version: str, path: Path, ranges: Mapping[str, Floats] | None = None
) -> Model:
    """Write a model folder. With `ranges`, from `measure_ranges`, CPUs may run the model in int8."""
    weights = {name: value.float().cpu().contiguous().numpy() for name, value in encoder.state_dict().items()}
    model = Model(path, version, fingerprint(encoder.spec, weights), encoder.spec)
    path.mkdir(parents=True, exist_ok=True)
    (path / WEIGHTS_FILE).write_bytes(save(weights))
    if ranges:
        (path / RANGES_FILE).write_bytes(save(dict(ranges)))
    # From the file, so that the golden outputs owe nothing to the trainer's device, precision or mode.
    (path / GOLDEN_FILE).write_bytes(_golden_file(load_encoder(model)))
    stored = {"format": FORMAT, "version": version, "fingerprint": model.fingerprint}
    (path / SPEC_FILE).write_text(json.dumps(stored | {"spec": asdict(model.spec)}, indent=2) + "\n")
    return model


def _golden_file(encoder: Encoder) -> bytes:
    articles = golden_articles()
    photos = {
        f"photo.{article}.{number}": np.frombuffer(photo, np.uint8)
        for article, its_photos in enumerate(articles)
        for number, photo in enumerate(its_photos)
    }
    return save({**photos, "embeddings": np.stack([_embed(encoder, article) for article in articles])})


@torch.inference_mode()
def _embed(encoder: Encoder, photos: Sequence[bytes]) -> Floats:
    pixels = np.stack([read_pixels(photo, encoder.spec.size) for photo in photos])
    return np.asarray(encoder(torch.from_numpy(pixels)[None])[0].numpy())
