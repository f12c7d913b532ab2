"""A subscription's conditions on selectors, attributes and two entities."""

import pytest
import voluptuous as vol

from custom_components.ha_claude_mcp.subscriptions.validators import stored_condition
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import Context
from homeassistant.helpers import area_registry as ar, entity_registry as er
from tests.maintenance.test_fault_issues import issues_after
from tests.watch import DOOR, notes_of

BAY, ROOF = "binary_sensor.a1", "binary_sensor.b2"
WINDOW = {"device_class": "window"}


@pytest.fixture(autouse=True)
async def home(watch, hass):
    study = ar.async_get(hass).async_create("Study")
    registry = er.async_get(hass)
    registry.async_get_or_create("binary_sensor", "test", "a1", suggested_object_id="a1")
    registry.async_update_entity(BAY, area_id=study.id)
    await watch.set(DOOR, "off")
    await watch.set(BAY, "off", friendly_name="Bay window", **WINDOW)
    await watch.set("sensor.t1", 20, friendly_name="Bedroom", unit_of_measurement="°C")
    await watch.set("sensor.t2", 50, friendly_name="Outside", unit_of_measurement="°F")
    await watch.set("sensor.power", 5, unit_of_measurement="W")
    await watch.set("climate.hall", "heat", friendly_name="Hall stat", hvac_action="heating")


async def fires(watch):
    before = len(watch.messages)
    await watch.wait(120)
    await watch.set(DOOR, "on", "off")
    return len(watch.messages) > before


async def stored(watch, subscription_id):
    return (await watch.row(subscription_id))["onlyIf"]


@pytest.mark.parametrize(
    ("typed", "kept", "holds"),
    [
        ("Bay window=off", f"{BAY}=off", True),
        ("area:Study & class:window=on", "area:study & class:window=on", False),
        ("class:window!=on", "class:window!=on", True),
        ("Hall stat.hvac_action=heating", "climate.hall.hvac_action=heating", True),
        ("Outside<Bedroom", "sensor.t2<sensor.t1", True),
        ("Outside>Bedroom", "sensor.t2>sensor.t1", False),
    ],
)
async def test_stored_form_and_verdict(watch, typed, kept, holds):
    reply = await watch.create(to_state="on", only_if=[typed])

    assert reply["subscription"]["onlyIf"] == [kept]
    assert await fires(watch) == holds


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("sensor.power<Bedroom", "cannot be compared"),
        ("sensor.t1>lukewarm", "Unknown"),
        ("sensor.t1>domain:sensor", "one entity"),
        ("area:Attic=on", "no area"),
        ("sensor.t1<input_number.door_code", "password or a code"),
        ("spare=on", "Ambiguous"),
        ("spares=on", "too many entities"),
    ],
)
async def test_refusals(watch, condition, cause):
    await watch.set("input_number.door_code", 1234)
    for number in range(20):
        await watch.set(f"switch.relay_{number}", "off", friendly_name=f"Spare {number}")

    reply = await watch.mcp.manage(
        "create", name="Door", event_type="state_changed", only_if=[condition]
    )

    assert cause in reply["error"]


@pytest.mark.parametrize(
    ("condition", "note"),
    [
        ("class:window=on", 'now stands for "Bay window".'),
        ("class:window=wet", 'Did you mean "on"?'),
        ("light.*=on", "matches nothing"),
        ("climate.hall.hvac_acton=heating", 'Did you mean "hvac_action"?'),
        ("sensor.t1=sensor.t2", "is taken as text"),
        ("sensor.t1<sensor.t9", "there is no sensor.t9"),
    ],
)
async def test_notes(watch, condition, note):
    assert note in notes_of(await watch.create(to_state="on", only_if=[condition]))


@pytest.mark.parametrize("text", ["window=on", "area:Living Room=on", "sensor.t1>warm"])
def test_the_stored_form_has_no_names_or_words(text):
    with pytest.raises(vol.Invalid):
        stored_condition(text)


async def test_a_deleted_area_raises_an_issue(watch, hass):
    await watch.subscribe(to_state="on", only_if=["area:Study=on"])

    ar.async_get(hass).async_delete("study")

    assert await issues_after(watch, 2) == [("group_missing", "- “Study”")]


async def test_a_selector_covers_a_new_window(watch):
    await watch.subscribe(to_state="on", only_if=["class:window=on"])
    assert not await fires(watch)

    await watch.set(ROOF, "on", **WINDOW)

    assert await fires(watch)


async def test_units_that_come_to_differ_never_hold(watch):
    made = await watch.subscribe(to_state="on", only_if=["Outside<Bedroom"])

    await watch.set("sensor.t2", 1, unit_of_measurement="W")

    assert not await fires(watch)
    assert "cannot be compared" in str((await watch.health(made))["warnings"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{BAY}.level>sensor.t1", "binary_sensor.bay.level>sensor.t1"),
        (f"sensor.t1>{BAY}.level", "sensor.t1>binary_sensor.bay.level"),
        (f"class:window,!{BAY}=on", "class:window,!binary_sensor.bay=on"),
        ("binary_sensor.a*=on", "binary_sensor.a*,binary_sensor.bay=on"),
        ("class:window=on", "class:window=on"),
    ],
)
async def test_a_rename_is_followed(watch, hass, before, after):
    made = await watch.subscribe(to_state="on", only_if=[before])

    er.async_get(hass).async_update_entity(BAY, new_entity_id="binary_sensor.bay")
    await watch.wait(1)

    assert await stored(watch, made) == [after]


async def test_a_selector_that_takes_nothing_raises_an_issue(watch):
    await watch.subscribe(to_state="on", only_if=["class:window=on"])
    assert await issues_after(watch, 2) == []

    await watch.set(BAY, None)
    assert await issues_after(watch, 2) == [("entity_missing", "- class:window")]

    await watch.set(ROOF, "off", **WINDOW)
    assert await issues_after(watch, 1) == []


@pytest.mark.parametrize(("seconds", "messages"), [(10, 1), (200, 0)])
async def test_a_match_waits_for_a_window_only_during_the_start_up(watch, power, seconds, messages):
    await watch.subscribe(to_state="on", only_if=["class:window=on"])
    await power.stop()
    await watch.set(DOOR, "on")
    await watch.set(ROOF, "unavailable", **WINDOW)
    await power.start()

    await watch.wait(seconds, step=10)
    await watch.set(ROOF, "on", **WINDOW)

    assert len(watch.messages) == messages


@pytest.mark.parametrize("options", [{"exposed_only": True}])
@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("class:window=on", [[ROOF]]),
        ("class:window!=on", []),
        ("class:window!=unavailable", [[BAY, ROOF]]),
        ("class:battery<20", [["binary_sensor.low"]]),
    ],
)
async def test_which_entities_make_a_condition_true(watch, hass, condition, names):
    await watch.set(ROOF, "on", **WINDOW)
    await watch.set("binary_sensor.hidden", "on", **WINDOW)
    await watch.set("binary_sensor.low", "on", device_class="battery")
    await watch.set("sensor.full", 90, device_class="battery")
    for entity_id in hass.states.async_entity_ids():
        async_expose_entity(hass, "conversation", entity_id, "hidden" not in entity_id)

    made = await watch.subscribe(None, mode="while", only_if=condition)

    alerts = watch.entry.runtime_data.supervisor.watches[made].policy.active
    assert [list(alert.match.alongside) for alert in alerts] == names


@pytest.mark.parametrize(("operator", "holds"), [("<", True), (">", False)])
async def test_the_reply_and_the_watch_agree_on_a_thermostats_unit(watch, operator, holds):
    await watch.set("climate.hall", "heat", current_temperature=21)

    condition = f"sensor.t2{operator}climate.hall.current_temperature"
    reply = await watch.create(to_state="off", mode="while", only_if=[condition])
    await watch.settle()

    assert ("already holds" in notes_of(reply)) == holds
    assert bool(watch.messages) == holds


async def test_an_event_is_by_whoever_fired_it(watch, hass, hass_admin_user):
    await watch.set("person.anna", "home", friendly_name="Anna", user_id=hass_admin_user.id)
    await watch.create(None, event_type="doorbell", only_if=["class:window=off"])

    hass.bus.async_fire("doorbell", context=Context(user_id=hass_admin_user.id))
    await watch.settle()

    assert " By Anna." in watch.messages[0]
