"""Reply sizes and cursors."""

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.common.replies import (
    count_fitting,
    decode_cursor,
    encode_cursor,
    size_of,
)


def test_size_is_in_characters_of_compact_json():
    assert size_of({"a": ["前門", 1]}) == len('{"a":["前門",1]}')


def test_count_fitting_leaves_room_for_commas():
    assert [count_fitting(["ab"] * 3, room) for room in (4, 5, 14, 15, 99)] == [0, 1, 2, 3, 3]


@pytest.mark.parametrize("name", ["", "a", "ab", "前門"])
def test_cursor_gives_back_its_fields(name):
    assert decode_cursor(encode_cursor(name, 1, 2.0), str, int, float) == [name, 1, 2.0]


def test_cursor_that_was_copied_wrongly_or_is_of_another_kind_is_refused():
    good = encode_cursor("sensor.a", 5)
    wrong = [good[:at] + good[at + 1 :] for at in range(len(good))]
    for cursor in (*wrong, "前門", encode_cursor("sensor.a"), encode_cursor("sensor.a", True)):
        with pytest.raises(RefusedError, match="Copy it exactly"):
            decode_cursor(cursor, str, int)
