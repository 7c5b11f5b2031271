"""A drawn shop with invented brands, for the demo and the tests. No photo in it is real."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from random import Random

from producers.sample_shop.drawing import PATTERNS, Design, draw_view
from producers.sample_shop.garments import GARMENTS
from schemas.events import OnboardingEvent
from schemas.sample import SAMPLE_SOURCE

COLOURWAYS = 3
BRANDS = ("Oskelle", "Tarnwick", "Vellumo", "Nuvrana", "Quillmere")
RANGES = ("Harbour", "Meadow", "Atelier", "Weekend", "Dune", "Orchard", "Studio", "Coast", "Alpine", "Linden")
COLOURS = {
    "Black": (48, 48, 53),
    "Navy": (42, 60, 108),
    "Blue": (104, 156, 212),
    "Green": (52, 122, 88),
    "Olive": (124, 128, 72),
    "Yellow": (234, 186, 62),
    "Orange": (220, 116, 58),
    "Red": (192, 48, 56),
    "Pink": (238, 168, 184),
    "Purple": (120, 78, 148),
    "Beige": (222, 202, 170),
    "Grey": (146, 150, 156),
}


def draw_shop(folder: Path, articles: int = 48, seed: int = 0) -> Path:
    """Draws a front and a back view of each article, and returns the shop's catalog.jsonl.

    A smaller shop is the start of a larger one with the same seed.
    """
    (folder / "images").mkdir(parents=True, exist_ok=True)
    catalog = folder / "catalog.jsonl"
    with catalog.open("wb") as file:
        for event in islice(_draw_articles(folder, Random(seed)), articles):
            file.write(event.to_json() + b"\n")
    return catalog


def _draw_articles(folder: Path, chance: Random) -> Iterator[OnboardingEvent]:
    for number in count():
        garment = GARMENTS[number % len(GARMENTS)]
        design = Design(
            garment,
            pattern=PATTERNS[number % len(PATTERNS)],
            repeat=chance.randint(24, 44),
            width=chance.uniform(0.94, 1.08),
            length=chance.uniform(0.92, 1.02),
        )
        style_id, brand = f"S{number + 1:03}", chance.choice(BRANDS)
        title = f"{chance.choice(RANGES)} {design.pattern} {garment.name}".replace(" Solid", "")
        price = garment.price + 5 * chance.randrange(5) + 0.95
        for colour in chance.sample(list(COLOURS), COLOURWAYS):
            article_id = f"{style_id}-{colour}"
            images = [f"images/{article_id}-{view}.jpg" for view in ("front", "back")]
            for image, front in zip(images, (True, False), strict=True):
                draw_view(design, COLOURS[colour], front, chance).save(folder / image, quality=90)
            yield OnboardingEvent(
                article_id=article_id,
                style_id=style_id,
                title=title,
                source=SAMPLE_SOURCE,
                price=price,
                images=images,
                attributes={
                    "category": [garment.category],
                    "colour": [colour],
                    "pattern": [design.pattern],
                    "brand": [brand],
                },
            )
