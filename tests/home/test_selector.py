"""Entity patterns."""

from fnmatch import fnmatchcase
from itertools import product

import pytest

from custom_components.ha_claude_mcp.home.selector import Selector
from custom_components.ha_claude_mcp.home.traits import NO_TRAITS

ENTITIES = ["light.hall", "light.porch", "switch.porch"]


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (None, ENTITIES),
        ([], ENTITIES),
        (["switch.porch", "light.gone", "light.hall"], ["light.hall", "switch.porch"]),
        (["*.porch"], ["light.porch", "switch.porch"]),
        (["!light.hall", "light.*"], ["light.porch"]),
        (["!*porch"], ["light.hall"]),
        (["light.hall", "!light.*"], []),
        (["light", "hall"], []),
    ],
)
def test_select(patterns, expected):
    assert Selector(patterns).select(ENTITIES[::-1], lambda _: NO_TRAITS) == expected


def test_every_short_pattern_agrees_with_fnmatch():
    def words(letters):
        return ["".join(word) for size in range(1, 6) for word in product(letters, repeat=size)]

    texts = sorted(words("a."))
    for pattern in words("a.*"):
        expected = [text for text in texts if fnmatchcase(text, pattern)]
        assert Selector([pattern]).select(texts, lambda _: NO_TRAITS) == expected, pattern


def test_many_stars_do_not_backtrack():
    assert not Selector(["*a" * 100 + "*b*"]).matches("a" * 255, NO_TRAITS)
