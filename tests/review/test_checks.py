"""What create says about a subscription that may not do what was meant."""

import pytest

from tests.watch import DOOR, MODEL, WITH_MODEL, notes_of


@pytest.fixture(autouse=True)
async def home(watch):
    await watch.set(DOOR, "off", friendly_name="Front door", device_class="door")
    await watch.set("automation.hui_jia", "on", friendly_name="回家")
    await watch.set("sensor.co2", 1200, unit_of_measurement="ppm", access_token="s3cret")
    await watch.set("sensor.washer", "idle", options=["idle", "running"])
    await watch.set("sensor.words", "anything")
    await watch.set("sensor.away", "unavailable")
    await watch.set("event.bell", "2026-02-17T04:00:00", event_type="press", event_types=["press"])
    await watch.set("weather.home", "sunny", temperature=20)
    await watch.set("climate.hall", "heat", hvac_modes=["heat", "off"], current_temperature=20)
    await watch.set("person.alex", "home")
    await watch.set("zone.work", 0, friendly_name="Work")


async def test_sound_subscription_gets_only_where_and_who(watch):
    reply = await watch.create(to_state="on")

    assert reply["matching_entities"] == {"count": 1, "ids": [DOOR], "names": {DOOR: "Front door"}}
    where, who = reply["notes"]
    assert "Home Assistant's own notifications" in where
    assert "Messages are plain" in who


async def test_guessed_id_matches_nothing_and_the_automation_of_that_name_is_suggested(watch):
    reply = await watch.create("automation.回家", event_type="automation_triggered")

    assert reply["matching_entities"]["count"] == 0
    assert 'matches nothing now. Did you mean automation.hui_jia ("回家")' in notes_of(reply)


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ({"entity_filter": "binary_sensor.dor"}, f"Did you mean {DOOR}"),
        ({"entity_filter": "binry_sensor.*"}, "Did you mean binary_sensor.*"),
        ({"entity_filter": [DOOR, "light.*"]}, '"light.*" matches nothing'),
        ({"entity_filter": [DOOR, "!binary_sensor.*"]}, "all of it is excluded"),
        ({"event_type": "script_started"}, "only about script.*"),
        ({"event_type": "state_change"}, "Did you mean state_changed?"),
        ({"event_type": "zha_event"}, "custom event"),
        ({"event_type": "ha_claude_mcp_notification"}, "never fire"),
        ({"event_type": "call_service", "event_data": {"code": 1}}, 'has no "code"'),
        ({"to_state": "wet"}, 'never has the state "wet". Did you mean "on"?'),
        ({"from_state": "dry"}, 'Did you mean "off"?'),
        ({"entity_filter": "sensor.washer", "to_state": "runing"}, 'Did you mean "running"?'),
        ({"only_if": "person.alex=nothome"}, 'Did you mean "not_home"?'),
        ({"only_if": "person.alx=home"}, "there is no person.alx. Did you mean person.alex"),
        ({"above": 5}, "need a number"),
        ({"entity_filter": "sensor.co2", "to_state": ">25"}, "Use above or below"),
        ({"entity_filter": "event.bell", "to_state": "double"}, 'never has the state "double"'),
        ({"entity_filter": "sensor.away"}, "until it is back: sensor.away"),
        ({"event_type": "my_event"}, "needs an entity_id or a device_id"),
        (
            {"entity_filter": "climate.hall", "to_state": "heating"},
            "hvac_action. Possible: heat, off.",
        ),
        ({"entity_filter": "weather.home", "below": 18}, "one of temperature."),
        ({"entity_filter": "sensor.co2", "attribute": "unit"}, "Known: unit_of_measurement."),
        ({"to_state": "off"}, f"already holds for {DOOR}; it fires only when"),
        ({"entity_filter": "sensor.co2", "above": 1000, "for_seconds": 9}, "counts from now"),
        ({"entity_filter": None}, "noisy: it matches every state_changed"),
        ({"entity_filter": "sensor.co2"}, "noisy: it matches every new reading"),
    ],
)
async def test_doubt_is_noted(watch, arguments, note):
    assert note in notes_of(await watch.create(**arguments))


@pytest.mark.parametrize(
    "arguments",
    [
        {"to_state": "unavailable"},
        {"entity_filter": "event.bell", "attribute": "event_type", "to_state": "press"},
        {"to_state": "ON", "mode": "while", "only_if": ["person.alex=work", "sensor.co2>5"]},
        {"entity_filter": "sensor.words", "to_state": "whatever"},
        {"entity_filter": "sensor.co2", "above": 1500},
        {"entity_filter": None, "event_type": "automation_triggered"},
    ],
)
async def test_no_false_doubt(watch, arguments):
    assert len((await watch.create(**arguments))["notes"]) == 2


async def test_many_entities_look_noisy(watch, hass):
    for number in range(40):
        hass.states.async_set(f"light.lamp_{number}", "on")

    reply = await watch.create("light.*")

    assert (reply["matching_entities"]["count"], len(reply["matching_entities"]["ids"])) == (40, 5)
    assert "every change of 40 entities" in notes_of(reply)


async def test_duplicate_and_namesake_are_noted(watch):
    first = await watch.subscribe([DOOR, "sensor.words"], name="First")

    twin = await watch.create(["sensor.words", DOOR], name="Second")
    namesake = await watch.create(name="first")

    assert f'duplicate of "First" (id {first})' in notes_of(twin)
    assert "has the same name" in notes_of(namesake)


async def test_unknown_target_is_refused_with_those_that_exist(watch, phone, chat):
    reply = await watch.mcp.manage("create", name="A", event_type="a", notify="mobile_app_pixl")

    assert reply["suggestions"][0] == phone.target
    assert "notify.chat" in reply["error"]
    assert "send_message" not in reply["error"]
    assert (await watch.mcp.manage("list"))["count"] == 0


async def test_notes_name_the_target_or_offer_one(watch, phone):
    assert f"Messages go to {phone.target}." in notes_of(await watch.create(notify=phone.target))
    assert f"set notify to one of {phone.target}" in notes_of(await watch.create())


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_notes_name_the_model(watch, model):
    assert f"written by {MODEL}" in notes_of(await watch.create())
    await model.async_remove()
    assert f"not written by {MODEL}: it does not exist" in notes_of(await watch.create())


async def test_list_repeats_what_keeps_a_subscription_from_firing(watch):
    typo = await watch.subscribe(event_type="state_change")
    wrong_state = await watch.subscribe(to_state="wet")
    sound = await watch.subscribe(to_state="off")

    assert "Did you mean state_changed?" in (await watch.health(typo))["warnings"][0]
    assert "never has the state" in (await watch.health(wrong_state))["warnings"][0]
    assert "warnings" not in await watch.health(sound)
