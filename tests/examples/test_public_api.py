"""The examples use nothing that a user could not rely on."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

PACKAGES = {"actors", "cluster", "configs", "games", "league", "learners"}
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


def internals(source):
    """What it imports, or reaches through a package's name, that the package does not export."""
    nodes = list(ast.walk(ast.parse(source)))
    modules = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    bound = {alias.asname or alias.name: alias.name for alias in modules}
    used = [alias.name for alias in modules]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            used += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in bound:
            used.append(f"{bound[node.value.id]}.{node.attr}")
    return [
        f"{package}.{name}"
        for package, _, name in (each.partition(".") for each in used)
        if package in PACKAGES and name and name not in getattr(import_module(package), "__all__", ())
    ]


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
def test_an_example_imports_only_what_the_packages_export(example, file):
    assert internals(file.read_text()) == []
    example(file.stem)


@pytest.mark.parametrize(
    "source",
    [
        "from cluster.driver import drive",
        "from cluster.api.training import train",
        "from cluster import driver",
        "import cluster.driver",
        "import cluster as c; c.driver",
        "def late():\n    from configs import plan",
    ],
)
def test_an_internal_import_is_noticed(source):
    assert EXAMPLES and len(internals(source)) == 1
