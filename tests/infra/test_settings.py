import re
from pathlib import Path

import pytest

from infra.errors import FashionDNAError
from infra.settings import Settings, load_settings


def test_the_docs_list_exactly_the_settings_that_exist():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert set(re.findall(r"FASHIONDNA_(\w+)", page)) == {name.upper() for name in Settings.model_fields}


def test_lists_take_commas_and_spaces(monkeypatch):
    monkeypatch.setenv("FASHIONDNA_ALLOWED_PHOTO_HOSTS", "a.internal, 10.0.0.5:8080,")
    assert load_settings().allowed_photo_hosts == ["a.internal", "10.0.0.5:8080"]


@pytest.mark.parametrize("value", ['{"sasl.password": "hunter2"', '{"sasl.password": ["hunter2"]}'])
def test_a_bad_setting_is_named_without_its_value(monkeypatch, value):
    monkeypatch.setenv("FASHIONDNA_KAFKA_OPTIONS", value)
    with pytest.raises(FashionDNAError, match="kafka_options") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)
