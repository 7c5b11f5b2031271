import pytest

SHOPIFY = """\
Handle,Title,Vendor,Type,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant Price,\
Variant Barcode,Image Src,Image Position,Image Alt Text,Variant Image,Status
tee,Tee,Oskelle,Tops,true,Size,S,Color,Blue,20,'0012345678905,1.jpg,1,,1.jpg,active
cap,Cap,,,true,Title,Default Title,,,9,,cap-b.jpg,2,,,active
tee,,,,,,M,,Blue,18,ean:0012345678912; upc:036000291452,2.jpg,2,,,
tee,,,,,,S,,Navy Blue,20,,3.jpg,3,Navy blue from behind,2.jpg,
tee,,,,,,,,,,,tee_blue_back.jpg,4,,,
tee,,,,,,,,,,,size-chart.jpg,5,,,
cap,,,,,,,,,,,cap-a.jpg,1,,,
old,Old,,,true,Title,Default Title,,,9,,,,,,draft
hidden,Hidden,,,FALSE,Title,Default Title,,,9,,h.jpg,,,,active
bare,Bare,,,true,Title,Default Title,,,9,,,,,,active
"""

WOOCOMMERCE = """\
ID,Type,SKU,"GTIN, UPC, EAN, or ISBN",Name,Published,Regular price,Categories,Images,Parent,\
Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s)
11,variation,,0011,Tee - Red S,1,20,,red.jpg,id:10,Farbe,Red,Größe,S
12,variation,,0012,Tee - Red M,0,10,,red.jpg,tee,Farbe,Red,Größe,M
13,variation,,0013,Tee - Blue S,1,20,,,tee,Farbe,Blue,Größe,S
14,variation,,0014,Tee - Green S,0,20,,green.jpg,tee,Farbe,Green,Größe,S
10,variable,tee,,Tee,1,,"Men, Men > Tops\\, short","main.jpg, red.jpg",,Farbe,"Red, Blue",Größe,"S, M"
20,simple,,0020,Cap,1,9,,cap.jpg,,Material,"Wool, Silk",,
21,simple,draft,,Draft,'-1,9,,d.jpg,,,,,
22,variation,stray,,Stray,1,9,,s.jpg,gone,Farbe,Red,,
"""

MAGENTO = """\
sku,store_view_code,product_type,categories,name,product_online,price,base_image,additional_images,\
additional_attributes,configurable_variations
T-S,,simple,,Tee-S,1,20.000000,/t/red.jpg,,"ean=0011,size=S,color=Red",
T-S,de,simple,,Hemd-S,,,,,,
T-M,,simple,,Tee-M,1,20.000000,/t/red.jpg,/t/back.jpg,"ean=0012,size=M,color=Red",
U-S,,simple,,Tee-S,2,20.000000,no_selection,,"size=S,color=Blue",
T,,configurable,"Root/Men/Tops,Root/Men,Root",Tee,1,,/t/red.jpg,,"material=Wool|Silk,care=Cold, by hand",\
"sku=T-S,size=S,color=Red|sku=T-M,size=M,color=Red|sku=U-S,size=S,color=Blue"
BAG,,simple,Root/Bags,Bag,1,45,/b/bag.jpg,,color=Tan,
"""


def names(event):
    return [image.rpartition("/")[2] for image in event.images]


def test_shopify_sizes_fold_and_colourways_keep_their_own_photos(read):
    result = read("s.csv", SHOPIFY)
    blue, navy = result["tee-Blue"], result["tee-Navy Blue"]
    assert (blue.title, blue.style_id, blue.source, blue.price) == ("Tee", "tee", "shopify", 18)
    assert blue.eans == ["0012345678905", "0012345678912", "036000291452"]
    assert blue.attributes == {
        "brand": ["Oskelle"],
        "category": ["Tops"],
        "colour": ["Blue"],
        "size": ["S", "M"],
    }
    assert names(blue) == ["1.jpg", "tee_blue_back.jpg"]
    assert (navy.style_id, names(navy)) == ("tee", ["2.jpg", "3.jpg"])
    assert names(result["cap"]) == ["cap-a.jpg", "cap-b.jpg"]


def test_drafts_are_withdrawn_and_a_product_with_no_photo_is_reported(read):
    result = read("s.csv", SHOPIFY)
    assert [name for name, event in result.items() if event.withdrawn] == ["old", "hidden"]
    assert [(bad.line, bad.article_id, bad.reason) for bad in result.bad] == [
        (11, "bare", "the article has no photo")
    ]
    assert result.bad[0].original == SHOPIFY.splitlines()[-1]


def test_an_id_survives_the_loss_of_other_sizes_and_colours(read):
    assert list(read("s.csv", "\n".join(SHOPIFY.splitlines()[:2]))) == ["tee-Blue"]


def test_exports_edited_by_hand_or_with_pandas_keep_their_variants(read):
    assert read("s.csv", SHOPIFY.replace("tee,Tee", "Tee,Tee")) == read("s.csv", SHOPIFY)
    assert read("w.csv", WOOCOMMERCE.replace("10,variable", "10.0,variable")) == read("w.csv", WOOCOMMERCE)


