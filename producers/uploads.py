"""Putting a catalogue's local photos where intake can read them, wherever intake runs."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from infra.diskmap import DiskMap
from infra.photo_files import UnreadablePhotoError, is_local, read_photo_file
from infra.settings import Settings
from infra.stores.objects import (
    SCHEME,
    UPLOAD_RENEWAL,
    UPLOADS,
    Objects,
    digest,
    stored_renditions,
    uploaded_digest,
)
from schemas.events import OnboardingEvent


def upload_photo(objects: Objects, data: bytes) -> str:
    """Its address for an event."""
    key = f"{UPLOADS}/{digest(data)}"
    age = objects.age(key)
    if age is None or age > UPLOAD_RENEWAL:
        objects.put(key, data)
    return f"{SCHEME}{key}"


class Uploads:
    """An upload's address is `store://uploads/<hash>#<the file's path>`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The paths that catalogues have named.
        self._named = DiskMap(settings.folder("onboard") / "photos.db")

    def upload(self, event: OnboardingEvent) -> OnboardingEvent:
        """For an event from the user's own catalogue. Raises UnreadablePhotoError."""
        if event.withdrawn:
            return event
        self._named.update((address, "") for address in event.images if is_local(address))
        return self._with(event, lambda address: address if is_local(address) else None)

    def refresh(self, event: OnboardingEvent) -> OnboardingEvent:
        """For an event that anyone may have published: only paths that a catalogue here has named are read."""

        def named_path(address: str) -> str | None:
            path = address.partition("#")[2] if address.startswith(SCHEME) else address
            return path if path in self._named and (path == address or Path(path).exists()) else None

        return self._with(event, named_path)

    def are_rendered(self, event: OnboardingEvent) -> bool:
        is_uploaded = all(map(uploaded_digest, event.images))  # or the store need not be opened
        return is_uploaded and bool(stored_renditions(self._objects, event.article_id, event.images))

    @cached_property
    def _objects(self) -> Objects:
        return Objects(self._settings)

    def _with(self, event: OnboardingEvent, path_of: Callable[[str], str | None]) -> OnboardingEvent:
        images = [self._put(path) if (path := path_of(address)) else address for address in event.images]
        return event.model_copy(update={"images": images})

    def _put(self, path: str) -> str:
        try:
            data = read_photo_file(Path(path))
        except UnreadablePhotoError as error:
            raise UnreadablePhotoError(f"photo {path}: {error}") from None
        return f"{upload_photo(self._objects, data)}#{path}"
