"""Keeping the embedded servers off a full disk.

Kafka deletes a whole segment whose index it fails to rebuild there, and Milvus Lite goes on after a torn write, so
that its next start loses the rows behind it. Both are safe to kill.
"""

import shutil
from pathlib import Path

MIB = 2**20
# Apart, so that a server does not come and go with its own files.
STOP_BELOW, START_FROM = 128 * MIB, 256 * MIB


def lack_of_space(folder: Path, is_running: bool) -> str | None:
    """Why a server that keeps its data there must not run, if so."""
    free = shutil.disk_usage(folder if folder.exists() else folder.parent).free
    if free >= (STOP_BELOW if is_running else START_FROM):
        return None
    return f"only {free // MIB} MiB are free in {folder}, and it needs {START_FROM // MIB}"
