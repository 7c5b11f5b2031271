"""Things that are built once and kept in the user's cache folder."""

import json
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from infra.errors import FashionDNAError


def build_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Have `build` fill `folder`, unless it is there and whole. No process ever sees it half written."""
    if _is_whole(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_whole(folder):
                _build_aside(folder, build)
    except OSError as error:
        raise FashionDNAError(f"Cannot write to {folder.parent}: {error}") from error
    return folder


def _is_whole(folder: Path) -> bool:
    """A power cut, or a copy of the cache that was interrupted, leaves files short or missing."""
    record = _record_of(folder)
    try:
        sizes = json.loads(record.read_bytes()) if record.exists() else {}
        return folder.is_dir() and all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, ValueError):
        return False


def _build_aside(folder: Path, build: Callable[[Path], object]) -> None:
    _remove_drafts(folder)
    # A name of its own, since the child of a killed builder may still be writing to the last one.
    draft = Path(f"{folder}.partial-{uuid.uuid4().hex}")
    draft.mkdir()
    try:
        build(draft)
        files = (path for path in draft.rglob("*") if path.is_file())
        sizes = {path.relative_to(draft).as_posix(): path.stat().st_size for path in files}
        if folder.exists():
            folder.rename(f"{draft}-damaged")
        _record_of(folder).write_text(json.dumps(sizes))
        draft.rename(folder)
    finally:
        _remove_drafts(folder)


def _record_of(folder: Path) -> Path:
    return Path(f"{folder}.sizes.json")


def _remove_drafts(folder: Path) -> None:
    for draft in folder.parent.glob(f"{folder.name}.partial-*"):
        shutil.rmtree(draft, ignore_errors=True)


def run_in_child(task: str, module: str, *arguments: object) -> None:
    """Run a module as a program, so that the caller never carries torch's memory."""
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if child.returncode != 0:
        last_words = child.stderr.strip().rpartition("\n")[2] if child.returncode > 0 else ""
        cause = last_words.removeprefix(f"{FashionDNAError.__module__}.{FashionDNAError.__name__}: ")
        raise FashionDNAError(f"Cannot {task}: {cause or f'exit status {child.returncode}'}")
