import csv

from infra.attributes import BRAND, category_of, values_of
from infra.spreadsheet import to_csv


def test_text_is_never_a_formula_and_numbers_stay_numbers():
    data = to_csv(["=name"], [["=1+1", " @SUM(A1)", "-5", -5, 'Robe "été"\nlongue', None]])
    assert list(csv.reader(data.decode("utf-8-sig").splitlines(keepends=True))) == [
        ["'=name"],
        ["'=1+1", "' @SUM(A1)", "'-5", "-5", 'Robe "été"\nlongue', ""],
    ]


def test_an_attribute_is_found_under_a_shops_own_spelling():
    assert (
        category_of([("Product Type", ["Dress", "Sale"]), ("type", ["simple"]), ("category", [])]) == "Dress"
    )
    assert (values_of({"Vendor": ["Acme"]}, BRAND), category_of(None)) == (["Acme"], None)
    assert [category_of({"category": values}) for values in ([""], ["", "Coat"])] == [None, "Coat"]
