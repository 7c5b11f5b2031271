from schemas.export import FOLDER, json_schemas


def test_the_json_schema_files_match_the_models():
    """`make schemas` writes them again."""
    assert {path: path.read_text() for path in FOLDER.iterdir()} == json_schemas()
