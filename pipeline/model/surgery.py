"""Swapping layers, which is how engines tune the one definition of the network."""

from collections.abc import Callable

from torch import nn


def replace_modules(root: nn.Module, replacement: Callable[[str, nn.Module], nn.Module]) -> None:
    """Put `replacement(name, module)` in the place of every module below `root`, innermost first."""
    for name, module in reversed(list(root.named_modules())[1:]):
        root.set_submodule(name, replacement(name, module))
