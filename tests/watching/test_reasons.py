"""The debug log tells why a subscription did or did not fire, and gives nothing else away."""

import logging

import pytest

from homeassistant.exceptions import HomeAssistantError
from tests.watch import DOOR

LOGGER = "custom_components.ha_claude_mcp"
SENT = "sent to 'notify.persistent_notification'"


@pytest.fixture
def log(caplog):
    """Returns what was logged about a subscription and an entity or event type."""
    caplog.set_level(logging.DEBUG, LOGGER)

    def lines(subscription_id, about=DOOR):
        start = f"Subscription 'Watch' (id '{subscription_id}') on '{about}': "
        return [line.removeprefix(start) for line in caplog.messages if line.startswith(start)]

    return lines


@pytest.mark.parametrize(
    ("arguments", "states", "reason"),
    [
        ({}, ["a"], "this is the entity's first value, which is not a change"),
        ({}, ["a", "unavailable"], "the entity is unavailable, unknown or removed"),
        ({}, ["a", "unavailable", "a"], "the entity is back with the value that it had before"),
        ({"to_state": "c"}, ["a", "b"], "the new value is not in to_state"),
        ({"to_state": "a"}, ["a", "b"], "the new value is not in to_state"),
        ({"from_state": "c"}, ["a", "b"], "the old value is not in from_state"),
        ({"above": 5}, [1, 2], "the new value does not meet above or below"),
        ({"above": 5}, [6, 7], "the old value already met above or below"),
        ({"attribute": "level"}, ["a", "b"], "the watched value did not change"),
        ({"only_if": "sun.sun=below_horizon"}, ["a", "b"], "only_if is false"),
        ({"between": "22:00-06:00"}, ["a", "b"], "the time is outside the hours in between"),
    ],
)
async def test_change_that_does_not_match(watch, log, arguments, states, reason):
    await watch.set("sun.sun", "above_horizon")
    made = await watch.subscribe("sensor.*", **arguments)

    await watch.set("sensor.level", *states)

    lines = log(made, "sensor.level")
    assert (len(lines), lines[-1], watch.messages) == (len(states), f"no match: {reason}", [])


async def test_hold(watch, log):
    await watch.set(DOOR, "off")
    made = await watch.subscribe(to_state="on", for_seconds=60)

    await watch.set(DOOR, "on", "off", "on")
    await watch.wait(60)

    assert log(made) == [
        "no match: the for_seconds hold started",
        "no match: the for_seconds hold ended early",
        "no match: the for_seconds hold started",
        "the for_seconds hold is complete",
        "matched",
        SENT,
    ]


@pytest.mark.parametrize(
    ("cooldown", "sent", "limit"),
    [(60, 1, "the cooldown"), (0, 10, "the limit of 10 messages a minute")],
)
async def test_match_that_is_held_back(watch, log, cooldown, sent, limit):
    await watch.set(DOOR, "first")
    made = await watch.subscribe(cooldown_seconds=cooldown)

    await watch.set(DOOR, *range(sent + 1))
    await watch.wait(60)

    held = ["matched", f"held back for later by {limit}", SENT]
    assert log(made) == ["matched", SENT] * sent + held


async def test_target_that_fails(watch, log, phone):
    await watch.set(DOOR, "off")
    made = await watch.subscribe(notify=phone.target)
    phone.script = [HomeAssistantError("No signal")] * 3

    await watch.set(DOOR, "on")
    await watch.wait(30, step=1)

    attempts = [f"an attempt to send to '{phone.target}' failed"] * 3
    assert log(made) == ["matched", *attempts, SENT, f"sent to '{phone.target}'"]


async def test_other_events(watch, hass, log):
    made = await watch.subscribe(event_type="knock", event_data={"times": 2})
    own = watch.entry.runtime_data.guard.new_context("")

    await watch.fire("knock", {"entity_id": "binary_sensor.gate", "times": 2})
    await watch.fire("knock", {"entity_id": DOOR, "times": 1})
    hass.bus.async_fire("knock", {"entity_id": DOOR, "times": 2}, context=own)
    await watch.mcp.manage("disable", id=made)

    assert log(made, "knock") == [
        "listening",
        "no match: the event names no entity in entity_filter",
        "no match: the event does not have what event_data asks for",
        "no match: one of this integration's own messages caused the event",
        "not listening: it is disabled",
    ]


async def test_expiry(watch, log):
    made = await watch.subscribe(expires_at="1h")

    await watch.wait(3600)

    assert log(made, "state_changed") == ["listening", "not listening: it has expired"]


async def test_log_holds_no_state_or_event_data_and_quotes_the_name(watch, log, caplog):
    await watch.subscribe(name="100%s 'sure'", cooldown_seconds=60)
    await watch.subscribe(event_type="knock")

    await watch.set(DOOR, "private_a", "private_b", "private_c", note="private_d")
    await watch.fire("knock", {"entity_id": DOOR, "message": "private_e"})

    ours = [record.getMessage() for record in caplog.records if record.name.startswith(LOGGER)]
    assert len(watch.messages) == 2
    assert any(line.startswith("Subscription \"100%s 'sure'\" ") for line in ours)
    assert "private" not in " ".join(ours)
