import csv
import json
from contextlib import suppress
from io import StringIO

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from infra.errors import FashionDNAError

quick = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

# Each gives the rows of one variant, and of its parent where the platform has such rows.
LAYOUTS = {
    "plain": lambda style, colour, size, ean: [
        {"sku": ean, "style_id": style, "colour": colour, "size": size, "ean": ean, "image": f"{colour}.jpg"}
    ],
    "google": lambda style, colour, size, ean: [
        {"id": ean, "item_group_id": style, "color": colour, "size": size, "gtin": ean}
        | {"image_link": f"{colour}.jpg"}
    ],
    "shopify": lambda style, colour, size, ean: [
        {"Handle": style, "Title": "T", "Option1 Name": "Size", "Option1 Value": size, "Image Src": ""}
        | {"Option2 Name": "Color", "Option2 Value": colour, "Barcode": ean, "Variant Image": f"{colour}.jpg"}
    ],
    "woocommerce": lambda style, colour, size, ean: [
        {"Type": "variable", "SKU": style, "Name": "T"},
        {"Type": "variation", "Parent": style, "GTIN": ean, "Images": f"{colour}.jpg"}
        | {"Attribute 1 name": "Color", "Attribute 1 value(s)": colour}
        | {"Attribute 2 name": "Size", "Attribute 2 value(s)": size},
    ],
    "magento": lambda style, colour, size, ean: [
        {"sku": style, "configurable_variations": f"sku={ean},size={size},color={colour}"},
        {"sku": ean, "product_type": "simple", "base_image": f"/{colour}.jpg", "ean": ean},
    ],
}
VARIANTS = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from(["Red", "Écru", "Navy Blue"]), st.sampled_from("SML")),
    min_size=1,
    unique=True,
)
AWKWARD = st.text(max_size=12) | st.sampled_from(
    [
        "",
        "1e999",
        "1,5",
        "0001-01-01",
        "9999-12-31T23:59-12:00",
        "1/1/1",
        "[']",
        "http://[",
        "a.jpg",
        "²",
        "|",
    ]
)
PROPERTIES = st.sampled_from(
    [
        "@id",
        "sku",
        "name",
        "url",
        "image",
        "offers",
        "price",
        "hasVariant",
        "isVariantOf",
        "color",
        "properties",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | AWKWARD,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(PROPERTIES, inner, max_size=3),
    max_leaves=4,
)


def as_csv(rows, separator=","):
    text = StringIO()
    writer = csv.DictWriter(text, sorted({name for row in rows for name in row}), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
@quick
@given(VARIANTS, st.randoms(use_true_random=False), st.sampled_from(",;\t"))
def test_each_row_reaches_its_colourway_in_any_order(read, layout, variants, chance, separator):
    rows, expected = [], {}
    for number, (style, colour, size) in enumerate(variants):
        rows += LAYOUTS[layout](style, colour, size, f"{number:013}")
        expected.setdefault(f"{style}-{colour}", set()).add(f"{number:013}")
    chance.shuffle(rows)
    result = read("t.csv", as_csv(rows, separator), images="/p")
    assert {name: set(event.eans) for name, event in result.items()} == expected
    assert all(event.images == [f"/p/{name[2:]}.jpg"] for name, event in result.items())
    assert result.bad == []


@pytest.mark.parametrize("layout", LAYOUTS)
@quick
@given(st.data())
def test_a_product_with_any_value_in_any_cell_is_answered_for(read, layout, data):
    rows = LAYOUTS[layout]("A", "Red", "S", "01")
    row = data.draw(st.sampled_from(rows))
    row[data.draw(st.sampled_from(sorted(row)))] = data.draw(AWKWARD)
    result = read("t.csv", as_csv([*rows, *LAYOUTS[layout]("other", "Red", "S", "02")]))
    assert result["other-Red"].eans == ["02"]
    assert len(result) + len(result.bad) >= 2


@quick
@given(st.lists(st.tuples(AWKWARD, AWKWARD, AWKWARD, AWKWARD), min_size=1, max_size=8))
def test_every_row_of_a_table_is_an_event_or_reported(read, cells):
    columns = ("image", "price", "updated_at", "ean")
    result = read(
        "t.csv", as_csv([dict(zip(columns, row, strict=True), id=f"A{n}") for n, row in enumerate(cells)])
    )
    assert sorted([*result, *(bad.article_id for bad in result.bad)]) == [f"A{n}" for n in range(len(cells))]


@quick
@given(st.lists(st.binary(max_size=20) | JSON.map(lambda value: json.dumps(value).encode()), max_size=8))
def test_every_json_line_is_an_event_or_reported(read, lines):
    content = b"\n".join([b'{"article_id": "A", "withdrawn": true}', *lines])
    texts = (line.decode(errors="replace").removeprefix("\ufeff") for line in content.splitlines())
    result = read("t.jsonl", content)
    assert len(result) + len(result.bad) == sum(bool(text.strip()) for text in texts)


@quick
@given(st.dictionaries(PROPERTIES, JSON, max_size=5))
def test_every_page_is_an_event_or_reported(read, properties):
    product = json.dumps({"@type": "Product", "image": "a.jpg"} | properties)
    result = read("p.html", f'<script type="application/ld+json">{product}</script>')
    assert result or result.bad


@pytest.mark.parametrize(
    "name, content",
    [
        ("t.csv", b'id,image,price\n1,a.jpg,"1,5"\n2,b.jpg,3\n'),
        ("t.xml", b"<rss><item><id>1</id><image_link>a.jpg</image_link></item></rss>"),
        ("t.json", b'[{"article_id": 1, "images": ["a.jpg"]}]'),
    ],
)
@quick
@given(st.integers(0, 70), st.binary(max_size=4))
def test_damage_never_crashes_a_reader(read, name, content, position, junk):
    with suppress(FashionDNAError):
        result = read(name, content[:position] + junk + content[position + 1 :])
        assert result or result.bad
