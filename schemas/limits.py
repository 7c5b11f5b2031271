"""Stated limits. Input past one of them is refused before any costly work."""

EVENT_BYTES = 256 * 1024
PHOTOS_PER_ARTICLE = 32
PHOTO_BYTES = 50 * 1024 * 1024
PHOTO_PIXELS = 120_000_000
# Only JPEG can be decoded at a reduced size. The others take up to 20 bytes a pixel.
UNSCALED_PHOTO_PIXELS = 52_000_000
# Encoders write about ten. Each is a pass over the whole picture, however few bytes it has.
JPEG_SCANS = 100
ID_LENGTH = 256
TEXT_LENGTH = 2048
URL_LENGTH = 4096
EANS_PER_ARTICLE = 1000
# A Milvus JSON field holds 64 KiB.
ATTRIBUTE_BYTES = 60 * 1024
# How far a publisher's clock may run ahead of the broker's.
CLOCK_SKEW_SECONDS = 5

# Catalogue files.
ROW_CHARACTERS = 4 * 1024 * 1024
ROWS_PER_STYLE = 20_000
XML_DEPTH = 32
PAGE_BYTES = 20 * 1024 * 1024
WORKBOOK_UNPACKED_BYTES = 4 * 1024**3
# Real sheets unpack to about ten times their size.
WORKBOOK_COMPRESSION_RATIO = 100

# The HTTP API.
UPLOAD_BYTES = 256 * 1024 * 1024
REQUEST_BYTES = 8 * 1024 * 1024
HITS = 1000
SKIPPED_HITS = 10_000
CONDITIONS = 200
