"""The held-out sample that a version carries, and the comparison that promotion makes on it."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from infra.settings import Settings
from pipeline.model.folder import Model
from schemas.events import ArticleDetails
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.pack import Record, write_pack
from trainer.data.splits import Split
from trainer.evaluation.embedding import Embedded, embed_with_each
from trainer.evaluation.retrieval import LAST_TO_FIRST, ranks, retrieval_figures, searches

SAMPLE_FOLDER = "held-out"
# What each model must encode, which is what the comparison's time depends on.
SAMPLE_PHOTOS = 400
STREET_PHOTOS_PER_ARTICLE = 2


def write_sample(corpus: Corpus, model_folder: Path) -> None:
    if len(corpus.articles(Split.VALIDATION, Split.TEST)) > 1:
        write_pack(_sample(corpus), model_folder / SAMPLE_FOLDER)


def _sample(corpus: Corpus) -> Iterator[Record]:
    """Whole styles, and first those with a real second photo to search with."""
    articles = corpus.articles(Split.VALIDATION, Split.TEST)
    has_views = np.isin(corpus.style[articles], corpus.style[np.diff(corpus.first_photo) > 1])
    room = SAMPLE_PHOTOS
    for article in articles[np.lexsort((corpus.position[articles], ~has_views))].tolist():
        photos, shop = corpus.photos_of(article), corpus.shop_photos_of(article).tolist()
        street = photos[corpus.is_street[photos]][:STREET_PHOTOS_PER_ARTICLE].tolist()
        shop = shop[:2] + shop[2:][-1:]
        room -= max(len(shop) + len(street), 2)
        if room < 0:
            return
        details = ArticleDetails(**corpus.details(article).details())
        yield Record(SAMPLE_FOLDER, details, [*map(corpus.photo, shop)], [*map(corpus.photo, street)])


def held_out_map(
    candidate: Model, live: Model, settings: Settings, console: Console
) -> tuple[float, float] | None:
    """The retrieval mAP of both, on the candidate's sample or else the live one's. None where neither has one."""
    samples = [model.path / SAMPLE_FOLDER for model in (candidate, live)]
    sample = next((folder for folder in samples if folder.is_dir()), None)
    if sample is None:
        return None
    corpus = Corpus.open(sample)
    with TemporaryDirectory(dir=settings.folder("training")) as scratch:
        both = embed_with_each(
            [candidate, live], corpus, np.arange(len(corpus)), settings, Path(scratch), console
        )
        new, old = map(_mean_average_precision, both)
    return new, old


def _mean_average_precision(embedded: Embedded) -> float:
    found = [ranks(*search[1:]) for search in searches(embedded, 0) if search.task != LAST_TO_FIRST]
    return retrieval_figures(found)["mAP"]
