"""Things that are built once and kept in the user's cache folder."""

import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from infra.errors import FashionDNAError


def build_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Have `build` fill `folder` unless it exists. No process ever sees it half written."""
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                for abandoned in folder.parent.glob(f"{folder.name}.partial-*"):
                    shutil.rmtree(abandoned, ignore_errors=True)
                # A name of its own, since the child of a killed builder may still be writing to the last one.
                partial = Path(f"{folder}.partial-{uuid.uuid4().hex}")
                partial.mkdir()
                build(partial)
                partial.rename(folder)
    except OSError as error:
        raise FashionDNAError(f"Cannot write to the cache folder {folder.parent}: {error}") from error
    return folder


def run_in_child(task: str, module: str, *arguments: object) -> None:
    """Run a module as a program, so that the caller never carries torch's memory."""
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if child.returncode != 0:
        last_words = child.stderr.strip().rpartition("\n")[2] if child.returncode > 0 else ""
        cause = last_words.removeprefix(f"{FashionDNAError.__module__}.{FashionDNAError.__name__}: ")
        raise FashionDNAError(f"Cannot {task}: {cause or f'exit status {child.returncode}'}")
