"""Each Repairs issue that a person can act on has a flow that fixes it."""

import asyncio
import json

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.maintenance import fault_issues
from custom_components.ha_claude_mcp.repairs import CHOICES
from homeassistant.components.homeassistant.exposed_entities import (
    async_expose_entity,
    async_should_expose,
)
from homeassistant.components.repairs import repairs_flow_manager
from homeassistant.helpers import area_registry as ar, entity_registry as er
from tests.defaults.phones import App
from tests.repairs import choose, details, issues, open_issue
from tests.test_translations import UI, assert_explained
from tests.ui.configure import configure
from tests.ui.form_driver import stored_file
from tests.watch import DOOR, MODEL, WITH_MODEL

from .archives import held, leave_file, path_in, restart_with, settle, spoil

NEW, WINDOW = "binary_sensor.0x00158d_contact", "binary_sensor.window"
CONTACT = {"device_class": "door"}


@pytest.fixture
async def home(watch):
    for entity_id, name in ((DOOR, "Back door"), (NEW, "New door"), (WINDOW, "Window")):
        await watch.set(entity_id, "off", friendly_name=name, **CONTACT)
    return watch


async def lose(watch, entity_id):
    await watch.set(entity_id, None)
    await watch.wait(120, step=60)


async def hand_over(hass, issue_id, option):
    """Pick an option, and return the page that the frontend goes on to."""
    kind, flow_id = (await choose(hass, await open_issue(hass, issue_id), option))["next_flow"]
    flows = (
        hass.config_entries.options if kind == "options_flow" else hass.config_entries.subentries
    )
    choice = {"next_step_id": "options"} if kind == "options_flow" else None
    return await flows.async_configure(flow_id, choice)


async def answer(hass, page, **given):
    if page["type"] == "form":
        assert_explained("config_subentries.subscription", page)
    return await hass.config_entries.subentries.async_configure(page["flow_id"], given)


async def save(watch, review):
    assert (await answer(watch.hass, review, next_step_id="save"))["reason"] == "saved"
    await watch.settle()


def test_every_choice_has_its_text():
    offered = {(str(key), choice) for key, choices in CHOICES.items() for choice in choices}
    parts = (key.split(".") for key in UI["en"] if key.startswith("issues."))
    worded = {(key[1], key[-1]) for key in parts if key[-2] == "menu_options"}

    assert offered <= worded
    assert {key for key, _ in worded - offered} == {
        *("not_saving", "core_changed", "archive_newer", "archive_failing")
    }


async def test_another_entity_takes_the_place_of_a_missing_one_in_every_role(home, hass):
    key = await home.subscribe(to_state="on", only_if=f"{DOOR}=on", message=f"It is {{{DOOR}}}")
    await lose(home, DOOR)
    assert await details(hass, f"entity_missing_{key}") == "- “Back door”"

    form = await hand_over(hass, f"entity_missing_{key}", "replace")
    assert form["description_placeholders"]["lost"] == "Back door"
    review = await answer(hass, form, other=NEW)
    assert "New door" in review["description_placeholders"]["sentence"]
    assert (await home.row(key))["entityFilter"] == [DOOR]
    await save(home, review)

    assert issues(hass) == {}
    await home.set(NEW, "on", **CONTACT)
    assert home.messages == ["It is on"]


async def test_one_of_several_can_be_left_out_but_not_the_last(home, hass):
    key = await home.subscribe([DOOR, WINDOW], to_state="on")
    await home.set(WINDOW, None)
    await lose(home, DOOR)

    second = await answer(hass, await hand_over(hass, f"entity_missing_{key}", "replace"))
    assert second["description_placeholders"]["lost"] == "Window"
    refused = await answer(hass, second)
    assert refused["errors"] == {"base": "cannot_do_without"}
    await save(home, await answer(hass, refused, other=NEW))

    assert (await home.row(key))["entityFilter"] == [NEW]


async def test_a_condition_is_not_dropped_in_silence(home, hass):
    key = await home.subscribe([DOOR, WINDOW], to_state="on", only_if=f"{DOOR}=off")
    await lose(home, DOOR)

    refused = await answer(hass, await hand_over(hass, f"entity_missing_{key}", "replace"))

    assert refused["errors"] == {"base": "cannot_do_without"}


async def test_an_offline_sensor_that_a_kind_takes_can_be_left_out(home, hass):
    await home.set("binary_sensor.bath", "off", device_class="moisture")
    await home.set("binary_sensor.cellar", "off", "unavailable", device_class="moisture")
    key = await home.subscribe("kind:leak", to_state="on")
    await home.wait(3600, step=1800)
    await home.wait(120, step=60)

    await save(home, await answer(hass, await hand_over(hass, f"entity_offline_{key}", "replace")))

    assert (await home.row(key))["entityFilter"] == ["kind:leak", "!binary_sensor.cellar"]
    assert issues(hass) == {}


