"""Several models' figures side by side, for the terminal, the model card and the report."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from trainer.evaluation.retrieval import RECALL_AT, TASKS

_RETRIEVAL = {**{f"recall@{k}": f"recall@{k}" for k in RECALL_AT}, "mAP": "mAP"}
_ATTRIBUTES = {
    "accuracy": "best tag is right",
    "calibration_error": "calibration error",
    "neighbour": "neighbour shares it",
}
_PROBE = {"chance": "chance", "linear": "linear probe", "nearest_neighbour": "nearest neighbour"}

Path = tuple[str, ...]


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]


def tables(first: Mapping[str, Any], *others: Mapping[str, Any]) -> Iterator[Table]:
    """A cell has the first model's figure, then the others' in brackets."""

    def cell(path: Path) -> str:
        own, *beside = (_look_up(metrics, path) for metrics in (first, *others))
        return " ".join(
            [
                f"{own:.3f}" if own is not None else "-",
                *(f"({each:.3f})" for each in beside if each is not None),
            ]
        )

    def table(
        title: str, leading: list[str], columns: dict[str, str], rows: list[tuple[list[str], Path]]
    ) -> Table:
        count = leading[-1]
        cells = [
            [*names, str(_look_up(first, (*path, count))), *(cell((*path, key)) for key in columns)]
            for names, path in rows
        ]
        return Table(title, [*leading, *columns.values()], cells)

    def per_catalog(part: str, names: Mapping[str, str]) -> list[tuple[list[str], Path]]:
        return [
            ([catalog, names.get(key, key)], ("catalogs", catalog, part, key))
            for catalog, figures in first["catalogs"].items()
            for key in figures[part]
        ]

    if rows := per_catalog("retrieval", TASKS):
        yield table("Retrieval", ["catalogue", "search", "queries"], _RETRIEVAL, rows)
    if rows := per_catalog("attributes", {}):
        yield table("Attributes", ["catalogue", "attribute", "articles"], _ATTRIBUTES, rows)
    if probe := first["source_probe"]:
        rows = [(["all together"], ("source_probe", "overall"))]
        if probe["within_category"]:
            rows.append((["mean within a category"], ("source_probe", "within_category")))
        rows += [([kind], ("source_probe", "categories", kind)) for kind in probe["categories"]]
        yield table("Telling the source (nearer chance is better)", ["category", "articles"], _PROBE, rows)


def _look_up(figures: Any, path: Path) -> Any:
    for key in path:
        figures = (figures or {}).get(key)
    return figures
