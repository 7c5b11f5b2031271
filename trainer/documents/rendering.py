"""The templates, set up so that a shop's text stays text."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


def _markdown_text(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!#])", r"\\\1", " ".join(str(value).split()))


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("trainer.documents"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _markdown_text
    return environment.get_template(template).render(values)
