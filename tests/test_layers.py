"""Imports run one way: pages, ui, engine."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("engine", ("streamlit", "epsilon_lab.ui", "epsilon_lab.pages", "epsilon_lab.app")),
        ("ui", ("tensorflow", "epsilon_lab.engine.cli", "epsilon_lab.pages", "epsilon_lab.app")),
        ("pages", ("tensorflow", "epsilon_lab.engine.cli", "epsilon_lab.pages", "epsilon_lab.app")),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert not [(file, name) for file, name in found if name.startswith(forbidden)]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for top in ("engine", "ui", "pages") for path in (ROOT / top).rglob("*.py")}
    assert {".".join(("epsilon_lab", *folder.relative_to(ROOT).parts)) for folder in folders} <= set(listed)


def test_no_page_stops_early():
    """After `st.stop()` Streamlit keeps the last run's fragments, and their next poll blanks the tab."""
    for path in (ROOT / "app.py", *(path for top in ("ui", "pages") for path in (ROOT / top).rglob("*.py"))):
        calls = (node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call))
        assert "st.stop" not in {ast.unparse(call.func) for call in calls}, path
