"""Imports run one way: pages, ui, engine, and down the engine's own order. Those inside functions count too."""

import ast
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A package or module may import only from the lines above its own.
ENGINE_ORDER = (
    "arrays errors locations loopback spreadsheet",
    "files records",
    "jobs phrases",
    "measures",
    "privacy",
    "data",
    "imported tables training",
    "catalogue ledger timing",
    "shipping",
    "aggregation attacks canary",
    "explore remedies",
    "decision first_launch studies",
    "report",
    "own_model",
    "demo",
    "kinds",
    "earlier",
    "transfer",
    "cli",
)
RANKS = {name: rank for rank, line in enumerate(ENGINE_ORDER) for name in line.split()}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for path in (ROOT / "app.py", *(ROOT / "pages").glob("*.py"), *(ROOT / "epsilon_lab").rglob("*.py"))
}


def imports(module):
    for node in ast.walk(SOURCES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in names)


@pytest.mark.parametrize(
    ("inside", "forbidden"),
    [
        ("epsilon_lab.engine", ("streamlit", "epsilon_lab.ui")),
        ("epsilon_lab.ui", ("tensorflow", "epsilon_lab.engine.cli")),
        (("app", "pages"), ("tensorflow", "epsilon_lab.engine.cli")),
    ],
)
def test_imports_run_one_way(inside, forbidden):
    found = [(module, name) for module in SOURCES if module.startswith(inside) for name in imports(module)]
    assert found
    assert not [(module, name) for module, name in found if name.startswith((*forbidden, "app", "pages", "engine"))]


def test_the_engines_packages_import_only_those_below_them():
    def part(module):
        return module.split(".")[2] if module.startswith("epsilon_lab.engine.") else None

    uses = [(module, name) for module in SOURCES for name in imports(module) if part(module) and part(name)]
    across = [(module, name) for module, name in uses if part(module) != part(name)]
    assert across
    assert not [(module, name) for module, name in across if RANKS[part(name)] >= RANKS[part(module)]]


def test_no_files_import_each_other_in_a_circle():
    graph = {module: set(imports(module)) & SOURCES.keys() for module in SOURCES}
    assert set(TopologicalSorter(graph).static_order()) == set(SOURCES)


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert {module.rpartition(".")[0] for module in SOURCES if module.startswith("epsilon_lab")} <= set(listed)


def test_no_page_stops_early():
    """After `st.stop()` Streamlit keeps the last run's fragments, and their next poll blanks the tab."""
    for module, tree in SOURCES.items():
        calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
        assert "st.stop" not in {ast.unparse(call.func) for call in calls}, module