async def test_a_spare_that_was_left_out_is_watched_once_it_is_chosen(home, hass):
    await home.set("binary_sensor.spare", "off", device_class="moisture")
    await home.set("binary_sensor.cellar", "off", "unavailable", device_class="moisture")
    key = await home.subscribe(["kind:leak", "!binary_sensor.spare"], to_state="on")
    await home.wait(3600, step=1800)
    await home.wait(120, step=60)

    form = await hand_over(hass, f"entity_offline_{key}", "replace")
    await save(home, await answer(hass, form, other="binary_sensor.spare"))
    await home.set("binary_sensor.spare", "on", device_class="moisture")

    assert home.entity_ids[-1] == "binary_sensor.spare"


async def test_what_only_a_conditions_kind_takes_is_not_offered_for_replacing(home, hass):
    await home.set("binary_sensor.hall", "off", "unavailable", device_class="motion")
    key = await home.subscribe(to_state="on", only_if="kind:motion=off")
    await home.wait(3600, step=1800)
    await home.wait(120, step=60)

    assert "replace" not in (await open_issue(hass, f"entity_offline_{key}"))["menu_options"]


async def test_a_person_who_cannot_be_told_is_still_watched(home, hass, hass_admin_user, chat):
    app = App(hass, hass_admin_user).load()
    await home.set("person.anna", "home", user_id=hass_admin_user.id)
    key = await home.subscribe(to_state="on", notify="person.anna", only_if="person.anna=home")
    await hass.config_entries.async_remove(app.entry.entry_id)
    await home.wait(120, step=60)

    form = await hand_over(hass, f"person_unreachable_{key}", "replace")
    await save(home, await answer(hass, form, other="notify.chat"))

    row = await home.row(key)
    assert (row["notify"], row["onlyIf"]) == (["notify.chat"], ["person.anna=home"])


@pytest.mark.parametrize(
    ("arguments", "old", "new", "stored"),
    [
        ({"only_if": "sensor.old>40"}, "°F", "°C", {"onlyIf": ["sensor.new>40 °F"]}),
        ({"only_if": "sensor.old>2"}, "kW", "W", {"onlyIf": ["sensor.new>2 kW"]}),
        ({"only_if": "sensor.old>2"}, "W", "W", {"onlyIf": ["sensor.new>2"]}),
        ({"only_if": "sensor.old>2"}, "W", "kWh", None),
        ({"entity_filter": "sensor.old", "above": 100}, "W", "kW", {"boundUnits": {"power": "W"}}),
        ({"entity_filter": "sensor.old", "above": 100}, "W", "kWh", None),
    ],
)
async def test_a_bound_keeps_its_unit(home, hass, arguments, old, new, stored):
    await home.set("sensor.old", 1, unit_of_measurement=old)
    await home.set("sensor.new", 1, unit_of_measurement=new)
    key = await home.subscribe(**arguments)
    await lose(home, "sensor.old")

    form = await hand_over(hass, f"entity_missing_{key}", "replace")
    page = await answer(hass, form, other="sensor.new")

    if stored is None:
        assert page["errors"] == {"base": "cannot_replace"}
    else:
        await save(home, page)
        assert (await home.row(key)).items() >= stored.items()


async def test_a_double_click_answers_one_question_and_an_edit_meanwhile_stays(home, hass):
    key = await home.subscribe([DOOR, WINDOW], to_state="on")
    await home.set(WINDOW, None)
    await lose(home, DOOR)
    form = await hand_over(hass, f"entity_missing_{key}", "replace")

    pages = await asyncio.gather(*(answer(hass, form, other=NEW) for _ in "12"))
    await home.mcp.manage("update", id=key, only_if=f"{NEW}=on")

    assert [page["description_placeholders"]["lost"] for page in pages] == ["Window"] * 2
    await save(home, await answer(hass, pages[0]))
    row = await home.row(key)
    assert (row["entityFilter"], row["onlyIf"]) == ([NEW], [f"{NEW}=on"])


