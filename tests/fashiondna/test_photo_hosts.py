import json
import re
import time

import httpx

from benchmarks.system import eventually
from tests.support import PhotoHost, embedded, letter, letters, times_embedded, write_catalog


def oldest_waiting(system):
    port = json.loads((system.home / "run" / "state.json").read_text())["children"]["intake"]["port"]
    served = httpx.get(f"http://127.0.0.1:{port}/metrics", verify=False, trust_env=False).text
    return float(re.search(r'oldest_waiting_timestamp_seconds\{stage="intake"\} (.+)', served)[1])


def test_a_changed_photo_at_the_same_url_is_embedded_again(system, host, photos):
    event = {"article_id": "same-url", "images": [host.serve("/a.jpg", photos[0].read_bytes())]}
    system.publish(event)
    first = embedded(system, "same-url")
    host.serve("/a.jpg", photos[20].read_bytes())
    system.publish(event)
    system.settle()
    assert embedded(system, "same-url")["embedding"] != first["embedding"]


def test_a_throttled_photo_is_asked_for_again_no_sooner_than_the_host_said(system, host, photos):
    asked = []

    def throttle(_):
        asked.append(time.monotonic())
        return (429, {"Retry-After": 2}) if len(asked) == 1 else photos[1].read_bytes()

    system.publish({"article_id": "throttled", "images": [host.serve("/a.jpg", throttle)]})
    embedded(system, "throttled")
    assert asked[1] - asked[0] >= 2
    assert not [message for message in system.log("dead-letters") if b"throttled" in (message.value() or b"")]


def test_a_hanging_host_holds_up_no_other_and_gets_few_requests(system, host, photos):
    stuck = [
        {"article_id": f"stuck-{n}", "images": [host.serve(f"/{n}.jpg", host.held(photos[2].read_bytes()))]}
        for n in range(100)
    ]
    began = time.time()
    system.publish(*stuck)
    eventually(lambda: host.hits.total() >= 24)
    assert host.hits.total() == 24
    other = PhotoHost()
    system.publish({"article_id": "unstuck", "images": [other.serve("/a.jpg", photos[3].read_bytes())]})
    embedded(system, "unstuck")
    other.close()
    assert not [name for name in system.in_topic() if name.startswith("stuck-")]
    assert began - 1 < oldest_waiting(system) < time.time()
    host.release.set()
    eventually(lambda: {event["article_id"] for event in stuck} <= system.in_topic().keys())


def test_an_outage_shows_as_dead_letters_that_clear_by_themselves(system, photos, tmp_path):
    down = PhotoHost()
    url = down.serve("/a.jpg", b"")
    down.close()
    names = ["outage-waits", "outage-updated", "outage-withdrawn"]
    catalog = write_catalog(tmp_path / "c.jsonl", [{"article_id": name, "images": [url]} for name in names])
    assert [each["retrying"] for each in system.run("onboard", catalog, "--wait")["dead_letters"]] == [
        True
    ] * 3
    system.publish({"article_id": "outage-updated", "images": [str(photos[4])], "title": "newer"})
    system.publish({"article_id": "outage-withdrawn", "withdrawn": True})
    embedded(system, "outage-updated")
    back = PhotoHost(down.port)
    back.serve("/a.jpg", photos[5].read_bytes())
    eventually(lambda: not any(letters(system, name) for name in names))
    system.settle()
    back.close()
    assert [times_embedded(system)[name] for name in names] == [1, 1, 0]
    assert system.in_topic()["outage-updated"]["title"] == "newer"


def test_replay_takes_mended_events_and_never_undoes_newer_ones(system, host, photos):
    url = host.serve("/a.jpg", (404, {}))
    names = ["mended", "mended-but-withdrawn", "still-invalid"]
    system.publish(*({"article_id": name, "images": [url]} for name in names[:2]), {"article_id": names[2]})
    assert all(letter(system, name) for name in names)
    system.run("withdraw", names[1], "--wait")
    host.serve("/a.jpg", photos[6].read_bytes())
    outcome = {each["article_id"]: each["replayed"] for each in system.run("dead-letters", "replay", *names)}
    assert [outcome[name] for name in names] == [True, False, False]
    system.settle()
    assert [times_embedded(system)[name] for name in names] == [1, 0, 0]
    assert [len(letters(system, name)) for name in names] == [0, 0, 1]


def test_replay_reads_a_catalogues_mended_files_but_no_path_that_a_publisher_made_up(
    system, photos, tmp_path
):
    (tmp_path / "corrupt.jpg").write_bytes(b"not a photo")
    (tmp_path / "secret.jpg").write_bytes(photos[7].read_bytes())
    events = [{"article_id": name, "images": [f"{name}.jpg"]} for name in ("corrupt", "missing")]
    report = system.run("onboard", write_catalog(tmp_path / "c.jsonl", events), "--wait")
    assert all(f"{tmp_path}/{each['article_id']}.jpg" in each["reason"] for each in report["dead_letters"])
    assert len(report["dead_letters"]) == 2
    for address in (f"store://uploads/0#{tmp_path}/secret.jpg", f"{tmp_path}/secret.jpg"):
        system.publish({"article_id": "forged", "images": [address]})
    eventually(lambda: len(letters(system, "forged")) == 2)
    for name in ("corrupt", "missing"):
        (tmp_path / f"{name}.jpg").write_bytes(photos[8].read_bytes())
    system.run("dead-letters", "replay", "corrupt", "missing", "forged")
    system.settle()
    assert {"corrupt", "missing", "forged"} & system.in_topic().keys() == {"corrupt", "missing"}
    assert len(letters(system, "forged")) == 2
