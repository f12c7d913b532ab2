"""Imports run one way."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "custom_components" / "ha_claude_mcp"
# What each package or module may import, and with that all that those may import.
# What Home Assistant loads is not listed: it may import anything, and nothing here imports it.
MAY_IMPORT = {
    "protocol": {"tools"},
    "ui": {"tools", "maintenance"},
    "tools": {"runtime", "chart"},
    "maintenance": {"manager"},
    "runtime": {"manager"},
    "manager": {"review", "briefing"},
    "briefing": {"watching", "history"},
    "review": {"delivery", "measures"},
    "measures": {"watching", "history"},
    "wording": {"alerts"},
    "delivery": {"wording", "watching"},
    "watching": {"alerts", "options"},
    "alerts": {"subscriptions"},
    "subscriptions": {"home"},
    "chart": {"history"},
    "history": {"home"},
    "home": {"common"},
    "options": {"common"},
    "common": {"const"},
    "const": set(),
}


@cache
def imports_by_module():
    graph = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        found = graph[parts] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = (*parts[: -node.level], *(node.module.split(".") if node.module else ()))
                is_package = PACKAGE.joinpath(*base).is_dir()
                found |= {(*base, alias.name) for alias in node.names} if is_package else {base}
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "custom_components" not in ast.unparse(node), path
    return graph


def imported_by(*prefix):
    graph = imports_by_module()
    return {other for one in graph if one[: len(prefix)] == prefix for other in graph[one]}


def reachable_from(package):
    return {package}.union(*map(reachable_from, MAY_IMPORT[package]))


def test_every_package_has_its_place():
    assert {module[0] for module in imports_by_module() if len(module) > 1} < MAY_IMPORT.keys()


def test_no_package_imports_one_above_it():
    wrong = {
        (package, module)
        for package in MAY_IMPORT
        for module in imported_by(package)
        if module[0] not in reachable_from(package)
    }

    assert wrong == set()


def test_history_knows_nothing_of_subscriptions_or_charts():
    assert {module[0] for module in imported_by("history")} == {
        "history",
        "home",
        "common",
        "const",
    }


@pytest.mark.parametrize("package", ["review", "briefing", "measures"])
def test_history_is_asked_through_its_api(package):
    assert {module for module in imported_by(package) if module[0] == "history"} == {
        ("history", "api")
    }


def test_protocol_imports_nothing_from_the_subscription_tool():
    assert [module for module in imported_by("protocol") if module[:2] == ("tools", "manage")] == []


def test_aggregation_neither_reads_nor_formats():
    used = {module[:2] for module in imported_by("history", "aggregate")}

    assert not used & {("history", "recorder"), ("history", "views"), ("common", "replies")}


def test_only_one_package_reads_the_recorder():
    readers = {
        path.parent.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        # The logbook platform only words an event.
        if path != PACKAGE / "logbook.py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        and not getattr(node, "level", 0)
        and ("recorder" in ast.unparse(node) or "logbook" in ast.unparse(node))
    }

    assert readers == {"history/recorder"}


def test_no_modules_import_each_other():
    graph = imports_by_module()

    assert set(TopologicalSorter(graph).static_order()) >= set(graph)