async def test_a_subscription_beyond_the_limit_of_issues_is_broken_too(home, monkeypatch):
    monkeypatch.setattr(fault_issues, "_MAX_ISSUES", 1)
    for name in "AB":
        await home.subscribe(name=name)

    await lose(home, DOOR)
    await home.wait(10, step=5)

    assert len(issues(home.hass)) == 1
    assert [row.title for row in home.entry.subentries.values()] == ["⚠️ Broken · A", "⚠️ Broken · B"]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_only_what_was_listed_is_exposed(home, hass):
    key = await home.subscribe(to_state="on")
    async_expose_entity(hass, "conversation", DOOR, False)
    async_expose_entity(hass, "conversation", WINDOW, False)
    await home.wait(120, step=60)
    page = await open_issue(hass, f"entity_hidden_{key}")
    await home.mcp.manage("update", id=key, entity_filter=[DOOR, WINDOW])
    await home.settle()

    await choose(hass, page, "expose")

    assert [async_should_expose(hass, "conversation", it) for it in (DOOR, WINDOW)] == [True, False]


async def test_with_nothing_to_restore_it_asks_first(home, hass):
    path = stored_file(hass)
    path.write_text('[{"name": "Mine",')
    await home.wait(2, step=0.25)
    page, flows = await open_issue(hass, "unreadable_file"), repairs_flow_manager(hass)

    question = await flows.async_configure(page["flow_id"], {"next_step_id": "restore"})
    assert (question["type"], path.read_text()) == ("form", '[{"name": "Mine",')
    await flows.async_configure(page["flow_id"], {})

    assert json.loads(path.read_text())["data"]["subscriptions"] == []


@pytest.mark.parametrize("other", ["camera.new", None])
async def test_a_camera_is_replaced_or_left_out(home, hass, other):
    for camera in ("camera.old", "camera.new"):
        await home.set(camera, "idle")
    key = await home.subscribe(to_state="on", camera="camera.old")
    await lose(home, "camera.old")

    form = await hand_over(hass, f"camera_missing_{key}", "replace")
    await save(home, await answer(hass, form, **{"other": other} if other else {}))

    assert ((await home.row(key)).get("camera"), issues(hass)) == (other, {})


async def test_another_target_takes_the_place_of_a_phone(home, hass, hass_admin_user, chat):
    app = App(hass, hass_admin_user).load()
    hass.config_entries.async_update_entry(app.entry, title="Pixel 9")
    key = await home.subscribe(to_state="on", notify=f"{app.target} after 5m")
    hass.services.async_remove("notify", "mobile_app_pixel")
    await hass.config_entries.async_remove(app.entry.entry_id)
    await home.wait(120, step=60)
    page = await open_issue(hass, f"target_missing_{key}")
    assert page["menu_options"] == ["replace", "edit", "delete", "ignore"]
    assert page["description_placeholders"]["items"] == "- “Pixel 9”"

    form = await hand_over(hass, f"target_missing_{key}", "replace")
    await save(home, await answer(hass, form, other="notify.chat"))

    assert (await home.row(key))["notify"] == ["notify.chat after 5m"]
    assert issues(hass) == {}


@pytest.mark.parametrize("options", [{"notify": ["notify.gone"], "model_calls_per_hour": 5}])
async def test_a_target_of_the_options_is_changed_there(home, hass, chat):
    key = await home.subscribe(to_state="on")
    await home.wait(120, step=60)
    page = await open_issue(hass, f"target_missing_{key}")
    assert page["menu_options"] == ["options", "edit", "delete", "ignore"]

    form = await hand_over(hass, f"target_missing_{key}", "options")
    await hass.config_entries.options.async_configure(form["flow_id"], {"notify": ["notify.chat"]})
    await home.settle()

    assert issues(hass) == {}


async def test_a_deleted_area_goes_by_its_name_also_after_a_restart(home, hass):
    area = ar.async_get(hass).async_create("Guest room")
    key = await home.subscribe([DOOR, "area:Guest room"], to_state="on")
    ar.async_get(hass).async_delete(area.id)
    await home.wait(120, step=60)
    await hass.config_entries.async_unload(home.entry.entry_id)
    del hass.data[f"{DOMAIN}.last_seen"]
    await hass.config_entries.async_setup(home.entry.entry_id)
    await home.settle()

    assert await details(hass, f"group_missing_{key}") == "- “Guest room”"
    assert (await hand_over(hass, f"group_missing_{key}", "edit"))["step_id"] == "form"


async def test_the_subscription_is_deleted_once_that_is_confirmed(home, hass):
    key = await home.subscribe()
    await lose(home, DOOR)

    question = await hand_over(hass, f"entity_missing_{key}", "delete")
    assert key in home.entry.runtime_data.store.subscriptions
    assert (await answer(hass, question))["reason"] == "removed"
    await home.settle()

    assert (issues(hass), dict(home.entry.subentries)) == ({}, {})


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_entity_is_exposed(home, hass):
    key = await home.subscribe(to_state="on")
    async_expose_entity(hass, "conversation", DOOR, False)
    await home.wait(120, step=60)

    await choose(hass, await open_issue(hass, f"entity_hidden_{key}"), "expose")
    await home.wait(120, step=60)
    await home.set(DOOR, "on", **CONTACT)

    assert (issues(hass), len(home.messages)) == ({}, 1)