def test_shopifys_newer_columns(read):
    [event] = read(
        "s.csv",
        "Title,URL handle,Product category,Published on online store,SKU,Barcode,Option1 name,Option1 value,"
        "Price,Product image URL,Fabric (product.metafields.shopify.fabric),Season\n"
        "Tee,tee,Apparel > T-Shirts,TRUE,T1,0011,Size,S,20,a.jpg,cotton; linen,SS27\n",
        columns={"season": "season"},
    ).values()
    assert (event.article_id, event.eans, event.price, names(event)) == ("tee", ["0011"], 20, ["a.jpg"])
    assert event.attributes == {
        "category": ["T-Shirts"],
        "material": ["cotton", "linen"],
        "season": ["SS27"],
        "size": ["S"],
        "sku": ["T1"],
    }


def test_a_colourway_never_borrows_a_photo_that_may_be_anothers(read):
    result = read("s.csv", SHOPIFY + "tee,,,,,,S,,Red,20,,,,,,\ntee,,,,,,S,,Green,20,,,,,,\n")
    assert {bad.article_id for bad in result.bad} == {"bare", "tee-Red", "tee-Green"}


def test_two_articles_with_one_id_are_reported(read):
    result = read("s.csv", SHOPIFY.replace(",Blue,", ",blue,") + "tee-blue,Other,,,true,,,,,9,,o.jpg,,,,\n")
    assert result["tee-blue"].title == "Tee"
    assert "line 2 has the same id" in result.bad[-1].reason


def test_woocommerce(read):
    result = read("w.csv", WOOCOMMERCE)
    red = result["tee-Red"]
    assert (red.title, red.style_id, red.eans, red.price, names(red)) == (
        "Tee",
        "tee",
        ["0011"],
        20,
        ["red.jpg"],
    )
    assert red.attributes == {"category": ["Tops, short"], "colour": ["Red"], "size": ["S"]}
    assert names(result["tee-Blue"]) == ["main.jpg"]
    assert result["20"].attributes == {"material": ["Wool", "Silk"]}
    assert [name for name, event in result.items() if event.withdrawn] == ["tee-Green", "draft"]
    assert [(bad.line, "gone, is not in the file" in bad.reason) for bad in result.bad] == [(9, True)]


def test_magento(read):
    result = read("m.csv", MAGENTO, images="https://shop.example/media/catalog/product")
    assert (list(result), result.bad) == (["T-Red", "T-Blue", "BAG"], [])
    red = result["T-Red"]
    assert (red.title, red.style_id, red.eans, red.price) == ("Tee", "T", ["0011", "0012"], 20)
    assert red.images == [
        f"https://shop.example/media/catalog/product/t/{name}.jpg" for name in ("red", "back")
    ]
    assert red.attributes == {
        "care": ["Cold, by hand"],
        "category": ["Tops"],
        "colour": ["Red"],
        "material": ["Wool", "Silk"],
        "size": ["S", "M"],
        "sku": ["T-S", "T-M"],
    }
    assert result["T-Blue"].withdrawn


@pytest.mark.parametrize(
    "content",
    [
        SHOPIFY.splitlines()[0] + "\ntee,,,,,,M,,Blue,18,,2.jpg,2,,,",
        "sku,product_type,visibility,base_image\nT-S,simple,Not Visible Individually,/t/red.jpg",
    ],
)
def test_a_size_whose_product_is_missing_does_not_become_an_article(read, content):
    result = read("t.csv", content)
    assert (result, [bad.line for bad in result.bad]) == ({}, [2])


def test_lumas_export_gives_the_articles_of_its_catalogue(read_path, shared_data):
    export = read_path(shared_data / "luma/magento_products.csv")
    catalog = read_path(shared_data / "luma/catalog.jsonl")
    assert (len(export), export.bad) == (305, [])
    for article_id, event in export.items():
        expected = catalog[article_id]
        assert event.style_id == expected.style_id
        assert set(event.images) <= set(expected.images)
        assert event.attributes["colour"] == expected.attributes["colour"]


@pytest.mark.parametrize(
    "file, count, article_id, photos, attribute, values",
    [
        ("shopify_apparel.csv", 20, "classic-varsity-top", 1, "size", ["Small", "Medium", "Large"]),
        ("shopify_jewelery.csv", 23, "gemstone-Purple", 1, "colour", ["Purple"]),
        ("woocommerce_sample_products.csv", 22, "cc-hoodie-Red-Yes", 1, "category", ["Hoodies"]),
        ("google_merchant_feed.xml", 5, "CLO-29473856-Navy", 3, "size", ["8 Standard", "8 Tall"]),
    ],
)
def test_the_platforms_own_samples(
    read_path, shared_data, file, count, article_id, photos, attribute, values
):
    result = read_path(shared_data / "shop-exports" / file)
    assert (len(result), result.bad) == (count, [])
    assert len(result[article_id].images) == photos
    assert result[article_id].attributes[attribute] == values
