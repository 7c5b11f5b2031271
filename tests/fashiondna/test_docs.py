"""The manual against the program."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

from benchmarks.interfaces.visitor import every_command
from fashiondna.cli import app

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text() for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
}
MANUAL = "\n".join(PAGES.values())
SHELL = "\n".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).replace("\\\n", " ")


@pytest.mark.parametrize(
    "line", sorted(set(re.findall(r"(?:^|&& )fashiondna ([^#&\n]+)", SHELL, re.MULTILINE)))
)
def test_each_example_is_a_command_with_valid_arguments(line, tmp_path, monkeypatch):
    command, words = typer.main.get_command(app), shlex.split(line)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    monkeypatch.chdir(tmp_path)
    for file in filter(re.compile(r"[\w-]+\.\w+").fullmatch, words):
        Path(file).touch()
    assert command.make_context("fashiondna", words).args == []


def test_each_command_is_in_the_manual():
    def is_named(name):
        *group, last = name.split()
        pages = [text for text in PAGES.values() if not group or f"fashiondna {group[0]} " in text]
        return any(re.search(rf"[` |]{last}\b", text) for text in pages)

    assert [name for name in every_command() if not is_named(name)] == []


def test_each_module_and_make_target_that_is_named_exists():
    modules = set(re.findall(r"python -m ((?:benchmarks|tests)[\w.]*\w)", MANUAL))
    targets = set(
        re.findall(r"`make ([a-z-]+)", MANUAL) + re.findall(r"^make ([a-z-]+)", SHELL, re.MULTILINE)
    )
    assert modules and [name for name in modules if not find_spec(name)] == []
    assert targets and targets <= set(
        re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    )


def test_each_link_leads_to_a_file_and_a_heading():
    def headings(path):
        found = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in found}

    links = [
        (page.parent / file if file else page, anchor)
        for page, text in PAGES.items()
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)
    ]
    assert len(links) > 50
    assert [
        (path, anchor)
        for path, anchor in links
        if not path.exists() or (anchor and anchor not in headings(path))
    ] == []
