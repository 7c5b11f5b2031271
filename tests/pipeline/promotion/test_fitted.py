import time
from datetime import UTC, datetime

from deltalake import write_deltalake

from infra.stores.lake import as_rows, open_table
from pipeline.promotion.fitted import Fitted, delete_fits, refit_all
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


def test_a_rollback_fits_only_what_has_changed_since_and_a_retired_version_fits_anew(settings):
    fitted, made = Fitted(settings, "axes"), []

    def promote(version, live):
        time.sleep(0.02)  # past the file system's tick
        refit_all(settings, {"axes": lambda _, each: made.append(each) or b"refit"}, version, live)

    fitted.save("starter", b"by hand")
    promote("v2", live="starter")
    promote("starter", live="v2")
    assert made == ["v2"]
    delete_fits(settings, "v2")
    promote("v2", live="starter")
    fitted.save("v2", b"by hand again")
    promote("starter", live="v2")
    assert made == ["v2", "v2", "starter"]
