import json

import pytest

from infra.catalog import BadRow
from infra.errors import FashionDNAError
from schemas import limits

EVENTS = [{"article_id": "A", "images": ["a.jpg"], "title": "é ] }"}, {"article_id": "B", "withdrawn": True}]
LINES = "\n".join(json.dumps(event, ensure_ascii=False) for event in EVENTS)


@pytest.mark.parametrize(
    "name, content",
    [
        ("c.JSONL", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("c.jsonl", LINES.replace("\n", "\r")),
        ("c.txt", LINES),
        ("c.json", json.dumps(EVENTS)),
        ("c.json", "\ufeff" + json.dumps(EVENTS, indent=2)),
        ("c.jsonl", "\n".join(json.dumps(event, indent=2) for event in EVENTS)),
    ],
)
def test_json_reads_alike_however_it_was_saved(read, name, content):
    assert read(name, content) == read("clean.jsonl", LINES)
    assert read(name, content)["A"].title == "é ] }"


def test_a_bad_line_spoils_no_other(read):
    lines = [b'{"article_id": "C"}', b"{broken", b'{"article_id": "caf\xe9"}', b"[" * 5000, LINES.encode()]
    result = read("c.jsonl", b"\n".join(lines))
    assert list(result) == ["A", "B"]
    assert [bad.line for bad in result.bad] == [1, 2, 3, 4]
    assert (result.bad[0].article_id, result.bad[0].original) == ("C", '{"article_id": "C"}')
    assert "--encoding" in result.bad[2].reason


def test_the_line_after_an_enormous_one_is_read(read):
    result = read("c.jsonl", "x" * (limits.ROW_CHARACTERS * 2 + 5) + "\n" + LINES + "\n7")
    assert list(result) == ["A", "B"]
    assert [(bad.line, "over the limit" in bad.reason) for bad in result.bad] == [(1, True), (4, False)]


def test_an_array_longer_than_its_buffer_keeps_every_item_and_line(read, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100)
    items = [json.dumps({"article_id": number, "images": ["a.jpg"]}) for number in range(500)]
    result = read("c.json", "[\n" + ",\n".join([*items, "7"]) + "\n]")
    assert len(result) == 500
    assert result.bad == [BadRow(502, "the event is not a JSON object", None, "7")]


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "holds no articles"),
        ("[]", "holds no articles"),
        (json.dumps(EVENTS)[:-1], "cut short"),
        ('[{"a": 1},\n{"a" 2}]', "line 2: invalid JSON"),
        ('[{"a":' + "[" * 100_000, "nested too deeply"),
        (LINES.encode("utf-16"), "--encoding"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, cause):
    with pytest.raises(FashionDNAError, match=cause):
        read("c.json", content)


@pytest.mark.parametrize(
    "address, images, expected",
    [
        ("p/é 1.jpg", None, "{folder}/p/é 1.jpg"),
        (".\\p\\a.jpg", None, "{folder}/p/a.jpg"),
        ("a.jpg", "/photos", "/photos/a.jpg"),
        ("/p/a.jpg", "/photos", "/p/a.jpg"),
        ("file:///p/a%20b.jpg", None, "/p/a b.jpg"),
        ("é #1.jpg", "https://cdn.example/p", "https://cdn.example/p/%C3%A9%20%231.jpg"),
        ("a.jpg", "store://incoming", "store://incoming/a.jpg"),
        ("//cdn.example/a.jpg", None, "https://cdn.example/a.jpg"),
        ("store://a.jpg", "/photos", "store://a.jpg"),
    ],
)
def test_photo_addresses_become_absolute(read, tmp_path, address, images, expected):
    result = read("c.jsonl", json.dumps({"article_id": "A", "images": [address]}), images=images)
    assert result["A"].images == [expected.format(folder=tmp_path)]


def test_the_source_option_fills_only_gaps(read):
    result = read("c.jsonl", LINES.replace('"withdrawn"', '"source": "own", "withdrawn"'), source="given")
    assert [event.source for event in result.values()] == ["given", "own"]


def test_a_folder_gives_an_article_a_photo(read_path, tmp_path):
    for name in (
        "007.JPG",
        "x/e\u0301 1.webp",
        "x/007.png",
        "._007.JPG",
        ".cache/b.jpg",
        "a.txt",
        "index.html",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "x/loop").symlink_to(tmp_path)
    result = read_path(tmp_path)
    assert list(result) == ["007", "é 1"]
    assert result["007"].images == [str(tmp_path / "007.JPG")]
    [clash] = result.bad
    assert "x/007.png has the same name as" in clash.reason
    assert list(read_path(tmp_path / "007.JPG")) == ["007"]


@pytest.mark.parametrize("name, cause", [(".", "holds no photos"), ("absent.csv", "No such file")])
def test_nothing_to_read_is_an_error(read_path, tmp_path, name, cause):
    with pytest.raises(FashionDNAError, match=cause):
        read_path(tmp_path / name)
