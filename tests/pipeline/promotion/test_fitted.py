from datetime import UTC, datetime

from deltalake import write_deltalake

from infra.stores.lake import as_rows, open_table
from pipeline.promotion.fitted import Fitted, refit_all
from schemas import tables
from schemas.feedback import FeedbackEvent
from schemas.sample import SIMULATED


def sell(settings, article_id, event_id):
    sale = FeedbackEvent(article_id=article_id, event_id=event_id, kind="sale", occurred_at=datetime.now(UTC))
    write_deltalake(open_table(settings, tables.FEEDBACK), as_rows(tables.FEEDBACK, [sale]), mode="append")


def test_the_demos_fit_follows_a_promotion_as_simulated_and_never_blocks_one_after_real_feedback(settings):
    fitted = Fitted(settings, "size")
    sell(settings, "drawn", f"{SIMULATED}1")
    fitted.save("starter", b"demo", simulated=True)
    refit_all(settings, {"size": lambda *_: b"demo again"}, "v2", live="starter")
    assert (fitted.load("v2"), fitted.is_simulated()) == (b"demo again", True)
    sell(settings, "real", "order-1")
    refit_all(settings, {"size": lambda *_: 1 / 0}, "v3", live="v2")
    assert fitted.load("v3") is None
