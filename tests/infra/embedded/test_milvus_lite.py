import psutil
import pytest

from infra.embedded.milvus_lite import recover


@pytest.mark.parametrize(
    ("marker", "left"),
    [(None, ["rows.parquet", "vectors.idx"]), (psutil.boot_time(), ["rows.parquet"]), (1.0, [])],
    ids=["clean stop", "killed", "power cut"],
)
def test_what_is_trusted_after_a_stop(tmp_path, marker, left):
    (data := tmp_path / "data").mkdir()
    for name in ("rows.parquet", "vectors.idx"):
        (data / name).touch()
    if marker:
        (tmp_path / "running").write_text(str(marker))
    recover(data, tmp_path / "running")
    assert sorted(path.name for path in data.glob("*")) == left
