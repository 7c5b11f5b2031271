"""A run's state in one safetensors file, replaced atomically. Loading it runs no code."""

import os
from collections import defaultdict
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

History = dict[str, list[float]]
"""Each loss, at each step so far."""


def save_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer | None, history: History
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    tensors |= {f"history/{name}": torch.tensor(values) for name, values in history.items()}
    for number, state in (optimizer.state_dict()["state"] if optimizer else {}).items():
        tensors |= {f"optimizer/{number}/{name}": value for name, value in state.items()}
    draft = path.with_suffix(".draft")
    save_file({name: value.contiguous() for name, value in tensors.items()}, draft)
    with draft.open("rb") as written:
        os.fsync(written.fileno())
    draft.replace(path)


def load_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer | None = None
) -> History:
    """Empty, and changes nothing, where there is no checkpoint."""
    if not path.exists():
        return {}
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    with safe_open(path, "pt") as stored:
        for key in stored.keys():  # noqa: SIM118
            part, _, name = key.rpartition("/")
            parts[part][name] = stored.get_tensor(key)
    network.load_state_dict(parts.pop("network"))
    history = {name: values.tolist() for name, values in parts.pop("history").items()}
    if optimizer:
        state = {int(part.removeprefix("optimizer/")): values for part, values in parts.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return history
