import os
import time

from infra.stores.objects import Objects


def test_only_old_uploads_expire(settings):
    objects = Objects(settings)
    for key, days in {"uploads/old": 40, "uploads/recent": 35, "photos/old": 400}.items():
        objects.put(key, b"photo")
        os.utime(settings.home / "store" / key, (time.time() - days * 86400,) * 2)
    objects.expire_uploads()
    assert sorted(key for key, _ in objects.ages("")) == ["photos/old", "uploads/recent"]


def test_a_home_that_the_store_creates_is_private(settings):
    Objects(settings)
    assert settings.home.stat().st_mode & 0o077 == 0
