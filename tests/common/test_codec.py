"""Stored state goes through one codec."""

from collections import deque
from dataclasses import dataclass, field
from enum import StrEnum, auto
import json

import pytest

from custom_components.ha_claude_mcp.common.codec import DAMAGE, NOT_STORED, decode, encode


class Colour(StrEnum):
    RED = auto()


@dataclass
class Part:
    size: float
    colour: Colour | None = None


@dataclass
class Whole:
    name: str
    parts: dict[str, Part] = field(default_factory=dict)
    times: deque[float] = field(default_factory=deque)
    pairs: tuple[tuple[str, int], ...] = ()
    spare: int = field(default=0, metadata=NOT_STORED)


def test_a_value_comes_back_the_same_through_json():
    whole = Whole("a", {"b": Part(2, Colour.RED)}, deque([1.5]), (("c", 1),))

    assert decode(Whole, json.loads(json.dumps(encode(whole)))) == whole


def test_defaults_and_what_is_not_stored_are_left_out():
    assert encode(Whole("a", {"b": Part(2)}, spare=3)) == {"name": "a", "parts": {"b": {"size": 2}}}


def test_keys_that_no_field_has_are_ignored():
    assert decode(Whole, {"name": "a", "gone": 1, "spare": 3}) == Whole("a")


@pytest.mark.parametrize(
    "data",
    [
        None,
        {},
        {"name": 1},
        {"name": "a", "parts": []},
        {"name": "a", "times": "12"},
        {"name": "a", "pairs": [["c"]]},
        {"name": "a", "parts": {"b": {"size": 1, "colour": "blue"}}},
    ],
)
def test_data_of_the_wrong_shape_is_damage(data):
    with pytest.raises(DAMAGE):
        decode(Whole, data)
