"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "custom_components" / "ha_claude_mcp"
# Each may import only those after it. What Home Assistant loads comes before them all.
LAYERS = ["http", "protocol", "tools", "history", "delivery", "subscriptions", "common", "const"]


def imports_by_module():
    graph = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        found = graph[parts] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                names = [node.module] if node.module else [alias.name for alias in node.names]
                found |= {(*parts[: -node.level], *name.split(".")) for name in names}
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "custom_components" not in ast.unparse(node), path
    return graph


def rank(module):
    return LAYERS.index(module[0]) if module[0] in LAYERS else -1


def test_no_module_imports_from_a_layer_above_it():
    graph = imports_by_module()

    assert {module[0] for module in graph if len(module) > 1} < set(LAYERS)
    assert [(one, other) for one in graph for other in graph[one] if rank(other) < rank(one)] == []


def test_history_knows_nothing_of_subscriptions():
    graph = imports_by_module()

    used = {other[0] for one in graph if one[0] == "history" for other in graph[one]}

    assert used == {"history", "common", "const"}


def test_no_modules_import_each_other():
    graph = imports_by_module()

    assert set(TopologicalSorter(graph).static_order()) >= set(graph)
