"""`message`: the asker's own text, filled in."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import area_registry as ar, entity_registry as er
from homeassistant.setup import async_setup_component
from tests.watch import DOOR, MODEL, WITH_MODEL, notes_of

LOCK = "lock.front_door"
OUTSIDE = "sensor.outside"
CELSIUS = {"unit_of_measurement": "°C", "device_class": "temperature"}
FRONT = {"device_class": "door", "friendly_name": "Front door"}
ADDED = {"event_type": "shopping_list_updated", "event_data": {"action": "add"}}


@pytest.fixture
async def shopping(hass, watch):
    entry = MockConfigEntry(domain="shopping_list")
    entry.add_to_hass(hass)
    # The router is frozen once a client has come, and the list's own routes are of no use here.
    hass.http.register_view = lambda _view: None
    assert await hass.config_entries.async_setup(entry.entry_id)

    async def call(action, name):
        await hass.services.async_call("shopping_list", action, {"name": name}, blocking=True)
        await watch.settle()

    return call


async def refusal(watch, **arguments):
    defaults = {"name": "Watch", "event_type": "state_changed"}
    reply = await watch.mcp.manage("create", **defaults | arguments)
    assert not reply["success"], reply
    return reply["error"]


async def test_every_placeholder_of_a_change(watch, hass):
    assert await async_setup_component(hass, "binary_sensor", {})
    hall = ar.async_get(hass).async_create("Hall")
    registry = er.async_get(hass)
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="door")
    registry.async_update_entity(DOOR, area_id=hall.id)
    await watch.set(DOOR, "off", **FRONT, battery=80)
    await watch.set(OUTSIDE, 4.5, **CELSIUS)
    text = "{name} in {area}: {from} to {state} for {duration} at {time}, "
    text += "{attribute.battery}, {sensor.outside}"

    reply = await watch.create(to_state="open", for_seconds=300, message=text)
    await watch.set(DOOR, "on", **FRONT, battery=79)
    await watch.set(OUTSIDE, -1, **CELSIUS)
    await watch.wait(300, step=30)

    assert reply["sample_message"].startswith("Front door in Hall: closed to open for 5 min at 12")
    assert "description" not in notes_of(reply)
    assert watch.messages == ["Front door in Hall: closed to open for 5 min at 12:05, 79, -1 °C"]


async def test_what_was_added_to_the_shopping_list(watch, shopping):
    reply = await watch.create(None, **ADDED, message="Auf der Liste: {data.item.name}")

    await shopping("add_item", "Milch")
    await shopping("complete_item", "Milch")
    for item in ("Eier", "Brot"):
        await shopping("add_item", item)
    await watch.wait(120, step=30)

    assert reply["sample_message"] == "Auf der Liste: <item.name>"
    # The cooldown gathers the later ones, and loses none.
    assert watch.messages[0] == "Auf der Liste: Milch"
    assert watch.messages[1].splitlines()[:2] == ["Auf der Liste: Eier", "Auf der Liste: Brot"]
    assert len(watch.messages) == 2


@pytest.mark.parametrize("path", ["item", "name", "item.name"])
async def test_data_is_found_at_any_depth(watch, shopping, path):
    await watch.create(None, **ADDED, message=f"New: {{data.{path}}}")

    await shopping("add_item", "Milk")

    assert watch.messages == ["New: Milk"]


async def test_a_value_that_is_missing_is_followed_by_the_facts(watch, shopping):
    await watch.create(None, **ADDED, message="New: {data.product}")

    await shopping("add_item", "Milk")

    own, plain = watch.messages[0].splitlines()
    assert (own, "action: add" in plain) == ("New: (not known)", True)


async def test_who_unlocked_the_door_by_the_keypads_name(watch):
    await watch.set(LOCK, "locked", changed_by="Auto Lock")
    reply = await watch.create(LOCK, to_state="unlocked", message="{by} has unlocked the door.")

    await watch.set(LOCK, "unlocked", changed_by="Keypad Cleaner")
    await watch.set(LOCK, "locked", changed_by="Auto Lock")
    await watch.wait(120)
    await watch.set(LOCK, "unlocked", changed_by="Code 481516")

    assert reply["sample_message"] == "somebody has unlocked the door."
    assert watch.messages[0] == "Keypad Cleaner has unlocked the door."
    assert (len(watch.messages), "481516" in watch.messages[1]) == (2, False)


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("It is {state}", "It is 31 °C"),
        ("It is {state}°C, or {state} °C!", "It is 31°C, or 31 °C!"),
        ("{{ State }} in { NAME }", "31 °C in outside"),
        ("{Sensor.Outside.state} :-{", "31 °C :-{"),
        ("熱死了：{state}\n快開冷氣", "熱死了：31 °C\n快開冷氣"),
    ],
)
async def test_as_people_type_it(watch, text, filled):
    await watch.set(OUTSIDE, 20, **CELSIUS)
    await watch.create(OUTSIDE, above=30, message=text)

    await watch.set(OUTSIDE, 31, **CELSIUS)

    assert watch.messages == [filled]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"message": "{value}"}, "{name}, {area}, {state}"),
        ({"message": "{{ states('sensor.outside') }}"}, "nothing is evaluated"),
        ({"message": "{% if true %}x{% endif %}"}, "nothing is evaluated"),
        ({"message": "{name.__class__}"}, "not a placeholder"),
        ({"message": "{sensor.outsdie}"}, "Did you mean sensor.outside?"),
        ({"message": "{data.text}", "entity_filter": DOOR}, "attribute.NAME"),
        ({"message": "{duration}", "entity_filter": DOOR}, "needs forSeconds"),
        ({"message": "{from}", "event_type": "tag_scanned"}, "before one change"),
        ({"message": "{by}", "at": "10:00"}, "who caused"),
        ({"message": "{state}", "at": "10:00"}, "about no entity"),
    ],
)
async def test_what_would_never_have_a_value_is_refused(watch, arguments, cause):
    await watch.set(OUTSIDE, 20, **CELSIUS)

    assert cause in await refusal(watch, **arguments)


async def test_a_value_is_text_and_no_placeholder_or_command(watch):
    await watch.set(OUTSIDE, 20, **CELSIUS)
    await watch.subscribe(None, event_type="telegram_text", message="{data.text}")

    for text in ("{sensor.outside} {{ 1 + 1 }}", "clear_notification", "one\nFire!"):
        await watch.fire("telegram_text", {"text": text})

    assert watch.messages == ["{sensor.outside} {{ 1 + 1 }}", "clear_notification.", "one Fire!"]


async def test_a_follow_up_names_every_caller(watch):
    await watch.set("sensor.caller", "Alice")
    reply = await watch.create("sensor.caller", message="Call from {state}")
    assert "also back to a resting value" in notes_of(reply)

    await watch.set("sensor.caller", "Bob", "Carol", "Dave")
    await watch.wait(30)
    await watch.wait(30)

    assert "\n".join(watch.messages).splitlines()[:3] == [
        f"Call from {name}" for name in ("Bob", "Carol", "Dave")
    ]


async def test_a_resting_value_that_is_left_out_needs_no_note(watch):
    await watch.set("sensor.caller", "idle")

    reply = await watch.create("sensor.caller", only_if="sensor.caller!=idle", message="{state}")

    assert "resting value" not in notes_of(reply)


async def test_the_sample_of_an_attribute_does_not_come_from_a_state(watch):
    await watch.set("climate.hall", "heat", hvac_modes=["heat", "off"], temperature=21)

    reply = await watch.create("climate.hall", attribute="temperature", message="Was {from}")

    assert reply["sample_message"] == "Was 21 °C"


async def test_a_keypads_code_in_an_event_is_hidden(watch):
    await watch.subscribe(None, event_type="keypad", message="By {data.changed_by}")

    await watch.fire("keypad", {"changed_by": "4711"})

    assert watch.messages == ["By (hidden)"]


async def test_secrets_stay_hidden(watch, hass, tmp_path):
    pin = "input_text.gate"
    await watch.set(pin, "7311", mode="password")
    await watch.set("camera.porch", "idle", access_token="f00dfeed")
    await watch.set(LOCK, "locked")
    text = (
        "{data.code} {data.service_data} {data.note} {input_text.gate} {camera.porch.access_token}"
    )
    reply = await watch.create(None, event_type="call_service", message=f"{text} {{data.value}}")
    await watch.mcp.manage("snooze", name="Watch", for_seconds=60)

    for domain, data in (
        ("lock", {"entity_id": LOCK, "code": "4815", "note": "used 4815"}),
        ("input_text", {"entity_id": pin, "value": "9942"}),
    ):
        await watch.fire("call_service", {"domain": domain, "service": "x", "service_data": data})
    await watch.wait(2, step=1)
    stored = (tmp_path / ".storage" / "ha_claude_mcp.pending").read_text()
    await watch.wait(60)

    assert "{data.code} may hold a code" in notes_of(reply)
    assert "used (hidden)" in watch.messages[0]
    for secret in ("4815", "7311", "f00dfeed", '"9942"', " 9942"):
        assert secret not in f"{reply['sample_message']} {watch.messages}"
        assert f'"{secret}"' not in stored


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_an_entity_that_is_not_exposed_is_not_quoted(watch, hass):
    await watch.set(DOOR, "off", **FRONT)
    await watch.set("person.anna", "Clinic")
    async_expose_entity(hass, "conversation", DOOR, True)
    arguments = {"to_state": "on", "message": "Anna is at {person.anna}", "cooldown_seconds": 0}
    refused = await refusal(watch, entity_filter=DOOR, **arguments)
    async_expose_entity(hass, "conversation", "person.anna", True)
    await watch.create(**arguments)
    await watch.set(DOOR, "on", "off", **FRONT)

    async_expose_entity(hass, "conversation", "person.anna", False)
    await watch.set(DOOR, "on", **FRONT)

    assert "no entity's id" in refused
    assert watch.messages == ["Anna is at Clinic", "Anna is at (not known)"]
    assert [entry["message"] for entry in await watch.inbox()] == watch.messages[1:]


async def test_the_sidebar_keeps_it_from_other_users(watch, hass_read_only_user):
    await watch.set(DOOR, "off", **FRONT)
    await watch.create(to_state="on", message="The key is under the mat")

    await watch.set(DOOR, "on", **FRONT)

    assert [item["message"].splitlines()[0] for item in watch.shown] == [
        "Front door opened at 12:00."
    ]


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_it_takes_the_place_of_the_writer(watch, model):
    await watch.set(DOOR, "off")
    reply = await watch.create(to_state="on", message="Shut it", description="Be nice")

    await watch.set(DOOR, "on")

    assert (watch.messages, model.prompts) == (["Shut it"], [])
    assert MODEL not in notes_of(reply)


async def test_a_reminder_has_the_present_values_and_an_all_clear_is_plain(watch):
    await watch.set(DOOR, "off", **FRONT)
    await watch.set(OUTSIDE, 4, **CELSIUS)
    await watch.create(
        to_state="on",
        for_seconds=60,
        repeat_seconds=600,
        notify_resolved=True,
        message="Open for {duration}, and it is {sensor.outside}.",
    )

    await watch.set(DOOR, "on", **FRONT)
    await watch.wait(60, step=10)
    await watch.set(OUTSIDE, 2, **CELSIUS)
    await watch.wait(600, step=60)
    await watch.set(DOOR, "off", **FRONT)

    assert watch.messages[:2] == [
        "Open for 1 min, and it is 4 °C.",
        "Reminder: Open for 11 min, and it is 2 °C.",
    ]
    assert watch.messages[2].startswith("All clear: Front door is closed")


async def test_a_check_does_not_say_it_of_what_has_no_value(watch):
    for name, state in (("front", "unlocked"), ("back", "unlocked"), ("shed", "unavailable")):
        await watch.set(f"lock.{name}", state)
    await watch.create("lock.*", to_state="unlocked", at=["12:10", "12:20"], message="Lock {name}!")

    await watch.wait(600)
    for name in ("front", "back"):
        await watch.set(f"lock.{name}", "locked")
    await watch.wait(600)

    assert watch.messages[0] == "Lock back and front!\nNo value from: shed."
    assert watch.messages[1].startswith("“Watch” could not be checked")


@pytest.mark.parametrize(
    ("text", "lines"),
    [("{name} is open", ["a is open", "b is open"]), ("Shut it", ["Shut it", "a ", "b "])],
)
async def test_a_digest_says_which_entities(watch, text, lines):
    for name in "ab":
        await watch.set(f"binary_sensor.{name}", "off", device_class="window")
    key = await watch.subscribe("binary_sensor.*", to_state="on", message=text)
    await watch.mcp.manage("snooze", id=key, for_seconds=30)
    await watch.mcp.manage("update", id=key, priority="critical")

    for name in "ab":
        await watch.set(f"binary_sensor.{name}", "on", device_class="window")
    await watch.wait(30)

    told = watch.messages[0].splitlines()[1:]
    assert [line[: len(start)] for line, start in zip(told, lines, strict=True)] == lines


async def test_values_are_those_of_the_match_also_after_a_crash(watch, power):
    await watch.set(OUTSIDE, 4, **CELSIUS)
    text = "{data.who} rang at {sensor.outside}"
    key = await watch.subscribe(None, event_type="bell", message=text)
    await watch.mcp.manage("snooze", id=key, for_seconds=600)
    await watch.fire("bell", {"who": "Ann"})

    await power.crash()
    await watch.set(OUTSIDE, 9, **CELSIUS)
    await power.start()
    await watch.wait(600, step=60)

    assert watch.messages == ["Ann rang at 4 °C\nThat was at 12:00."]


async def test_it_follows_a_rename(watch, hass):
    registry = er.async_get(hass)
    registry.async_get_or_create("sensor", "test", "1", suggested_object_id="outside")
    await watch.set(OUTSIDE, 4, **CELSIUS)
    await watch.set(DOOR, "off")
    key = await watch.subscribe(to_state="on", message="It is {sensor.outside}")

    registry.async_update_entity(OUTSIDE, new_entity_id="sensor.garden")
    await watch.set(OUTSIDE, None)
    await watch.set("sensor.garden", 5, **CELSIUS)
    await watch.set(DOOR, "on")

    assert (await watch.row(key))["message"] == "It is {sensor.garden}"
    assert watch.messages == ["It is 5 °C"]


async def test_an_attribute_that_nothing_has_gets_a_note(watch):
    await watch.set(DOOR, "off", battery_level=80)

    reply = await watch.create(to_state="on", message="{attribute.battery_levle}")

    assert 'Did you mean "battery_level"' in notes_of(reply)


@pytest.mark.parametrize(("message", "is_noted"), [("Ran for {duration}", True), ("Done", False)])
async def test_the_duration_of_a_cycle_is_not_taken_for_its_run(watch, message, is_noted):
    await watch.set("sensor.washer", 0, device_class="power", unit_of_measurement="W")

    reply = await watch.create(
        "sensor.washer", below=5, reset_at=100, for_seconds=180, message=message
    )

    assert ("not how long an appliance ran" in notes_of(reply)) is is_noted
