"""Model versions in the object store. A version is written once, and exists from its manifest on."""

import hashlib
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import orjson
from pydantic import BaseModel, StringConstraints, ValidationError

from infra.errors import FashionDNAError
from infra.settings import Settings
from infra.stores.objects import MissingObjectError, Objects, digest
from pipeline.model.cache import build_once
from pipeline.model.folder import Model
from pipeline.model.starter import starter_model
from schemas.records import STARTER, VERSION_PATTERN

MANIFESTS = "models/manifests"
FILES = "models/files"
# A copy of the switch's `live`, for the commands that run with no servers.
LIVE = "models/live"

RelativePath = Annotated[str, StringConstraints(pattern=r"^[\w-][\w.-]*(/[\w-][\w.-]*)*$")]


class Manifest(BaseModel):
    version: str
    created: datetime
    summary: dict[str, Any]
    files: dict[RelativePath, str]  # to its SHA-256 sum, which is also its key


def _sum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _manifest(key: str, stored: bytes) -> Manifest:
    try:
        return Manifest.model_validate_json(stored)
    except ValidationError:
        raise FashionDNAError(f"{key} in the object store is damaged: restore it, or delete it") from None


def list_models(settings: Settings) -> list[Manifest]:
    """The trained versions, oldest first."""
    objects = Objects(settings)
    manifests = [_manifest(key, objects.get(key)) for key, _ in objects.ages(MANIFESTS)]
    return sorted(manifests, key=lambda manifest: manifest.created)


def check_name_is_free(settings: Settings, version: str) -> None:
    if not re.fullmatch(VERSION_PATTERN, version):
        raise FashionDNAError(
            f"{version!r} cannot name a version: use up to 64 letters, digits, '.', '_' or '-'"
        )

    def folded(name: str) -> str:  # Kafka takes . and _ for the same, and some disks ignore case
        return name.lower().replace(".", "_")

    for taken in (STARTER, *(manifest.version for manifest in list_models(settings))):
        if folded(taken) == folded(version):
            raise FashionDNAError(
                f"the version {taken!r} already exists, and never changes: choose another name"
            )


def publish_model(settings: Settings, folder: Path) -> None:
    version, objects = Model.open(folder).version, Objects(settings)
    check_name_is_free(settings, version)
    files = {
        path.relative_to(folder).as_posix(): _sum_of(path) for path in folder.rglob("*") if path.is_file()
    }
    metrics = orjson.loads((folder / "metrics.json").read_bytes()) if "metrics.json" in files else {}
    manifest = Manifest(
        version=version, created=datetime.now(UTC), summary=metrics.get("summary", {}), files=files
    )
    for name, key in files.items():
        objects.put(f"{FILES}/{key}", folder / name)
    if not objects.create(f"{MANIFESTS}/{version}.json", manifest.model_dump_json(indent=2).encode()):
        raise FashionDNAError(f"the version {version!r} was published by another run in the meantime")


def open_model(settings: Settings, version: str) -> Model:
    """A trained version is copied to the cache once, and checked against its sums."""
    if version == STARTER:
        return starter_model(settings.cache)
    objects, manifest_key = Objects(settings), f"{MANIFESTS}/{version}.json"
    try:
        stored = objects.get(manifest_key)
    except MissingObjectError:
        known = ", ".join([STARTER, *(manifest.version for manifest in list_models(settings))])
        raise FashionDNAError(f"there is no model version {version!r}; there are: {known}") from None

    def download(folder: Path) -> None:
        for name, key in _manifest(manifest_key, stored).files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(MissingObjectError):
                objects.download(f"{FILES}/{key}", folder / name)
                if _sum_of(folder / name) == key:
                    continue
            raise FashionDNAError(f"{name} of model {version} is missing or damaged in the object store")

    return Model.open(build_once(settings.cache / "models" / f"trained-{digest(stored)}", download))


def live_version(settings: Settings) -> str:
    try:
        return Objects(settings).get(LIVE).decode() or STARTER
    except MissingObjectError:
        return STARTER


def remember_live_version(settings: Settings, version: str) -> None:
    Objects(settings).put(LIVE, version.encode())
