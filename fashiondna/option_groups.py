"""Options that several commands take, declared once. Typer has no such groups."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

Command = Callable[..., None]


def option_group(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Shows the parameters of `gather` in place of a command's parameter `name`, which then gets its result."""
    shared = inspect.signature(gather).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**given: Any) -> None:
            gathered = gather(**{option: given.pop(option) for option in shared})
            command(**{name: gathered}, **given)

        parameters = [
            each.replace(kind=each.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for each in (shared.values() if own.name == name else [own])
        ]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate
