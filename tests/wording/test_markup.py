"""Control characters reach no target, and what emoji and scripts need does."""

import pytest

from custom_components.ha_claude_mcp.wording.markup import strip_controls
from tests.watch import DOOR, WITH_MODEL


def test_emoji_scripts_and_line_breaks_are_kept():
    family = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
    scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    text = f"{family}{scotland}\u2764\ufe0f\n\u0645\u06cc\u200c\u0631\u0648\u062f\u200f 前門"

    assert strip_controls(text) == text
    assert strip_controls("a\r\nb\u2028c\td\x00\x1b\x9b\u202e\u2066") == "a\nb\nc d"


async def test_names_lose_their_control_characters(watch, phone, chat):
    targets = [phone.target, "notify.chat", "notify.persistent_notification"]
    await watch.subscribe(name="Do\u202eor", notify=targets)

    await watch.set(DOOR, "off", "on", friendly_name="Fr\x07ont\u202e\x1b")

    expected = ("Door", "Front changed from off to on at 12:00.")
    assert chat.received == [expected]
    for message in (*phone.received, *watch.shown):
        assert (message["title"], message["message"]) == expected
    assert (len(phone.received), len(watch.shown), watch.messages) == (1, 1, [expected[1]])


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_model_s_text_loses_them_and_they_hide_no_command(watch, model):
    model.script = ["Open\u202e.\nShut\x08 it.", "clear_\x00notification"]
    await watch.subscribe()

    await watch.set(DOOR, "off", "on", "off")

    assert watch.messages == ["Open.\nShut it.", "door closed at 12:00."]
