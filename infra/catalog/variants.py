"""What the rows of a style say, before they are folded into articles."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from infra.tables import Row, column_key

_ATTRIBUTE_SPELLINGS = {
    "colour": "color colors colours colorway colourway colorname colourname basecolour farbe couleur colore "
    "kleur cor färg farve farge kolor",
    "size": "sizes grösse groesse taille talla taglia maat tamanho storlek størrelse rozmiar koko",
    "category": "categories producttype productcategory kategorie catégorie",
    "brand": "brands brandname vendor manufacturer marke marque marca merk",
    "gender": "sex targetgender geschlecht",
    "material": "materials fabric matière materiale",
    "pattern": "patterns muster motif",
}
_ATTRIBUTE_NAMES = {
    spelling: name
    for name, spellings in _ATTRIBUTE_SPELLINGS.items()
    for spelling in (name, *spellings.split())
}
_MEASUREMENT = re.compile(
    "size|grösse|taille|talla|taglia|length|länge|width|weite|waist|inseam|^(cup|band|leg)$"
)


@lru_cache(maxsize=1024)
def attribute_name(name: str) -> str:
    """Ours where we have one, such as `colour` for `Color`. Otherwise theirs, as in `sleeve_length`."""
    return _ATTRIBUTE_NAMES.get(column_key(name)) or "_".join(re.findall(r"[^\W_]+", name.casefold())) or name


@dataclass(slots=True)
class Variant:
    """One row: usually a size of a colourway."""

    row: Row
    article_id: str = ""
    style_id: str = ""
    title: str = ""
    source: str = ""
    url: str = ""
    price: float | None = None
    updated_at: datetime | None = None
    withdrawn: bool = False
    images: list[str] = field(default_factory=list)
    eans: list[str] = field(default_factory=list)
    attributes: dict[str, list[str]] = field(default_factory=dict)
    look: dict[str, str] = field(default_factory=dict)
    """The options that tell its colourway from the style's others."""
    problem: str | None = None

    def choose(self, option: str, value: str) -> None:
        """Notes an option that a customer picks. Every option but a measurement changes the look."""
        if value:
            name = attribute_name(option)
            self.attributes[name] = [value]
            if not _MEASUREMENT.search(name):
                self.look[name] = value

    def name_look_by(self, attribute: str) -> None:
        if attribute in self.attributes:
            self.look[attribute] = "-".join(self.attributes[attribute])

    def look_values(self) -> list[str]:
        """Colour first, whichever way the shop orders its options tonight."""
        return [self.look[name] for name in sorted(self.look, key=lambda name: (name != "colour", name))]


@dataclass(slots=True)
class Style:
    id: str
    variants: list[Variant]
    parent: Variant | None = None
    """What all colourways share. Its images are the product page's gallery."""
    captions: dict[str, str] = field(default_factory=dict)
    """Of gallery photos, by address."""
