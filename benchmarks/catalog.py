"""Time and memory from a catalogue file to events: `python -m benchmarks.catalog [ROWS...]`.

Each file is made up here, with five sizes a colourway and its rows shuffled, and read in a fresh process.
"""

import csv
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import orjson

from infra.catalog import BadRow, read_catalog

Record = dict[str, str]
Result = TypeVar("Result")

COLOURS = ("Black", "Navy", "Olive", "Sand")
SIZES = ("XS", "S", "M", "L", "XL")
DESCRIPTION = '<p>A relaxed cut in washed cotton, with a "stand" collar.</p>\n' * 5
# A prime, so that stepping by it visits every row once.
STRIDE = 7919
EXCEL_ROWS = 100_000


def variants(rows: int) -> Iterator[Record]:
    for position in range(rows):
        number = position * STRIDE % rows
        style, colour, size = f"S{number // 20:07}", COLOURS[number // 5 % 4], SIZES[number % 5]
        yield {
            "sku": f"{style}-{colour}-{size}",
            "style_id": style,
            "title": f"Shirt {style}",
            "colour": colour,
            "size": size,
            "ean": f"{number:013}",
            "price": "49.95",
            "image": f"https://shop.example/photos/{style}-{colour}.jpg",
            "brand": "Oskelle",
            "category": "Shirts",
        }


def as_shopify(variant: Record) -> Record:
    product = {
        "Title": variant["title"],
        "Body (HTML)": DESCRIPTION,
        "Vendor": variant["brand"],
        "Type": variant["category"],
        "Published": "true",
        "Option1 Name": "Color",
        "Option2 Name": "Size",
        "Image Src": variant["image"],
    }
    is_first = (variant["colour"], variant["size"]) == (COLOURS[0], SIZES[0])
    return {
        "Handle": variant["style_id"],
        **(product if is_first else dict.fromkeys(product, "")),
        "Option1 Value": variant["colour"],
        "Option2 Value": variant["size"],
        "Variant SKU": variant["sku"],
        "Variant Price": variant["price"],
        "Variant Barcode": variant["ean"],
        "Variant Image": variant["image"],
        **{f"Unread {number}": "" if number % 4 else "manual" for number in range(30)},
    }


def as_article(variant: Record) -> Record:
    """Each row is an event of its own, which is the most work."""
    return variant | {"article_id": variant["sku"]}


def write_csv(path: Path, rows: int, convert: Callable[[Record], Record] = dict) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(convert(next(variants(rows))))
        writer.writerows(convert(variant).values() for variant in variants(rows))


def write_feed(path: Path, rows: int) -> None:
    names = {
        "sku": "id",
        "style_id": "item_group_id",
        "colour": "color",
        "ean": "gtin",
        "image": "image_link",
    }
    with path.open("w") as file:
        file.write('<rss xmlns:g="http://base.google.com/ns/1.0"><channel>\n')
        for variant in variants(rows):
            elements = ("<g:{0}>{1}</g:{0}>".format(names.get(name, name), variant[name]) for name in variant)
            file.write(
                f"<item>{''.join(elements)}<description><![CDATA[{DESCRIPTION}]]></description></item>\n"
            )
        file.write("</channel></rss>")


def write_json_lines(path: Path, rows: int) -> None:
    with path.open("wb") as file:
        for variant in variants(rows):
            event = {"article_id": variant["sku"], "images": [variant["image"]], "attributes": variant}
            file.write(orjson.dumps(event) + b"\n")


def write_parquet(path: Path, rows: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    records = variants(rows)
    with pq.ParquetWriter(path, pa.Table.from_pylist([next(variants(rows))]).schema) as writer:
        while batch := list(islice(records, 100_000)):
            writer.write_table(pa.Table.from_pylist(batch))


def write_excel(path: Path, rows: int) -> None:
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.append(list(next(variants(rows))))
    for variant in variants(rows):
        sheet.append(list(variant.values()))
    book.save(path)


WRITERS: dict[str, Callable[[Path, int], None]] = {
    "events.jsonl": write_json_lines,
    "shopify.csv": partial(write_csv, convert=as_shopify),
    "merchant.xml": write_feed,
    "table.csv": write_csv,
    "articles.csv": partial(write_csv, convert=as_article),
    "table.parquet": write_parquet,
    "table.xlsx": write_excel,
}


def measure(path: Path) -> str:
    wall, cpu, events = time.perf_counter(), time.process_time(), 0
    for entry in read_catalog(path):
        if isinstance(entry, BadRow):
            raise ValueError(entry)
        entry.to_json()
        events += 1
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return f"{path.stat().st_size >> 20} | {events:,} | {wall:.1f} | {cpu:.1f} | {peak}"


def in_fresh_process(job: Callable[[], Result]) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job).result()


def main() -> None:
    print("| File | Rows | MiB | Events | Seconds | CPU seconds | Peak MiB |\n" + "| --- " * 7 + "|")
    for rows in map(int, sys.argv[1:] or ("100000", "1000000")):
        for name, write in WRITERS.items():
            if write is write_excel and rows > EXCEL_ROWS:
                continue
            with TemporaryDirectory() as folder:
                path = Path(folder, name)
                in_fresh_process(partial(write, path, rows))
                print(f"| {name} | {rows:,} | {in_fresh_process(partial(measure, path))} |", flush=True)


if __name__ == "__main__":
    main()
