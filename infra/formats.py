"""Refusing data that a newer release has stored."""

from infra.errors import FashionDNAError
from schemas.records import FORMAT

# On a Delta table and a Milvus collection.
FORMAT_PROPERTY = "fashiondna.format"


def check_format(what: str, found: str | bytes | int | None) -> None:
    if int(found or FORMAT) > FORMAT:
        raise FashionDNAError(
            f"{what} has format {int(found or 0)}, and this release reads up to {FORMAT}: upgrade FashionDNA"
        )
