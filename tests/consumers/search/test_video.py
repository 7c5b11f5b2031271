import struct
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from benchmarks.clips import drift, write_clip
from consumers.search import video_decoding
from consumers.search.video import time_code
from consumers.search.video_decoding import open_clip
from consumers.search.video_frames import sample_clip
from consumers.search.video_reader import ClipError, ClipReader, Sample
from consumers.search.video_tracks import Sighting, follow

SIZE = (160, 96)


def scene(seed, size=SIZE):
    return Image.fromarray(np.random.default_rng(seed).integers(40, 255, (6, 8, 3), np.uint8)).resize(size)


def samples_of(path):
    with open_clip(path) as container:
        return [each for each in sample_clip(container) if isinstance(each, Sample)]


def spans(samples):
    return [(round(each.start, 1), round(each.end, 1)) for each in samples]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_still_scene_is_sampled_once_and_a_flash_or_black_never(tmp_path, suffix):
    black = Image.new("RGB", SIZE)
    frames = [scene(0)] * 30 + [scene(1)] + [scene(2)] * 9 + [black] * 10 + [scene(3)] * 5
    samples = samples_of(write_clip(tmp_path / f"clip{suffix}", frames))
    assert spans(samples) == [(0, 3), (3, 4), (5, 5.5)]
    assert not any(each.continues for each in samples)


def test_a_moving_scene_is_sampled_every_second_without_its_black_bars(tmp_path):
    samples = samples_of(write_clip(tmp_path / "a.mp4", drift(scene(0, (64, 96)), 3, SIZE, zoom=0.4)))
    assert spans(samples) == [(0, 1), (1, 2), (2, 3)]
    assert [each.continues for each in samples] == [False, True, True]
    assert (samples[0].origin, samples[0].image.size) == ((48, 0), (64, 96))


def test_a_slide_show_of_one_frame_a_photo_loses_none(tmp_path):
    samples = samples_of(write_clip(tmp_path / "a.mp4", map(scene, range(4)), rate=2))
    assert spans(samples) == [(0, 0.5), (0.5, 1), (1, 1.5), (1.5, 2)]


def test_a_phones_upright_clip_is_not_searched_lying_on_its_side(tmp_path):
    stored = Image.new("RGB", SIZE, "blue")
    stored.paste("red", (0, 0, 80, 96))
    data = write_clip(tmp_path / "a.mp4", [stored] * 5).read_bytes()
    level, quarter_turn = (
        struct.pack(">5i", *each) for each in ((65536, 0, 0, 0, 65536), (0, 65536, 0, -65536, 0))
    )
    head, track = data.split(b"tkhd")
    (tmp_path / "a.mp4").write_bytes(head + b"tkhd" + track.replace(level, quarter_turn, 1))
    (sample,) = samples_of(tmp_path / "a.mp4")
    assert sample.image.size == SIZE[::-1]
    assert sample.image.getpixel((48, 10))[0] > 200


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_cannot_make_the_decoder_open_another_file_or_a_url(tmp_path, host, monkeypatch, name):
    other = write_clip(tmp_path / "other.ts", [scene(0)] * 10)
    monkeypatch.chdir(tmp_path)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    served = host.serve("/other.ts", other.read_bytes())
    for text in ("ffconcat version 1.0\nfile other.ts\n", playlist.format(other), playlist.format(served)):
        (tmp_path / name).write_text(text)
        with pytest.raises(ClipError, match="not a clip"):
            samples_of(tmp_path / name)
    assert not host.hits


def test_a_clip_that_is_cut_short_is_not_taken_for_a_whole_one(tmp_path):
    path = write_clip(tmp_path / "a.mp4", map(scene, range(40)), movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ClipError, match="cut short"):
        samples_of(path)


@pytest.mark.parametrize(("limit", "cause"), [("CLIP_SECONDS", "minutes"), ("FRAME_PIXELS", "160 × 96")])
def test_limits_hold_even_where_the_header_states_no_length(tmp_path, monkeypatch, limit, cause):
    path = write_clip(tmp_path / "a.mkv", [scene(0)] * 30, live="1")
    monkeypatch.setattr(video_decoding, limit, 2)
    with pytest.raises(ClipError, match=cause):
        samples_of(path)


def test_a_decoder_that_dies_is_an_error_and_not_the_end_of_the_clip(tmp_path):
    path = write_clip(tmp_path / "a.mp4", (scene(seed, (320, 240)) for seed in range(4)), rate=1)
    with closing(ClipReader(path)) as reader, pytest.raises(ClipError, match="killed the decoder"):
        reader._child.kill()
        list(reader)


def seen(angle, x=0):
    return Sighting("top", 0.9, (x, 0, 10, 10), 0, np.array([np.cos(angle), np.sin(angle)], np.float32), b"")


def tracked(*frames):
    tracks = []
    for start, (continues, *sightings) in enumerate(frames):
        follow(tracks, Sample(None, (0, 0), 1, start, start, start + 1, continues), sightings)
    return [track.times for track in tracks]


def test_a_garment_that_comes_back_after_another_scene_is_one_garment():
    frames = (False, seen(0)), (True, seen(0.1)), (False, seen(2)), (False, seen(0.2, x=50))
    assert tracked(*frames) == [[(0, 2), (3, 4)], [(2, 3)]]


def test_twins_in_one_frame_stay_two_garments():
    assert tracked((False, seen(0), seen(0, x=50)), (True, seen(0), seen(0, x=50))) == [[(0, 2)], [(0, 2)]]


def test_a_turning_wearer_is_followed_but_a_cut_to_another_in_that_place_is_not():
    assert len(tracked((False, seen(0)), (True, seen(0.85)))) == 1
    assert len(tracked((False, seen(0)), (False, seen(0.85)))) == 2


def test_a_time_code_never_shows_sixty_seconds():
    assert [time_code(each) for each in (59.9996, 3723.5)] == ["00:01:00.000", "01:02:03.500"]
