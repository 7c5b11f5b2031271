"""Leaves out the scans of a progressive JPEG that cannot be seen at a reduced size.

libjpeg decodes every scan whatever the scale, and that is most of its time on catalogue photos.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from PIL.JpegImagePlugin import JpegImageFile

START_OF_SCAN, END_OF_IMAGE = 0xDA, 0xD9
# Coefficients rounded to this step move the pixels of dense texture by about 3 levels of 255.
LARGEST_UNSEEN_STEP = 16
# By reduction: the last coefficient, in zigzag order, that the smaller picture has pixels for.
LAST_VISIBLE = {1: 63, 2: 24, 4: 4, 8: 0}

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


@dataclass(frozen=True, slots=True)
class Scan:
    """A component's coefficients from `first` on. Refines earlier scans unless `known_bit` is 0."""

    start: int
    end: int
    component: int
    first: int
    known_bit: int


def find_scans(jpeg: bytes) -> Iterator[Scan]:
    """Raises EOFError where the file is cut short."""
    marker = _MARKER.search(jpeg)
    while marker and jpeg[marker.end() - 1] != END_OF_IMAGE:
        start = marker.start()
        header_end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        marker = _MARKER.search(jpeg, header_end)
        if marker and jpeg[start + 1] == START_OF_SCAN:
            first, _, bits = jpeg[header_end - 3 : header_end]
            yield Scan(start, marker.start(), jpeg[start + 5], first, bits >> 4)
    if not marker:
        raise EOFError("the end of the JPEG is missing")


def without_unseen_scans(jpeg: bytes, header: JpegImageFile, scans: list[Scan], reduction: int) -> bytes:
    """A JPEG that looks the same when decoded at 1/`reduction` of its size."""
    densest = max(max(across, down) for _, across, down, _ in header.layer)
    unseen: list[Scan] = []
    for component, across, down, table in header.layer:
        # Subsampled colour has been reduced already.
        own_reduction = 1 << max(0, (reduction * min(across, down) // densest).bit_length() - 1)
        steps = header.quantization.get(table, [255] * 64)
        step = max(steps[1], steps[8], steps[9])
        for scan in reversed([scan for scan in scans if scan.component == component and scan.first]):
            too_fine = scan.first > LAST_VISIBLE[own_reduction]
            too_faint = scan.known_bit and step << scan.known_bit <= LARGEST_UNSEEN_STEP
            # A refining scan cannot be read without all that came before it.
            if too_fine or too_faint:
                unseen.append(scan)
            elif scan.known_bit:
                break
    if not unseen:
        return jpeg
    parts, position = [], 0
    for scan in sorted(unseen, key=lambda scan: scan.start):
        parts.append(jpeg[position : scan.start])
        position = scan.end
    parts.append(jpeg[position : scans[-1].end])
    return b"".join([*parts, _ending(header, {scan.component for scan in unseen})])


def _ending(header: JpegImageFile, components: set[int]) -> bytes:
    """Empty scans that declare the coefficients complete, or libjpeg would blur to hide their absence."""
    no_restarts = b"\xff\xdd\x00\x04\x00\x00"
    # One code, 00, which with 14 more zeros says "nothing in the next 16,384 blocks".
    huffman_table = b"\xff\xc4\x00\x14\x10" + bytes([0, 1, *[0] * 14]) + b"\xe0"
    nothing = b"\x00\x00" * ((header.width // 8 + 1) * (header.height // 8 + 1) // 16384 + 1)
    scans = (b"\xff\xda\x00\x08\x01" + bytes([each, 0, 1, 63, 0]) + nothing for each in sorted(components))
    return b"".join([no_restarts, huffman_table, *scans, b"\xff\xd9"])
