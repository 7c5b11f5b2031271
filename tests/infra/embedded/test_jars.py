import hashlib

import pytest

from infra.embedded import jars
from infra.errors import FashionDNAError


@pytest.fixture
def mirrored(settings, host, tmp_path, monkeypatch):
    (sums := tmp_path / "sums").write_text(
        f"# heading\n{hashlib.sha256(b'jar').hexdigest()}  org/a/a-1.jar\n"
    )
    monkeypatch.setattr(jars, "SUMS", sums)
    return settings.model_copy(update={"cache": tmp_path, "maven_mirror": host.serve("/maven", (404, {}))})


def test_a_jar_is_downloaded_once_and_again_when_damaged(mirrored, host):
    host.serve("/maven/org/a/a-1.jar", b"jar")
    (jar,) = jars.kafka_jars(mirrored)
    assert (jars.kafka_jars(mirrored), host.hits.total()) == ([jar], 1)
    jar.write_bytes(b"ja")
    assert jars.kafka_jars(mirrored)[0].read_bytes() == b"jar"


def test_the_mirrors_password_stays_out_of_the_error(mirrored):
    mirror = mirrored.maven_mirror.replace("://", "://ci:hunter2@")
    with pytest.raises(FashionDNAError, match="404") as failure:
        jars.kafka_jars(mirrored.model_copy(update={"maven_mirror": mirror}))
    assert "hunter2" not in str(failure.value)


def test_a_jar_with_another_sum_is_refused_and_not_kept(mirrored, host, tmp_path):
    host.serve("/maven/org/a/a-1.jar", b"tampered")
    with pytest.raises(FashionDNAError, match="SHA256"):
        jars.kafka_jars(mirrored)
    assert not list(tmp_path.rglob("*.jar"))
