"""A score's reason, in words for staff."""

from consumers.size.flags import LOWER_AT, RAISE_AT
from schemas.size import SizeScore


def reason(score: SizeScore) -> str:
    side = score.flag or score.leaning
    word, said = side.removeprefix("too_"), getattr(score, f"said_{side}")
    usual = f"{getattr(score, f'usual_{side}'):.0%} is usual {f'for {score.category}' if score.category else 'here'}"
    seen = f"{said:,} of {score.buyers:,} buyers said too {word}" if score.buyers else "No buyers yet"
    start = (
        f", and its photos suggest {getattr(score, f'prior_{side}'):.0%}" if score.prior == "photos" else ""
    )
    certain = min(score.certainty, 0.99)
    verdict = f"{certain:.0%} certain that over {getattr(score, f'bar_{side}'):.0%} will say too {word}"
    if not score.flag:
        return f"No flag. {seen}; {usual}{start}. It is {verdict}, and a flag needs {RAISE_AT:.0%}."
    stays = f" The flag stays until that falls below {LOWER_AT:.0%}." if certain < RAISE_AT else ""
    advice = "up" if side == "too_small" else "down"
    return f"Runs {word}: advise a size {advice}. {seen}; {usual}{start}. It is {verdict}.{stays}"
