"""`python -m schemas.export` writes each topic's JSON Schema to `schemas/json/`."""

import json
from pathlib import Path

from schemas import topics

FOLDER = Path(__file__).parent / "json"


def json_schemas() -> dict[Path, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        FOLDER / f"{topic.name}.json": json.dumps(dialect | topic.record.model_json_schema(), indent=2) + "\n"
        for topic in (*topics.UNVERSIONED, topics.EMBEDDINGS)
    }


if __name__ == "__main__":
    for path, text in json_schemas().items():
        path.write_text(text)
