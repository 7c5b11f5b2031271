import io
import json
import os
import signal
from urllib.parse import quote

import pytest
from PIL import Image

from benchmarks.system import System, eventually
from tests.support import write_catalog

ODD = 'api/ü "1" #?%'


@pytest.fixture(scope="module", autouse=True)
def articles(system, photos, tmp_path_factory):
    events = [
        {
            "article_id": f"api-{number}",
            "images": [str(photo)],
            "source": "api",
            "attributes": {"parity": number % 2},
        }
        for number, photo in enumerate(photos[:9])
    ]
    system.run("onboard", write_catalog(tmp_path_factory.mktemp("api") / "c.jsonl", events), "--wait")


def ids(answer):
    return [hit["article_id"] for hit in answer.raise_for_status().json()["hits"]]


def test_an_upload_is_onboarded_read_and_withdrawn(system, web, photos):
    form = {"article_id": ODD, "details": json.dumps({"title": "Uploaded", "attributes": {"colour": "Red"}})}
    files = [("photos", photo.read_bytes()) for photo in photos[20:22]]
    assert web.post("articles", data=form, files=files).status_code == 202
    path = f"articles/{quote(ODD, safe='')}"
    eventually(lambda: web.get(path).status_code == 200)
    article = web.get(path).json()
    assert article == system.in_topic()[ODD]
    assert (article["title"], len(article["photos"])) == ("Uploaded", 2)
    assert Image.open(io.BytesIO(web.get(article["photos"][0]).content)).format == "JPEG"
    assert web.delete(path).status_code == 202
    eventually(lambda: web.get(path).status_code == 404)


def test_pages_join_up_and_filters_hold(web):
    def similar(**params):
        return ids(web.get("similar/api-0", params={"where": "source=api", **params}))

    assert similar(k=3) + similar(k=50, offset=3) == similar(k=8)
    assert sorted(similar(where=["source=api", "parity=1"])) == ["api-1", "api-3", "api-5", "api-7"]
    page = web.get("articles", params={"where": "source=api", "k": 2, "offset": 7}).json()
    assert (page["total"], [each["article_id"] for each in page["articles"]]) == (9, ["api-7", "api-8"])
    assert web.get("attributes").json()["parity"] == {"0": 5, "1": 4}


def test_a_box_chooses_the_garment(web, photos):
    left, right = Image.open(photos[0]), Image.open(photos[8])
    both, data = Image.new("RGB", (2 * left.width, left.height)), io.BytesIO()
    both.paste(left)
    both.paste(right, (left.width, 0))
    both.save(data, "PNG")
    for x, wanted in ((0, "api-0"), (left.width, "api-8")):
        form = {"box": f"{x},0,{left.width},{left.height}"}
        found = web.post("search?where=source=api&k=1", data=form, files={"photos": data.getvalue()})
        assert ids(found) == [wanted]


def test_a_broken_request_gets_a_4xx_that_names_the_cause(web, photos):
    good = photos[0].read_bytes()
    for path, options, cause in (
        ("search", {"files": {"photos": ("page.jpg", b"<html>")}}, "page.jpg: not a photo"),
        ("search", {"files": {"photos": ("cut.jpg", good[:900])}}, "cut short"),
        ("search", {"files": {"photos": ("none.jpg", b"")}}, "empty"),
        ("search", {"files": {"picture": good}}, "photos: Field required"),
        ("search", {"files": [("photos", good)] * 33}, "32"),
        ("search", {"files": {"photos": good}, "data": {"box": "9000,0,5,5"}}, "outside the photo"),
        ("search", {"files": {"photos": good}, "data": {"box": "left"}}, "X,Y"),
        ("search?where=red", {"files": {"photos": good}}, "NAME=VALUE"),
        ("search?k=0", {"files": {"photos": good}}, "k: "),
        ("articles", {"files": {"photos": good}, "data": {"article_id": "x", "details": "[1]"}}, "details"),
        (
            "articles",
            {"files": {"photos": good}, "data": {"article_id": "x", "details": '{"price": -1}'}},
            "price",
        ),
        (
            "articles",
            {"files": [("photos", good), ("photos", ("b.png", b"?"))], "data": {"article_id": "x"}},
            "b.png",
        ),
    ):
        answer = web.post(path, **options)
        assert answer.is_client_error
        assert cause in answer.json()["detail"]


def test_a_file_whose_name_is_not_utf_8_is_searched(system, photos, tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(photos[0].read_bytes())
    assert system.run("search", path, "--where", "source=api")["hits"][0]["article_id"] == "api-0"


def test_with_no_web_service_a_command_gets_the_same_answer_from_milvus(system, tmp_path):
    elsewhere = System(tmp_path, kafka=system.addresses["kafka"], milvus=system.addresses["milvus"])
    command = ["similar", "api-0", "--where", "source=api", "--where", "parity=0"]
    served, direct = system.run(*command)["hits"], elsewhere.run(*command)["hits"]
    assert len(served) == 4
    assert direct == [hit | {"score": pytest.approx(hit["score"], abs=1e-5)} for hit in served]


def test_a_killed_service_comes_back_with_what_changed_meanwhile(system, web, photos):
    killed = system.pids()["web"]
    os.kill(killed, signal.SIGKILL)
    system.publish({"article_id": "api-late", "images": [str(photos[9])]})
    system.run("withdraw", "api-8", "--wait")
    system.settle()
    assert system.pids()["web"] != killed
    assert [web.get(f"articles/{key}").status_code for key in ("api-0", "api-late", "api-8")] == [
        200,
        200,
        404,
    ]


def test_every_route_is_documented(web, system):
    paths = web.get(f"{system.addresses['web']}/openapi.json").json()["paths"]
    assert {"/api/search", "/api/similar/{article_id}", "/api/articles"} <= set(paths)
    assert [
        path for path, methods in paths.items() if not all("description" in each for each in methods.values())
    ] == []
