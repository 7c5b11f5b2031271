"""Photo addresses as catalogues write them, made absolute."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

PHOTO_SUFFIXES = (
    "avif",
    "bmp",
    "gif",
    "heic",
    "heif",
    "jfif",
    "jpe",
    "jpeg",
    "jpg",
    "png",
    "tif",
    "tiff",
    "webp",
)

_URL = re.compile(r"[a-z][a-z0-9+.-]*://|data:", re.IGNORECASE)
_LOCAL_FILE_URL = re.compile(r"file://(localhost)?(?=/)", re.IGNORECASE)
# A comma or a space may be part of an address, so it separates only after a file's name or before a URL.
_BETWEEN_ADDRESSES = re.compile(
    rf"[|\n]|(\.(?:{'|'.join(PHOTO_SUFFIXES)})) ?[,;]|[,;\s](?=(?:https?|store)://)", re.IGNORECASE
)


def split_addresses(cell: str) -> list[str]:
    lines = _BETWEEN_ADDRESSES.sub(lambda match: f"{match[1] or ''}\n", cell).split("\n")
    return [address for line in lines if (address := line.strip().strip(",;"))]


class PhotoBase:
    """The folder or URL that relative addresses start from."""

    def __init__(self, base: str | Path) -> None:
        self._is_url = bool(_URL.match(str(base)))
        self._base = str(base if self._is_url else Path(base).expanduser().resolve()).rstrip("/") + "/"

    def resolve(self, address: str) -> str:
        if prefix := _LOCAL_FILE_URL.match(address):
            return unquote(address[prefix.end() :])
        if _URL.match(address):
            return address
        if address.startswith("//"):
            return f"https:{address}"
        path = address.replace("\\", "/")
        if not self._is_url:
            return os.path.normpath(path if path.startswith("/") else self._base + path)
        if self._base.startswith("store:"):
            return self._base + path.lstrip("/")
        return urljoin(self._base, quote(path, safe="/%?&=,+@", errors="replace"))
