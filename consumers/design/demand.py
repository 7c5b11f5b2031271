"""Alleles that are sent far more than they are stocked."""

from dataclasses import dataclass

import numpy as np

from consumers.design.arrays import Flags, Floats, Ints
from consumers.design.genome import Genome

PRIOR_SENDS = 5
# A gap counts from this ratio, and from this many standard deviations of the number of sends.
SMALLEST_RATIO, SMALLEST_EXCESS = 1.25, 3


@dataclass(frozen=True)
class Gap:
    gene: int
    allele: int
    send_share: float
    stock_share: float
    ratio: float


def send_to_stock(sends: Floats, stock: Floats) -> tuple[Floats, Flags]:
    """f(A, T, C) for the alleles of one gene, and whether it is above 1 beyond chance.

    A few sends are added to those seen and to those that the stock would explain, so it is 1 with no data
    and finite with no stock.
    """
    due = sends.sum() * stock / stock.sum() if stock.sum() else sends
    ratio = (sends + PRIOR_SENDS) / (due + PRIOR_SENDS)
    return ratio, (ratio >= SMALLEST_RATIO) & (sends - due > SMALLEST_EXCESS * np.sqrt(due + 1))


def find_gaps(genome: Genome, sends: Floats, stock: Floats) -> list[Gap]:
    """The widest first. `sends` and `stock` go by design."""
    gaps = []
    for gene in np.flatnonzero(~genome.carried).tolist():
        sent, held = (_by_allele(genome.chromosomes[:, gene], amounts) for amounts in (sends, stock))
        ratio, clear = send_to_stock(sent, held)
        gaps += [
            Gap(gene, allele, sent[allele] / sent.sum(), held[allele] / held.sum(), ratio[allele])
            for allele in np.flatnonzero(clear).tolist()
        ]
    return sorted(gaps, key=lambda gap: -gap.ratio)


def _by_allele(alleles: Ints, amounts: Floats) -> Floats:
    return np.bincount(alleles + 1, amounts)[1:].astype(float)  # without the designs that lack the gene
