"""The folder of an unfinished run, which lets the same command carry on after a kill."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from infra.errors import FashionDNAError
from infra.settings import Settings
from trainer.console import Console


@contextmanager
def workspace(settings: Settings, name: str) -> Iterator[Path]:
    """Removed when the run succeeds."""
    folder = settings.folder("training") / f"{name}.run"
    try:
        lock = FileLock(folder.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise FashionDNAError(f"another process is already training {name!r}") from None
    with lock:
        yield folder
        shutil.rmtree(folder)


def stage(folder: Path, made_from: object, changed: str, console: Console) -> Path:
    """A folder that is emptied unless it was begun from the same things. Later stages go inside it."""
    note, wanted = folder / "made-from.json", json.dumps(made_from, default=str)
    if not note.exists() or note.read_text() != wanted:
        if note.exists():
            console.say(f"Not resuming, since {changed} changed.")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        note.write_text(wanted)
    return folder
