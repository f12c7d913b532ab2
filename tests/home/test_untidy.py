"""Kinds and names in the untidy home, and the manual's recipes over a week in it."""

from datetime import timedelta

import pytest

from homeassistant.util import dt as dt_util
from scripts.harness.untidy.things import IDS, LABELS, PARTS
from scripts.harness.untidy.week import DAY, SEEN_TO, quiet_week
from tests.untidy import QUESTIONS, labels_in, recipes

pytestmark = pytest.mark.parametrize("language", ["en", "de"])


async def test_each_entity_is_of_the_kind_that_a_person_would_say(untidy, mcp):
    kinds = {}
    for domain in {part.domain for _, _, part in PARTS.values()}:
        reply = await mcp.history(f"domain:{domain}", view="now")
        has_kinds = reply["columns"][-1] == "kind"
        kinds |= {LABELS[row[0]]: row[-1] if has_kinds else None for row in reply["rows"]}

    expected = {label: part.kind for label, (_, _, part) in PARTS.items() if part.state}
    # An appliance's power is also of its kind, though the kind alone takes its energy meter.
    powers = {label for label, (_, _, part) in PARTS.items() if part.device_class == "power"}
    assert {(key, kinds[key]) for key in expected.keys() - powers} == {
        (key, expected[key]) for key in expected.keys() - powers
    }


async def test_words_pick_what_a_person_would(untidy, mcp, subtests):
    for english, german, arguments, expected in QUESTIONS:
        for words in (english, german):
            with subtests.test(words):
                reply = await mcp.history(words, view="now", **arguments)
                assert set(labels_in(reply)) == expected
                assert "problems" not in reply


async def test_no_recipe_raises_a_false_alert_in_a_week(watch, untidy, language):
    for label, state in SEEN_TO.items():
        untidy(label, state)
    midnight = dt_util.start_of_local_day() + timedelta(days=1)

    async def wait_until(seconds):
        while (left := midnight.timestamp() + seconds - dt_util.utcnow().timestamp()) > 0:
            await watch.wait(min(left, 1800))

    await watch.wait((midnight - dt_util.now()).total_seconds())
    untidy("Freezer sensor Temperature", -18.5)
    for arguments in recipes().values():
        if language == "de" and "mum" in arguments.get("entity_filter", ""):
            arguments["entity_filter"] = "Mama & kind:motion"
        reply = await watch.mcp.manage("create", **arguments)
        assert reply["success"], reply

    for change in quiet_week():
        await wait_until(change.at)
        untidy(change.entity_id, change.state, change.attributes)
        await watch.settle()
    await wait_until(7 * DAY)

    briefing = "each morning, how the house is"
    assert [
        (event.data["name"], event.data["message"])
        for event in watch.events
        if event.data["name"] != briefing
    ] == []

    # The same recipes do tell of the real thing.
    watch.events.clear()
    for label, state in (
        ("Boiler leak", "on"),
        ("Front door contact Door", "on"),
        ("Freezer sensor Battery state", "low"),
        ("Washing machine Power", 2000),
        ("Anna", "not_home"),
        ("Skylight", "open"),
        ("Outdoor module Temperature", 12),
    ):
        untidy(label, state)
    untidy("Radiator", "heat", {"hvac_action": "heating"})
    await watch.wait(1800, step=300)
    untidy("Washing machine Power", 1)
    await watch.wait(3600, step=300)

    told = {(event.data["name"], event.data["entity_id"]) for event in watch.events}
    assert told == {
        ("of any leak, and wake me", IDS["Boiler leak"]),
        ("of smoke, gas or a leak", IDS["Boiler leak"]),
        (
            "when the door is left open, until it is shut, and then that it is",
            IDS["Front door contact Door"],
        ),
        ("when any battery is low", IDS["Freezer sensor Battery state"]),
        ("when the washing is done", IDS["Washing machine Power"]),
        ("which window is open when the last of us leaves", IDS["Skylight"]),
        ("when the heating runs with a window open", IDS["Skylight"]),
        ("when it is cooler outside than in the bedroom", None),
        ("when the freezer's sensor goes quiet", IDS["Freezer sensor Temperature"]),
    }
