"""Text files, line by line."""

from collections.abc import Generator
from pathlib import Path
from typing import TextIO

from infra.errors import FashionDNAError
from schemas import limits

ENCODING_ADVICE = "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"


def open_text(path: Path, encoding: str | None, errors: str = "strict") -> TextIO:
    """Every kind of line end is read as a newline."""
    try:
        return path.open(encoding=encoding or "utf-8", errors=errors)
    except LookupError:
        raise FashionDNAError(f"--encoding {encoding} is not a known text encoding") from None


def read_lines(path: Path, encoding: str | None, errors: str = "strict") -> Generator[str]:
    """A line over `limits.ROW_CHARACTERS` is cut to one more. Raises FashionDNAError on another encoding."""
    number = 0
    with open_text(path, encoding, errors) as file:
        try:
            while line := file.readline(limits.ROW_CHARACTERS + 1):
                number += 1
                yield line if len(line) > limits.ROW_CHARACTERS else line.removeprefix("\ufeff")
                while line and not line.endswith("\n"):
                    line = file.readline(limits.ROW_CHARACTERS)
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start) + 1
            value = error.object[error.start : error.end]
            raise FashionDNAError(
                f"{path}, line {number}: {value!r} is not {error.encoding} text; {ENCODING_ADVICE}"
            ) from None
        except UnicodeError as error:
            raise FashionDNAError(f"{path}: {error}; {ENCODING_ADVICE}") from None
