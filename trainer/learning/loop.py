"""The training loop, the same for both modes and for any number of processes."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader

from infra.errors import FashionDNAError
from pipeline.engines.hardware import usable_cores
from pipeline.model.encoder import Encoder
from pipeline.model.folder import Floats, Model
from pipeline.model.weights import load_encoder
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.learning.batches import Batch, Batches, Photos
from trainer.learning.checkpoint import History, load_checkpoint, save_checkpoint
from trainer.learning.network import Learner
from trainer.learning.optimizer import make_optimizer, set_rates
from trainer.options import Options

GRADIENT_NORM = 5.0
# Above this many parameters, activations are computed twice instead of kept.
RECOMPUTE_ABOVE = 100_000_000
# Saving may take this share of the time: often for a small model, seldom for a large one.
CHECKPOINT_SHARE = 0.02
MOST_LOADERS = 12


@dataclass(frozen=True)
class Job:
    base: Model
    corpus: Corpus
    photos: Photos
    sample: Floats | None
    """Some of the base model's features. None where its fusion is untrained."""
    options: Options
    checkpoint: Path
    console: Console

    def build(self, process: int = 0) -> tuple[Encoder, Learner, Batches]:
        """The learner shares its layers with the encoder."""
        torch.manual_seed(self.options.seed)
        encoder = load_encoder(self.base)
        batches = Batches(self.corpus, self.photos, self.options, process)
        return encoder, Learner(encoder, batches, self.options, self.sample), batches


def run_loop(job: Job, on_gpu: bool) -> None:
    """Trains from the checkpoint, if there is one, and leaves the result in it."""
    options = job.options
    accelerator = Accelerator(cpu=not on_gpu, mixed_precision=_precision(options, on_gpu))
    console = job.console if accelerator.is_main_process else Console()
    encoder, learner, batches = job.build(accelerator.process_index)
    if sum(each.numel() for each in learner.parameters()) > RECOMPUTE_ABOVE:
        encoder.photo.backbone.set_grad_checkpointing()
    learner.to(accelerator.device).train()
    optimizer = make_optimizer(learner, is_new=job.sample is None)
    history = load_checkpoint(job.checkpoint, learner, optimizer)
    first, steps = len(next(iter(history.values()), [])), batches.schedule.steps
    if first:
        console.say(f"Resuming at step {first:,} of {steps:,}.")
    network, stepper = accelerator.prepare(learner, optimizer)

    loaders = (
        min(usable_cores() // options.processes, MOST_LOADERS) if on_gpu and options.mode == "full" else 0
    )
    loader = DataLoader(batches, None, sampler=range(first, steps), num_workers=loaders, pin_memory=on_gpu)
    save_at = time.monotonic()
    with console.progress("training steps", lambda: steps - first) as update:
        for step, batch in enumerate(loader, first):
            set_rates(optimizer, options.learning_rate, step, steps)
            losses = network(Batch(*(each.to(accelerator.device, non_blocking=True) for each in batch)))
            accelerator.backward(sum(losses.values()))
            accelerator.clip_grad_norm_(learner.parameters(), GRADIENT_NORM)
            stepper.step()
            stepper.zero_grad()
            _record(history, losses, accelerator)
            update(step + 1 - first)
            if accelerator.is_main_process and ((began := time.monotonic()) > save_at or step + 1 == steps):
                save_checkpoint(job.checkpoint, learner, optimizer if step + 1 < steps else None, history)
                save_at = began + (time.monotonic() - began) / CHECKPOINT_SHARE
    accelerator.end_training()


def _precision(options: Options, on_gpu: bool) -> str:
    if options.mode == "fast" or not on_gpu:
        return "no"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


def _record(history: History, losses: dict[str, torch.Tensor], accelerator: Accelerator) -> None:
    values = accelerator.reduce(torch.stack([loss.detach() for loss in losses.values()]), "mean").tolist()
    for name, value in zip(losses, values, strict=True):
        if not math.isfinite(value):
            raise FashionDNAError(f"the {name} loss is no longer a number: lower --learning-rate")
        history.setdefault(name, []).append(value)
