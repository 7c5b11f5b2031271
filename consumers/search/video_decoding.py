"""Opening and decoding a clip from a stranger, within stated limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from consumers.search.video_reader import ClipError

CLIP_SECONDS = 30 * 60
FRAME_PIXELS = 4096 * 2304
MOST_FRAMES = 120 * CLIP_SECONDS
FORMATS = "MP4, MOV, WebM, MKV, AVI, MPEG, FLV or MXF"
# FFmpeg also reads playlists and scripts, which name other files and URLs. These formats hold their own frames,
# and with no protocol allowed, nothing but the file in hand could be opened anyway.
_SELF_CONTAINED = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,mxf", "protocol_whitelist": "none"}
_DECODER_LIMIT = {"max_pixels": str(2 * FRAME_PIXELS)}  # with room for a codec's padding
DAMAGED_SHARE = 0.1  # a recorded broadcast loses a packet now and then


@contextmanager
def open_clip(path: Path) -> Iterator[InputContainer]:
    """Raises ClipError, as everything here does."""
    with path.open("rb") as file:
        if not file.peek(1):
            raise ClipError("the file is empty")
        try:
            container = av.open(file, "r", container_options=_SELF_CONTAINED, options=_DECODER_LIMIT)
        except (av.FFmpegError, OSError, ValueError):
            raise ClipError(f"not a clip, or cut short: no readable {FORMATS}") from None
        with container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise ClipError("the file has no video that can be decoded")
            stream = container.streams.video[0]
            codec = stream.codec_context
            codec.options = dict(_DECODER_LIMIT)
            _check_limits(codec.width, codec.height, claimed_seconds(container) or 0, stream.frames)
            yield container


def claimed_seconds(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration and container.duration > 0 else None


def frame_seconds(container: InputContainer) -> float:
    return 1 / float(container.streams.video[0].guessed_rate or 25)


def timed_frames(container: InputContainer) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame, with the seconds since the first."""
    period, first = frame_seconds(container), None
    now = -period
    for number, frame in enumerate(_frames(container)):
        if frame.time is None:
            now += period
        else:
            first = frame.time if first is None else first
            now = max(frame.time - first, now)
        _check_limits(frame.width, frame.height, now, number)  # a header can lie
        yield frame, now
    if now < 0:
        raise ClipError("the clip is damaged: it has no frame that can be decoded")


def _frames(container: InputContainer) -> Iterator[av.VideoFrame]:
    stream, reached = container.streams.video[0], 0.0
    packets = damaged = 0
    try:
        for packet in container.demux():  # of every stream, since the sound may outlast the picture
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream is stream:
                packets += 1
                try:
                    yield from stream.codec_context.decode(packet)
                except av.FFmpegError:
                    damaged += 1
    except (av.FFmpegError, OSError, IndexError) as error:
        raise ClipError(f"the clip is damaged after {reached:.1f} s: {error}") from None
    claimed = claimed_seconds(container) or 0
    if claimed - reached > max(0.1 * claimed, 2 * frame_seconds(container), 0.5):
        raise ClipError(f"the clip is cut short: it ends after {reached:.1f} of {claimed:.1f} s")
    if damaged > DAMAGED_SHARE * packets:
        raise ClipError(f"the clip is damaged: {damaged} of {packets} frames cannot be decoded")


def _check_limits(width: int, height: int, seconds: float, frames: int) -> None:
    if width * height > FRAME_PIXELS:
        raise ClipError(f"the clip has {width} × {height} pixels, over the limit of {FRAME_PIXELS} (4K)")
    if seconds > CLIP_SECONDS or frames > MOST_FRAMES:
        raise ClipError(f"the clip is over the limit of {CLIP_SECONDS // 60} minutes or {MOST_FRAMES} frames")
