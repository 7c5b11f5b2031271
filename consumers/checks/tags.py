"""Holding attributes against the photos: which claims are doubtful, and which are missing."""

from collections.abc import Iterator, Sequence

import numpy as np

from consumers.checks.discriminant import WRONG_SHARE, Floats
from consumers.checks.labelled import BRAND_KEY, Claim, Labelled, key_of, same_value
from consumers.checks.looks import Attribute, Looks
from infra.attributes import CATEGORY
from schemas.checks import Suggestion, TagFinding

DOUBTFUL_FROM = 0.25
# An attribute is missing where most articles like this have it, or where some do and its value is plain to see.
USUAL, OCCASIONAL, PLAIN = 0.5, 0.1, 0.5
# For an attribute that the catalogue does not use, only a trained model's confident tag counts.
CONFIDENT_TAG = 0.8
SUGGESTIONS, LEAST_SUGGESTED = 3, 0.05

_CATEGORY_KEYS = {key_of(name) for name in CATEGORY}


def judge(
    articles: Sequence[Labelled], looks: Looks | None, everything: bool = False
) -> list[dict[str, TagFinding]]:
    """For each article, its findings by the attribute's key. `everything` adds the claims that look right."""
    findings = [dict(_from_model(article, looks)) for article in articles]
    if not looks or not articles:
        return findings
    vectors, folds = np.stack([each.vector for each in articles]), np.array([each.fold for each in articles])
    for key, attribute in looks.summary.attributes.items():
        chances, shares = looks.values[key].chances(vectors, folds), looks.values[key].shares
        presence = looks.presence[key].chances(vectors, folds)[:, 1].tolist()
        for article, found, its_chances, usual in zip(articles, findings, chances, presence, strict=True):
            if (claim := article.claims.get(key)) is None:
                is_expected = usual >= USUAL or (usual >= OCCASIONAL and its_chances.max() >= PLAIN)
                if is_expected and article.source not in attribute.foreign_to:
                    found[key] = _missing(attribute.name, _suggestions(attribute, its_chances))
                continue
            score = doubt(claim, attribute, its_chances, shares[article.fold])
            if score >= DOUBTFUL_FROM or everything:
                found[key] = TagFinding(
                    name=claim.name,
                    problem="doubtful" if score >= DOUBTFUL_FROM else None,
                    claimed=list(claim.values),
                    suggestions=_suggestions(attribute, its_chances),
                    score=round(score, 5),
                )
    return findings


def doubt(claim: Claim, attribute: Attribute, chances: Floats, shares: Floats) -> float:
    """The chance that the claim is wrong, if a wrong one is any of the catalogue's values, drawn at random.

    By Bayes' rule, from how much likelier the photos make the claim than it is in the catalogue at large. So a
    small brand is not doubted for being small, and nothing is where photos tell nothing.
    """
    if claim.settled:
        return 0.0
    numbers = [attribute.numbers.get(same_value(value), -1) for value in claim.values]
    if not all(number >= 0 and shares[number] for number in numbers):
        return WRONG_SHARE  # too rare to know its look
    support = sum(map(chances.item, numbers)) / sum(map(shares.item, numbers))
    return float(WRONG_SHARE / (WRONG_SHARE + (1 - WRONG_SHARE) * support))


def apart(found: dict[str, TagFinding]) -> tuple[TagFinding | None, list[TagFinding]]:
    """The finding on the claimed brand, and the others. A brand that is missing is a missing tag."""
    brand = found.get(BRAND_KEY)
    brand = None if brand and brand.problem == "missing" else brand
    return brand, [each for each in found.values() if each is not brand]


def _suggestions(attribute: Attribute, chances: Floats) -> list[Suggestion]:
    likely = np.flatnonzero(chances >= LEAST_SUGGESTED).tolist()
    return [
        Suggestion(value=attribute.values[number], confidence=round(chances.item(number), 3))
        for number in sorted(likely, key=chances.item, reverse=True)[:SUGGESTIONS]
    ]


def _missing(name: str, suggestions: list[Suggestion]) -> TagFinding:
    score = suggestions[0].confidence if suggestions else 0
    return TagFinding(name=name, problem="missing", claimed=[], suggestions=suggestions, score=score)


def _from_model(article: Labelled, looks: Looks | None) -> Iterator[tuple[str, TagFinding]]:
    """A model may word values otherwise than the shop, so its tags fill gaps and never contradict a claim."""
    # Nor is a shop that names no brands offered those of the shops that the model has seen.
    taken = {BRAND_KEY, *article.claims, *(looks.summary.attributes if looks else ())}
    if taken & _CATEGORY_KEYS:
        taken |= _CATEGORY_KEYS
    for tag in article.tags:
        if tag.confidence >= CONFIDENT_TAG and (key := key_of(tag.name)) not in taken:
            taken.add(key)
            others = [each for each in article.tags if each.name == tag.name][:SUGGESTIONS]
            yield (
                key,
                _missing(tag.name, [Suggestion(value=o.value, confidence=o.confidence) for o in others]),
            )
