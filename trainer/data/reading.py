"""Catalogue files and onboarded articles, as records with renditions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from infra.catalog import CatalogOptions, read_catalog
from infra.errors import FashionDNAError
from infra.photo_files import UnreadablePhotoError
from infra.settings import Settings
from infra.stores.objects import MissingObjectError, Objects
from pipeline.current import OnFailure, current_events
from pipeline.engines.hardware import usable_cores
from pipeline.originals import Originals
from pipeline.photos.decode import PhotoError, make_rendition
from schemas.events import ArticleDetails, OnboardingEvent
from schemas.records import Article
from trainer.console import Console
from trainer.data.decisions import KINDS, with_decisions
from trainer.data.pack import Record, write_pack
from trainer.data.street import read_pairs, street_rendition
from trainer.data.threads import map_ahead

SKIPPED_FILE = "skipped.txt"
SKIPS_SHOWN = 10
STORE_THREADS = 16


@dataclass(frozen=True)
class Inputs:
    """With no catalogues, the onboarded articles."""

    catalogs: Sequence[Path] = ()
    options: CatalogOptions = field(default_factory=CatalogOptions)
    pairs: Path | None = None
    boxes: Path | None = None

    def signature(self) -> list[str]:
        """Changes when a file does."""
        paths = [path for path in (*self.catalogs, self.pairs, self.boxes) if path]
        try:
            files = [f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in paths]
        except OSError as error:
            raise FashionDNAError(f"cannot read {error.filename}: {error.strerror}") from None
        return [*files, repr(self.options)]


def snapshot(inputs: Inputs, settings: Settings, console: Console, folder: Path) -> None:
    """Writes a pack of everything readable."""
    skipped = 0

    def skip(article_id: str | None, reason: str) -> None:
        nonlocal skipped
        skipped += 1
        if skipped <= SKIPS_SHOWN:
            console.say(f"skipped {article_id or 'a row'}: {reason}")

    def count() -> int:
        if not inputs.catalogs:
            raise FashionDNAError("the onboarded articles are read only once")
        return sum(1 for path in inputs.catalogs for _ in read_catalog(path, inputs.options))

    def counted(records: Iterable[Record]) -> Iterator[Record]:
        with console.progress("reading articles", count) as update:
            for done, record in enumerate(records, 1):
                update(done)
                yield record

    with closing(Originals(settings)) as originals:
        records = _from_files(inputs, originals, skip) if inputs.catalogs else _onboarded(settings, skip)
        if inputs.pairs:
            records = _with_street_photos(records, inputs.pairs, inputs.boxes, originals, skip)
        write_pack(counted(records), folder)
    if skipped > SKIPS_SHOWN:
        console.say(f"skipped {skipped - SKIPS_SHOWN:,} more")
    (folder / SKIPPED_FILE).write_text(str(skipped))


def skipped_count(folder: Path) -> int:
    """How many records and street photos a snapshot could not take."""
    return int((folder / SKIPPED_FILE).read_text())


def _from_files(inputs: Inputs, originals: Originals, skip: OnFailure) -> Iterator[Record]:
    paths = list(dict.fromkeys(path.resolve() for path in inputs.catalogs))
    for path, name in zip(paths, _short_names(paths), strict=True):
        events = current_events(read_catalog(path, inputs.options), skip)
        read = originals.read_each(events, lambda event: event.images)
        yield from _records(name, map_ahead(_renditions, read, usable_cores()), skip)


def _short_names(paths: list[Path]) -> list[str]:
    """`spring/catalog.jsonl` is "spring". A folder above is added where two names would be equal."""
    places = [path.parent if path.stem in ("catalog", "catalogue") else path for path in paths]
    for depth in range(1, max(len(place.parts) for place in places) + 1):
        names = ["/".join(place.parts[-depth:]) for place in places]
        if len(set(names)) == len(names):
            return names
    return [str(path) for path in paths]


def _renditions(
    read: tuple[OnboardingEvent, list[bytes] | UnreadablePhotoError],
) -> tuple[ArticleDetails, list[bytes] | Exception]:
    event, photos = read
    try:
        return event, photos if isinstance(photos, Exception) else [make_rendition(each) for each in photos]
    except PhotoError as error:
        return event, error


def _onboarded(settings: Settings, skip: OnFailure) -> Iterator[Record]:
    from infra.kafka.articles import onboarded_articles
    from infra.kafka.cluster import Kafka
    from infra.kafka.decisions import decided

    kafka, objects = Kafka(settings), Objects(settings)

    def fetch(article: Article) -> tuple[ArticleDetails, list[bytes] | Exception]:
        try:
            return article, [objects.get(key) for key in article.photos]
        except MissingObjectError as error:
            return article, PhotoError(f"the object store has no {error}")

    with kafka.reachable():
        articles = onboarded_articles(kafka)
        decisions = [each for kind in KINDS for each in decided(kafka, kind).values()]
    return with_decisions(_records("onboarded", map_ahead(fetch, articles, STORE_THREADS), skip), decisions)


def _records(
    catalog: str, read: Iterable[tuple[ArticleDetails, list[bytes] | Exception]], skip: OnFailure
) -> Iterator[Record]:
    for details, photos in read:
        if isinstance(photos, Exception):
            skip(details.article_id, str(photos))
        else:
            yield Record(catalog, details, photos, [])


def _with_street_photos(
    records: Iterable[Record], table: Path, coco: Path | None, originals: Originals, skip: OnFailure
) -> Iterator[Record]:
    pairs = read_pairs(table, coco)
    for record in records:
        photos = []
        for address, box in pairs.pop(record.details.article_id, ()):
            try:
                photos.append(street_rendition(originals.read([address])[0], box))
            except (UnreadablePhotoError, PhotoError) as error:
                skip(f"a street photo of {record.details.article_id}", str(error))
        yield replace(record, street_photos=photos)
    for article_id in pairs:
        skip(f"the street photos of {article_id}", "no catalogue has that article")
