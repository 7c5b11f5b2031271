"""Photo addresses, and reading a local photo within the size limit."""

import re
import stat
from collections.abc import Iterable
from pathlib import Path

from infra.errors import FashionDNAError
from schemas import limits

WEB_HOST = re.compile(r"https?://([^/?#]*)", re.IGNORECASE)


class UnreadablePhotoError(FashionDNAError):
    """The message gives the cause, and leaves naming the photo to the caller."""


def is_local(address: str) -> bool:
    return "://" not in address


def photo_host(addresses: Iterable[str]) -> str:
    """The first web host among an event's photos, or "" where none is on the web."""
    return next((found[1].lower() for address in addresses if (found := WEB_HOST.match(address))), "")


def check_size(size: int) -> None:
    if size > limits.PHOTO_BYTES:
        raise UnreadablePhotoError(f"too large: over the limit of {limits.PHOTO_BYTES // 2**20} MiB")


def read_photo_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe or a device would never end
            raise UnreadablePhotoError("not a file")
        check_size(status.st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise UnreadablePhotoError("file not found") from None
    except (OSError, ValueError) as error:
        raise UnreadablePhotoError(getattr(error, "strerror", None) or str(error)) from None
