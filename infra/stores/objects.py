"""The object store, a folder or an S3 prefix: renditions, uploaded originals and model versions."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError, InvalidPathError
from obstore.store import LocalStore, ObjectStore, from_url

from infra.errors import depending_on
from infra.formats import check_format
from infra.settings import Settings
from schemas.records import FORMAT
from schemas.topics import DEAD_LETTER_DAYS

SCHEME = "store://"
UPLOADS = "uploads"
FORMAT_KEY = "format"
# An upload is renewed when it is used again, and outlives any dead letter that names it.
UPLOAD_RENEWAL = timedelta(days=7)
UPLOAD_LIFETIME = UPLOAD_RENEWAL + timedelta(days=DEAD_LETTER_DAYS + 1)


class MissingObjectError(Exception):
    """The store answered, and has no such key."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def renditions_of(article_id: str) -> str:
    """A prefix for each article, so that removing one's photos cannot break another."""
    article = digest(article_id.encode())
    return f"photos/{article[:2]}/{article}"


def rendition_key(article_id: str, original_digest: str) -> str:
    return f"{renditions_of(article_id)}/{original_digest}.jpg"


class Objects:
    """Every method raises UnavailableError while the store is down."""

    def __init__(self, settings: Settings) -> None:
        self.location = settings.store_location
        with self._reachable():
            if not settings.store:
                settings.folder("store")  # or the home would be made open to other users
            self._store: ObjectStore = (
                from_url(self.location, retry_config={"max_retries": 3})
                if "://" in self.location
                else LocalStore(self.location, mkdir=True)
            )

    def check_format(self) -> None:
        """Marks a new store."""
        try:
            check_format(f"the object store at {self.location}", self.get(FORMAT_KEY))
        except MissingObjectError:
            self.put(FORMAT_KEY, str(FORMAT).encode())

    def get(self, key: str) -> bytes:
        with self._existing(key):
            return bytes(self._store.get(key).bytes())

    def size(self, key: str) -> int:
        with self._existing(key):
            return self._store.head(key)["size"]

    def stamp(self, key: str) -> str:
        """Changes whenever the object does."""
        with self._existing(key):
            found = self._store.head(key)
        return f"{found['e_tag']} {found['last_modified']}"

    def age(self, key: str) -> timedelta | None:
        """None where there is no such object, or only the empty file that a power cut can leave."""
        try:
            with self._existing(key):
                found = self._store.head(key)
        except MissingObjectError:
            return None
        return datetime.now(UTC) - found["last_modified"] if found["size"] else None

    def download(self, key: str, path: Path) -> None:
        with self._existing(key), path.open("wb") as file:
            file.writelines(self._store.get(key).stream())

    def put(self, key: str, data: bytes | Path) -> None:
        with self._reachable():
            self._store.put(key, data)

    def create(self, key: str, data: bytes) -> bool:
        """False, with nothing written, where the key is taken."""
        with self._reachable():
            try:
                self._store.put(key, data, mode="create")
            except AlreadyExistsError:
                return False
        return True

    def ages(self, prefix: str) -> Iterator[tuple[str, timedelta]]:
        with self._reachable():
            for page in self._store.list(prefix):
                yield from ((found["path"], datetime.now(UTC) - found["last_modified"]) for found in page)

    def expire_uploads(self) -> None:
        for key, age in self.ages(UPLOADS):
            # Asked again, since an import may have renewed it since the listing.
            if age > UPLOAD_LIFETIME and (self.age(key) or age) > UPLOAD_LIFETIME:
                self.delete(key)

    def delete(self, key: str) -> None:
        with suppress(MissingObjectError), self._existing(key):
            self._store.delete(key)

    def _reachable(self) -> AbstractContextManager[None]:
        return depending_on(f"the object store at {self.location}", BaseError, OSError)

    @contextmanager
    def _existing(self, key: str) -> Iterator[None]:
        with self._reachable():
            try:
                yield
            except (FileNotFoundError, InvalidPathError, ValueError):
                raise MissingObjectError(key) from None


def uploaded_digest(address: str) -> str | None:
    found = re.fullmatch(rf"{SCHEME}{UPLOADS}/([0-9a-f]{{32}})(#.*)?", address, re.DOTALL)
    return found[1] if found else None


def stored_renditions(objects: Objects, article_id: str, addresses: Sequence[str]) -> list[str] | None:
    """Their keys, where every address is an upload that intake has had for this article before."""
    keys = []
    for address in addresses:
        if (
            not (known := uploaded_digest(address))
            or objects.age(key := rendition_key(article_id, known)) is None
        ):
            return None
        keys.append(key)
    return list(dict.fromkeys(keys))
