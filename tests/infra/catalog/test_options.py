import json

from typer.testing import CliRunner

from fashiondna.cli import app


def test_a_field_that_is_mapped_twice_keeps_both_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,Front,Back\n1,/a.jpg,/b.jpg\n")
    mapped = ["--column", "images=Front", "--column", "images=Back"]
    result = CliRunner().invoke(app, ["onboard", str(path), "--dry-run", *mapped])
    assert json.loads(result.stdout)["images"] == ["/a.jpg", "/b.jpg"]
