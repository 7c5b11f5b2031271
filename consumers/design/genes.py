"""One attribute as a gene: its alleles, and the traits by which the model sees them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from consumers.design.arrays import Flags, Floats, Ints

MISSING = -1
NUMBER = re.compile(r"(-?\d{1,15}(?:\.\d+|,\d{1,2})?) ?([^\W\d_]{0,4}|%|\"|g/m[2²])")
# Fewer different numbers are treated as names. Closer numbers than a band's width are one allele.
FEWEST_NUMBERS, BANDS, KNOTS = 6, 9, 5

Values = tuple[str, ...]


@dataclass(frozen=True)
class Gene:
    name: str
    alleles: list[Values]  # several values, such as the fibres of a blend, are one allele
    traits: list[str]
    expression: sparse.csr_array  # [alleles + 1, traits]; the last row, of a MISSING allele, is empty
    tops: Floats | None = None  # of a numeric gene's bands

    def having(self, value: str) -> Flags:
        """[alleles + 1]"""
        if self.tops is not None and (number := _number(value)):
            return np.append(np.arange(len(self.alleles)) == self.tops.searchsorted(number[0]), False)
        return np.array([*(value.casefold() in map(str.casefold, allele) for allele in self.alleles), False])

    def traits_of(self, values: Values) -> Floats:
        if self.tops is not None:
            return np.asarray(self.having(values[0]) @ self.expression)
        return np.isin(self.traits, [value.casefold() for value in values]).astype(float)


def is_numeric(column: Sequence[Values]) -> bool:
    """Numbers with one unit, such as `62 cm`."""
    numbers = [_number(values[0]) if len(values) == 1 else None for values in set(column) if values]
    units = {number[1] for number in numbers if number}
    return all(numbers) and len(units - {""}) <= 1 and len(set(numbers)) >= FEWEST_NUMBERS


def read_gene(name: str, column: Sequence[Values], most_traits: int) -> tuple[Gene, Ints]:
    """The gene, and each row's allele."""
    counts = Counter(values for values in column if values)
    gene, codes = _numeric(name, counts) if is_numeric(column) else _categorical(name, counts, most_traits)
    return gene, np.array([codes.get(values, MISSING) for values in column], np.intp)


def _categorical(name: str, counts: Counter[Values], most_traits: int) -> tuple[Gene, dict[Values, int]]:
    numbers: dict[frozenset[str], int] = {}
    alleles: list[Values] = []
    codes, seen = {}, Counter[str]()
    for values, count in counts.most_common():  # the commonest spelling stands for the others
        codes[values] = numbers.setdefault(frozenset(map(str.casefold, values)), len(numbers))
        if codes[values] == len(alleles):
            alleles.append(values)
        seen.update(dict.fromkeys(map(str.casefold, values), count))
    traits = {value: number for number, (value, _) in enumerate(seen.most_common(most_traits))}
    expression = np.zeros((len(alleles) + 1, len(traits)))
    for parts, number in numbers.items():
        expression[number, [traits[value] for value in parts if value in traits]] = 1
    return Gene(name, alleles, list(traits), sparse.csr_array(expression)), codes


def _numeric(name: str, counts: Counter[Values]) -> tuple[Gene, dict[Values, int]]:
    """Its effect is a broken line through a few knots, so the best value may lie between the extremes."""
    numbers = {values: number[0] for values in counts if (number := _number(values[0]))}
    levels = sorted(set(numbers.values()))
    bands = np.array_split(levels, min(BANDS, len(levels)))
    tops = np.array([band[-1] for band in bands])
    written = {number: values for values, number in numbers.items()}
    places = np.linspace(0, KNOTS - 1, len(bands))
    expression = np.vstack([(1 - np.abs(places[:, None] - np.arange(KNOTS))).clip(0), np.zeros(KNOTS)])
    alleles = [written[band[len(band) // 2]] for band in bands]
    traits = [f"about {alleles[round(at)][0]}" for at in np.linspace(0, len(bands) - 1, KNOTS)]
    codes = dict(zip(numbers, tops.searchsorted(list(numbers.values())).tolist(), strict=True))
    return Gene(name, alleles, traits, sparse.csr_array(expression), tops), codes


def _number(text: str) -> tuple[float, str] | None:
    found = NUMBER.fullmatch(text)
    return (float(found[1].replace(",", ".")), found[2].casefold()) if found else None
