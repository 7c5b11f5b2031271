"""A score's reason, in words for staff."""

from consumers.size.flags import LOWER_AT, RAISE_AT
from schemas.size import SizeScore


def reason(score: SizeScore) -> str:
    side = score.leaning
    word = side.removeprefix("too_")
    said, usual, prior, bar = (getattr(score, f"{name}_{side}") for name in ("said", "usual", "prior", "bar"))
    seen = f"{said:,} of {score.buyers:,} buyers said too {word}" if score.buyers else "No buyers yet"
    place = f"for {score.category}" if score.category else "in this shop"
    photos = f", and its photos suggest {prior:.0%}" if score.prior == "photos" else ""
    percent = min(int(100 * score.certainty), 99)  # rounded down, or 89.9 would seem to be enough
    chance = (
        f"The chance that over {bar:.0%} will say too {word} is {f'{percent}%' if percent else 'under 1%'}"
    )
    evidence = f"{seen}; {usual:.0%} is usual {place}{photos}. {chance}"
    if not score.flag:
        return f"No flag. {evidence}, and a flag needs {RAISE_AT:.0%}."
    stays = f", and the flag stays until that is below {LOWER_AT:.0%}" if score.certainty < RAISE_AT else ""
    return f"Runs {word}: advise a size {'up' if side == 'too_small' else 'down'}. {evidence}{stays}."