async def test_saving_the_options_keeps_an_issue_and_that_it_is_ignored(home, hass):
    ignored, shown = await home.subscribe(), await home.subscribe(name="Other")
    await lose(home, DOOR)
    await choose(hass, await open_issue(hass, f"entity_missing_{ignored}"), "ignore")

    form = await configure(hass, home.entry, "options")
    await hass.config_entries.options.async_configure(form["flow_id"], {"model_calls_per_hour": 1})

    for _ in range(4):
        await home.settle()
        assert {key: bool(issue.dismissed_version) for key, issue in issues(hass).items()} == {
            f"entity_missing_{ignored}": True,
            f"entity_missing_{shown}": False,
        }
        await home.wait(60)


async def test_ignoring_outlasts_a_brief_return_but_not_the_next_loss(home, hass):
    issue_id = f"entity_missing_{await home.subscribe([DOOR, WINDOW])}"
    await lose(home, DOOR)
    await choose(hass, await open_issue(hass, issue_id), "ignore")

    await home.set(DOOR, "off")
    await home.wait(60)
    assert issues(hass) == {}
    await lose(home, DOOR)
    assert issues(hass)[issue_id].dismissed_version

    await lose(home, WINDOW)
    assert not issues(hass)[issue_id].dismissed_version


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_a_disabled_writer_is_an_issue_that_the_options_mend(home, hass):
    entities = er.async_get(hass)
    entities.async_get_or_create("ai_task", "vendor", "1", suggested_object_id="claude")
    await home.settle()
    assert issues(hass) == {}

    entities.async_update_entity(MODEL, name="Claude", disabled_by=er.RegistryEntryDisabler.USER)
    await home.settle()
    assert await details(hass, "writer_missing") == "- “Claude”"
    assert "it is disabled" in " ".join((await home.create())["notes"])

    form = await hand_over(hass, "writer_missing", "options")
    await hass.config_entries.options.async_configure(form["flow_id"], {})
    await home.settle()
    assert issues(hass) == {}


def with_a_bad_edit(text):
    document = json.loads(text)
    document["data"]["subscriptions"][0]["above"] = "hot"
    document["data"]["subscriptions"].append({"name": "Never read"})
    return json.dumps(document)


@pytest.mark.parametrize(
    ("issue_id", "spoil_text"),
    [("unreadable_file", lambda text: text[:-20]), ("unreadable_records", with_a_bad_edit)],
)
async def test_the_file_is_restored_and_the_damaged_one_is_kept(home, hass, issue_id, spoil_text):
    await home.subscribe(to_state="on")
    path, store = stored_file(hass), home.entry.runtime_data.store
    good = json.loads(path.read_text())
    path.write_text(damaged := spoil_text(path.read_text()))
    await home.wait(2, step=0.25)

    done = await choose(hass, await open_issue(hass, issue_id), "restore")

    assert (done["type"], issues(hass), store.has_problems) == ("create_entry", {}, False)
    assert json.loads(path.read_text()) == good
    [kept] = path.parent.glob("*.damaged-*")
    assert (kept.read_text(), kept.stat().st_mode) == (damaged, path.stat().st_mode)


async def test_a_file_that_was_mended_meanwhile_is_left_as_it_is(home, hass):
    await home.subscribe()
    path = stored_file(hass)
    mended = path.read_text().replace("Watch", "Mended")
    path.write_text("[")
    await home.wait(2, step=0.25)
    page = await open_issue(hass, "unreadable_file")
    path.write_text(mended)

    await choose(hass, page, "restore")

    assert (path.read_text(), list(path.parent.glob("*.damaged-*"))) == (mended, [])


async def test_a_damaged_archive_is_set_aside_or_tried_again(recorder_mock, hass, entry):
    leave_file(hass, 2, [1])
    content = spoil(hass, "garbage")
    await restart_with(hass, entry, {"keep_years": 2})

    await choose(hass, await open_issue(hass, "archive_damaged"), "reload")
    await settle(hass)
    assert path_in(hass).read_bytes() == content

    await choose(hass, await open_issue(hass, "archive_damaged"), "set_aside")
    await settle(hass)

    assert (issues(hass), held(hass)) == ({}, (2, []))
    assert [path.read_bytes() for path in path_in(hass).parent.glob("*.damaged-*")] == [content]
