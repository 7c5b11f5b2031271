import json

import pytest

from infra.errors import FashionDNAError

ITEMS = [
    {"id": "1", "item_group_id": "T", "title": "Tee - S", "color": "Red", "size": "S", "gtin": "0011"},
    {"id": "T", "item_group_id": "", "title": "Café cap", "color": "Red/White", "size": "", "gtin": ""},
    {"id": "2", "item_group_id": "T", "title": "Tee - M", "color": "red", "size": "M", "gtin": "0012"},
]
COMMON = {"price": "20.00 EUR", "image_link": "https://s.example/w_1,h_2/a.jpg", "availability": "in_stock"}
MORE = ["https://s.example/b", "https://s.example/c"]
NAMESPACE = 'xmlns:g="http://base.google.com/ns/1.0"'


def elements(item):
    values = [*(item | COMMON).items(), *(("additional_image_link", link) for link in MORE)]
    return "".join(f"<g:{name}>{value}</g:{name}>" for name, value in values)


SHIPPING = "<g:shipping><g:price>5 EUR</g:price></g:shipping>"
RSS = "<rss {}><channel><title>Shop</title>\n{}</channel></rss>".format(
    NAMESPACE,
    "".join(f"<item>{elements(item)}{SHIPPING}<link>https://s.example</link></item>\n" for item in ITEMS),
)
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom" {}>{}</feed>'.format(
    NAMESPACE,
    "".join(
        f'<entry><id>tag:x</id><link href="https://s.example"/>{elements(item)}</entry>' for item in ITEMS
    ),
)
TSV = "\n".join(
    [
        "\t".join([*ITEMS[0], *COMMON, "link", "additional image link"]),
        *("\t".join([*(item | COMMON).values(), "https://s.example", ",".join(MORE)]) for item in ITEMS),
    ]
)
LATIN = f'<?xml version="1.0" encoding="ISO-8859-1"?>{RSS}'.encode("latin-1")


@pytest.mark.parametrize("name, content", [("f.xml", RSS), ("f.xml", ATOM), ("f.txt", TSV), ("feed", LATIN)])
def test_every_form_of_a_merchant_feed(read, name, content):
    result = read(name, content)
    assert (list(result), result.bad) == (["T-Red", "T"], [])
    tee = result["T-Red"]
    assert (tee.title, tee.style_id, tee.eans, tee.price) == ("Tee", "T", ["0011", "0012"], 20)
    assert (tee.url, tee.source) == ("https://s.example", "google-merchant")
    assert tee.images == [COMMON["image_link"], *MORE]
    assert tee.attributes["sku"] == ["1", "2"]
    assert (result["T"].title, result["T"].attributes) == ("Café cap", {"colour": ["Red", "White"]})


def test_a_pattern_enters_the_id_only_where_it_tells_variants_apart(read):
    feed = "id,item_group_id,color,pattern,image_link\n1,T,Red,Dots,a.jpg\n2,T,Red,Plain,b.jpg\n3,T,Blue,Dots,c.jpg"
    assert list(read("f.csv", feed)) == ["T-Red-Dots", "T-Red-Plain", "T-Blue"]


def test_a_feeds_own_elements_are_mapped_as_a_tables_columns_are(read):
    own = "<g:custom_label_0>SS27</g:custom_label_0><Lookbook>https://s.example/l.jpg</Lookbook></item>"
    columns = {"season": "Custom label 0", "images": "lookbook,image_link"}
    cap = read("f.xml", RSS.replace("</item>", own), columns=columns)["T"]
    assert (cap.attributes["season"], cap.images) == (
        ["SS27"],
        ["https://s.example/l.jpg", COMMON["image_link"]],
    )


def test_a_bad_item_is_reported_with_its_line(read):
    [bad] = read("f.xml", RSS.replace("<g:id>T</g:id>", "")).bad
    assert (bad.line, bad.reason) == (3, "the row has no id")


@pytest.mark.parametrize(
    "content, cause",
    [
        (
            '<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><rss>&b;</rss>',
            "entities are not expanded",
        ),
        ('<!DOCTYPE rss [<!ENTITY a SYSTEM "other.txt">]><rss>&a;</rss>', "entities are not expanded"),
        ("<a>" * 100_000, "nested deeper"),
        ("<rss><item><title>" + "a" * 5_000_000, "over the limit"),
        (RSS[:-30], "line 4.*invalid XML"),
        (RSS.replace("Café", "B & B"), "line 3.*&amp;"),
        ("<html></html>", "holds no articles"),
    ],
    ids=range(7),
)
def test_xml_that_is_unsafe_or_broken_is_refused(read, content, cause):
    with pytest.raises(FashionDNAError, match=cause):
        read("f.xml", content)


def page(*blocks, head=""):
    scripts = (each if isinstance(each, str) else json.dumps(each) for each in blocks)
    return head + "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)


def product(**properties):
    return {"@context": "https://schema.org", "@type": "Product", **properties}


def test_a_product_in_a_graph_beside_a_broken_block(read):
    graph = [
        {"@type": "ImageObject", "@id": "#photo", "url": "/p/a.jpg"},
        product(
            sku=104,
            name="Shirt &amp; Tie",
            image={"@id": "#photo"},
            brand={"@type": "Brand", "name": "Oskelle"},
            offers=[{"price": 20.5, "gtin13": "0011"}, {"price": 21, "gtin13": "0012"}],
            isRelatedTo=product(sku="other", image="o.jpg"),
        ),
    ]
    canonical = '<link rel="canonical" href="https://s.example/shirt">'
    [event] = read("p.html", page("{broken", {"@graph": graph}, head=canonical)).values()
    assert (event.article_id, event.title, event.price) == ("104", "Shirt & Tie", 20.5)
    assert (event.images, event.url) == (["https://s.example/p/a.jpg"], "https://s.example/shirt")
    assert (event.eans, event.attributes) == (["0011", "0012"], {"brand": ["Oskelle"]})


def test_a_folder_of_pages(read_path, tmp_path):
    variants = [
        product(sku=colour + size, color=colour, size=size, image=f"https://s.example/{colour}.jpg")
        for colour in ("Red", "Blue")
        for size in "SM"
    ]
    group = product(name="Tee", productGroupID="T", hasVariant=variants) | {"@type": "ProductGroup"}
    files = {
        "red.html": page(group),
        "blue.html": page(group),
        "cap.htm": '<div itemscope itemtype="http://schema.org/Product"><h1 itemprop="name">Café cap</h1>'
        '<img itemprop="image" src="cap_files/a%201.jpg"><p itemprop="offers" itemscope>'
        '<meta itemprop="price" content="9.50"></p></div>',
        "cap_files/frame.html": "<p>An advert",
        "about.html": "",
        "deep.html": page("[" * 100_000),
        "outside.html": page(product(sku="O", image="../a.jpg")),
    }
    (tmp_path / "cap_files").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    result = read_path(tmp_path)
    assert list(result) == ["T-Red", "T-Blue", "cap"]
    assert result["T-Blue"].images == ["https://s.example/Blue.jpg"]
    assert result["T-Blue"].attributes["size"] == ["S", "M"]
    cap = result["cap"]
    assert (cap.title, cap.price, cap.images) == ("Café cap", 9.5, [str(tmp_path / "cap_files/a 1.jpg")])
    assert [bad.reason.partition(":")[0] for bad in result.bad] == ["about.html", "deep.html", "outside.html"]
