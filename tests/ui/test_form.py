"""Adding and editing a subscription on the integration's page."""

import asyncio
import json

import pytest

from custom_components.ha_claude_mcp.subscriptions import store
from custom_components.ha_claude_mcp.subscriptions.models import SETTABLE_FIELDS
from custom_components.ha_claude_mcp.ui.form_layout import Layout
from custom_components.ha_claude_mcp.ui.goals import GOALS
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import area_registry as ar
from tests.test_translations import UI, placeholders
from tests.watch import DOOR

from .form_driver import FIVE_MINUTES, Person, stored_file
from .forms import FLOWS, fields_of, opening, shown_in

TEXTS = "config_subentries.subscription"
FIELDS = {name for goal in GOALS.values() for name in Layout.of(goal, {}).fields}


@pytest.fixture
async def person(flow_routes, watch):
    await watch.set(DOOR, "off", device_class="door", friendly_name="Back door")
    return Person(watch)


def settings(record):
    return {
        key: record[key] for key in record.keys() - {"id", "createdBy", "createdAt", "updatedAt"}
    }


def cause_in(form):
    assert form["errors"] == {"base": "refused"}
    return form["description_placeholders"]["cause"]


def edit_by_hand(hass, **keys):
    path = stored_file(hass)
    document = json.loads(path.read_text())
    document["data"]["subscriptions"][0] |= keys
    path.write_text(json.dumps(document))


async def test_back_door_open_for_five_minutes(person, watch, phone):
    review = await person.review(
        name="Door left open",
        entities=[DOOR],
        to_state=["on"],
        for_seconds=FIVE_MINUTES,
        notify=[phone.target],
    )
    assert "Back door" in review["description_placeholders"]["sentence"]
    assert person.records == []

    assert (await person.choose(review, "save"))["reason"] == "added"
    await watch.set(DOOR, "on")
    await watch.wait(299)
    assert phone.received == []
    await watch.wait(1)

    assert [message["title"] for message in phone.received] == ["Door left open"]
    assert [row.title for row in watch.entry.subentries.values()] == [
        "🔔 Alerting · Door left open"
    ]


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        (
            {"entities": [DOOR], "to_state": ["on"], "for_seconds": {"days": 1, "minutes": "2"}},
            {"entity_filter": DOOR, "to_state": "on", "for_seconds": 86520},
        ),
        (
            {"entities": [DOOR], "above": 0, "reset_at": -0.5, "cooldown_seconds": {"seconds": 0}},
            {"entity_filter": DOOR, "above": 0, "reset_at": -0.5, "cooldown_seconds": 0},
        ),
        (
            {"selectors": ["back door"], "below": 0, "attribute": "level", "mode": "while"},
            {"entity_filter": DOOR, "below": 0, "attribute": "level", "mode": "while"},
        ),
        (
            {"event_type": "An action is performed", "event_data": "domain: lock", "once": True},
            {"event_type": "call_service", "event_data": {"domain": "lock"}, "once": True},
        ),
        (
            {"event_type": "call_service", "event_data": "domain: lock, service: unlock"},
            {"event_type": "call_service", "event_data": {"domain": "lock", "service": "unlock"}},
        ),
        (
            {"event_type": "zha_event", "event_data": 'command=on; args: [1, 2], text: "a, b: c"'},
            {
                "event_type": "zha_event",
                "event_data": {"command": "on", "args": [1, 2], "text": "a, b: c"},
            },
        ),
        (
            {"entities": [DOOR], "cooldown_seconds": None},
            {"entity_filter": DOOR, "cooldown_seconds": 0},
        ),
        (
            {"at": ["7am", ""], "days": ["sunday"], "priority": "low", "expires_at": "2h"},
            {"at": "07:00", "days": "sun", "priority": "low", "expires_at": "2h"},
        ),
        (
            {"only_if": ["back door=on"], "between_start": "22:00:00", "between_end": "06:30:00"},
            {"only_if": f"{DOOR}=on", "between": "22:00-06:30"},
        ),
        ({"between_start": "22:00:00", "attribute": ""}, {"between": "22:00-00:00"}),
        ({"between_end": "06:00:00", "repeat_seconds": {"hours": 0}}, {"between": "00:00-06:00"}),
        (
            {"from_state": ["on"], "repeat_seconds": FIVE_MINUTES, "notify_resolved": True},
            {"from_state": "on", "repeat_seconds": 300, "notify_resolved": True},
        ),
        (
            {"camera": "camera.porch", "description": "Be brief.\nNo jokes."},
            {"camera": "camera.porch", "description": "Be brief.\nNo jokes."},
        ),
    ],
)
async def test_the_form_stores_what_the_tool_stores(person, watch, typed, arguments):
    await watch.set("camera.porch", "idle")

    assert await person.save(name="Watch", **typed) == "added"
    await watch.create(**{"entity_filter": None} | arguments)

    by_form, by_tool = map(settings, person.records)
    assert by_form == by_tool
    assert len({record["createdBy"] for record in person.records}) == 1


async def test_an_edit_sets_and_empties_fields_and_renames_the_row(person, watch):
    key = await watch.subscribe(
        to_state="on", for_seconds=60, between="1-2", priority="high", once=True, expires_at="1d"
    )

    emptied = dict.fromkeys(("for_seconds", "between_start", "between_end", "cooldown_seconds"))
    reason = await person.save(
        key, name="Shut", to_state=["off"], priority="normal", once=False, expires_at="", **emptied
    )

    assert reason == "saved"
    assert settings(*person.records) == {
        "name": "Shut",
        "eventType": "state_changed",
        "entityFilter": [DOOR],
        "description": "",
        "toState": ["off"],
        "cooldownSeconds": 0,
        "enabled": True,
    }
    assert watch.entry.subentries[key].title == "Shut"


async def test_sections_that_are_not_sent_stay_as_they_are(person, watch):
    key = await watch.subscribe("light.*", to_state="on", priority="high")
    form = await person.open(key)

    review = await person.post(f"{FLOWS}/{form['flow_id']}", {"name": "New", "to_state": ["on"]})
    await person.choose(review, "save")

    (record,) = person.records
    assert (record["name"], record["entityFilter"], record["priority"]) == (
        "New",
        ["light.*"],
        "high",
    )


async def test_a_target_that_is_away_stays_when_another_is_added(person, watch, hass, phone, chat):
    key = await watch.subscribe(notify=phone.target)
    hass.services.async_remove("notify", "mobile_app_pixel")

    assert await person.save(key, notify=[phone.target, "notify.chat"]) == "saved"

    assert person.records[0]["notify"] == [phone.target, "notify.chat"]


async def test_a_new_target_that_has_gone_is_refused(person, hass, phone):
    form = await person.open()
    hass.services.async_remove("notify", "mobile_app_pixel")

    again = await person.submit(form, name="Watch", notify=[phone.target])

    assert phone.target in cause_in(again)
    assert (await person.submit(again, notify=None))["type"] == "menu"


async def test_what_others_change_while_the_form_is_open_stays(person, watch, hass):
    key = await watch.subscribe([DOOR, "light.*"], to_state="on")
    form = await person.open(key)
    await watch.mcp.manage("update", id=key, entity_filter=[DOOR, "fan.*"], priority="high")
    edit_by_hand(hass, description="By hand", room="attic")

    await person.choose(await person.submit(form, name="New", entities=["switch.pump"]), "save")

    assert settings(*person.records) == {
        "name": "New",
        "eventType": "state_changed",
        "entityFilter": ["fan.*", "switch.pump"],
        "description": "By hand",
        "toState": ["on"],
        "priority": "high",
        "cooldownSeconds": 0,
        "enabled": True,
        "room": "attic",
    }


async def test_a_change_after_the_review_is_reviewed_before_saving(person, watch):
    key = await watch.subscribe(to_state="on")
    review = await person.review(key, name="New")
    await watch.mcp.manage("disable", id=key)

    again = await person.choose(review, "save")

    notes = again["description_placeholders"]["notes"]
    assert "changed elsewhere" in notes
    assert "turned off" in notes
    assert person.records[0]["name"] == "Watch"
    await person.choose(again, "save")
    assert (person.records[0]["name"], person.records[0]["enabled"]) == ("New", False)


async def test_a_subscription_that_was_deleted_meanwhile_is_not_made_again(person, watch):
    key = await watch.subscribe()
    form, review = await person.open(key), await person.review(key, name="New")
    await watch.mcp.manage("delete", id=key)

    ends = [await person.submit(form), await person.choose(review, "save"), await person.open(key)]

    assert [end["reason"] for end in ends] == ["deleted"] * 3
    assert person.records == []


async def test_an_entry_that_is_not_loaded_ends_the_flow(person, watch, hass):
    form, review = await person.open(), await person.review(name="Watch")
    await hass.config_entries.async_unload(watch.entry.entry_id)

    ends = [
        await person.submit(form, name="Watch"),
        await person.choose(review, "save"),
        await person.open(),
    ]

    assert [end["reason"] for end in ends] == ["not_loaded"] * 3


async def test_the_flow_outlives_a_reload(person, watch):
    review = await person.review(name="Watch", entities=[DOOR])
    await watch.reload()

    assert (await person.choose(review, "save"))["reason"] == "added"
    assert len(person.records) == 1


async def test_a_double_click_saves_once(person, hass):
    review = await person.review(name="Watch", entities=[DOOR])
    flows = hass.config_entries.subentries

    clicks = (flows.async_configure(review["flow_id"], {"next_step_id": "save"}) for _ in "12")
    first, _ = await asyncio.gather(*clicks, return_exceptions=True)

    assert first["reason"] == "added"
    assert len(person.records) == 1


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"name": " "}, "“Name” is missing"),
        ({"name": "x" * 201}, "“Name”: the limit is 200"),
        ({"repeat_seconds": FIVE_MINUTES}, "“Remind every” needs something that lasts"),
        ({"expires_at": "2020-01-01 10:00"}, '“Turn off at”: "2020-01-01 10:00" has passed'),
        ({"selectors": ["area:nowhere"]}, '“What to watch”: "area:nowhere"'),
        ({"only_if": ["my to_state"]}, '“Extra condition”: "my to_state"'),
        (
            {"event_type": "doorbell", "event_data": "domain: lock service: unlock"},
            "“Event data”: ",
        ),
        ({"between_start": "08:00:00", "between_end": "08:00:00"}, "two different local times"),
    ],
)
async def test_a_refusal_shows_on_the_form_with_what_was_typed(person, typed, cause):
    typed = {"name": "Watch", "entities": [DOOR], "description": "Be brief"} | typed

    form = await person.review(**typed)

    assert cause in cause_in(form)
    assert shown_in(form).items() >= typed.items()
    assert person.records == []


async def test_a_save_that_fails_shows_on_the_form(person, watch, monkeypatch):
    monkeypatch.setattr(store, "MAX_SUBSCRIPTIONS", 1)
    other = await watch.subscribe()

    form = await person.choose(await person.review(name="New"), "save")

    assert "Delete one first" in cause_in(form)
    await watch.mcp.manage("delete", id=other)
    assert (await person.choose(await person.submit(form), "save"))["reason"] == "added"
    assert [record["name"] for record in person.records] == ["New"]


async def test_going_back_keeps_what_was_typed(person):
    typed = {"name": "Watch", "entities": [DOOR], "to_state": ["on"], "priority": "high"}

    form = await person.choose(await person.review(**typed), "form")

    assert shown_in(form).items() >= typed.items()
    await person.choose(await person.submit(form, to_state=["off"]), "save")
    assert (person.records[0]["toState"], person.records[0]["priority"]) == (["off"], "high")


async def test_only_sections_that_hold_something_are_open(person, watch):
    key = await watch.subscribe("class:door", cooldown_seconds=None, above=1, reset_at=0)

    for form, expected in (
        (await person.open(), []),
        (await person.open(key), ["watching", "conditions"]),
    ):
        assert [item["name"] for item in form["data_schema"] if item.get("expanded")] == expected


async def test_states_follow_the_picked_entities_or_else_the_selectors(person, hass):
    ar.async_get(hass).async_create("Back yard")
    form = await person.open()
    assert fields_of(form)["to_state"]["context"] == {"filter_entity": "entities"}
    offered = fields_of(form)["selectors"]["selector"]["select"]["options"]
    assert {"value": "area:back_yard", "label": "area:Back yard"} in offered
    assert {"value": "kind:leak", "label": "All leak sensors (kind:leak)"} in offered

    form = await person.submit(form, name="Doors", selectors=["class:door"])

    assert form["errors"] == {"base": "choose_state"}
    states = fields_of(form)["to_state"]["selector"]["select"]["options"]
    assert [state["value"] for state in states] == ["off", "on", "unavailable"]
    assert (await person.submit(form))["type"] == "menu"


async def test_an_edit_says_that_it_ended_reminders(person, watch):
    key = await watch.subscribe(to_state="on", repeat_seconds=600)
    await watch.set(DOOR, "on")
    await watch.mcp.manage("snooze", id=key, for_seconds=60)
    review = await person.review(key, to_state=["unavailable"])
    assert "snoozed until 2026-02-17 12:01" in review["description_placeholders"]["notes"]

    done = await person.choose(review, "save")

    assert "ended 1 active alert" in done["description_placeholders"]["notes"]


async def test_text_stays_text(person, watch):
    markup = "![x](y) <b>*z*"
    escaped = r"!\[x\](y) \<b\>\*z\*"
    await watch.set(DOOR, "off", friendly_name=markup)
    await watch.subscribe(name=markup, to_state="off")

    review = await person.review(name=markup, entities=[DOOR], to_state=["on"])
    done = await person.choose(review, "save")

    shown = review["description_placeholders"]
    assert shown["name"] == done["description_placeholders"]["name"] == escaped
    assert escaped in shown["sentence"]
    assert f'"{escaped}"' in shown["notes"]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_what_is_not_exposed_stays_out_of_sight(person, watch, hass, chat):
    await watch.set("lock.safe", "locked", friendly_name="Safe", device_class="vault")
    async_expose_entity(hass, "conversation", "lock.safe", False)

    form = await person.open()
    assert "vault" not in str(form)
    assert "notify.chat" not in str(form)
    refused = await person.submit(form, name="Watch", selectors=["safe"], to_state=["open"])
    assert "lock.safe" not in cause_in(refused)
    review = await person.submit(refused, selectors=None, entities=["lock.safe"])
    assert "exposed to Assist: Safe." in review["description_placeholders"]["notes"]

    async_expose_entity(hass, "conversation", "lock.safe", True)
    review = await person.submit(await person.choose(review, "form"))
    assert "exposed to Assist" not in review["description_placeholders"]["notes"]


async def test_only_administrators_reach_the_form(
    person, entry, hass_client, hass_read_only_access_token
):
    client = await hass_client(hass_read_only_access_token)

    assert (await client.post(FLOWS, json=opening(entry.entry_id))).status == 401


@pytest.mark.parametrize("goal", GOALS)
async def test_every_field_has_its_label(person, goal):
    every = dict.fromkeys(FIELDS, "x") | {
        "for_seconds": FIVE_MINUTES,
        "repeat_seconds": FIVE_MINUTES,
    }
    layout = Layout.of(GOALS[goal], every)
    form = await person.open(goal=goal)

    assert {f"{TEXTS}.step.form.data.{name}" for name in layout.leading} <= UI["en"].keys()
    for key, names in layout.sections.items():
        assert {f"{TEXTS}.step.form.sections.{key}.data.{it}" for it in names} <= UI["en"].keys()
    for field in fields_of(form).values():
        select = field["selector"].get("select", {})
        for option in select["options"] if "translation_key" in select else ():
            assert f"selector.{select['translation_key']}.options.{option}" in UI["en"]


async def test_every_step_gets_its_placeholders(person):
    form = await person.open()
    review = await person.submit(form, name="Watch")
    done = await person.choose(review, "save")

    for parts, result in (
        (("error", "step.form"), form),
        (("step.review",), review),
        (("abort",), done),
    ):
        prefixes = tuple(f"{TEXTS}.{part}" for part in parts)
        texts = (text for key, text in UI["en"].items() if key.startswith(prefixes))
        assert set().union(*map(placeholders, texts)) == result["description_placeholders"].keys()


async def test_the_goals_together_offer_every_argument(person):
    offered = {name for goal in GOALS for name in fields_of(await person.open(goal=goal))}

    assert offered == FIELDS
    assert len(FIELDS) == len(SETTABLE_FIELDS) + 3  # A filter and two kinds of hours are two each.


async def test_a_goal_shows_only_its_own_fields(person):
    menu = await person.open_menu()
    form = await person.choose(menu, "reminder")

    assert menu["menu_options"] == ["happens", "lasts", "limit", "check", "reminder", "briefing"]
    assert form["description_placeholders"]["goal"] == "A reminder"
    assert list(fields_of(form)) == [
        *("name", "message", "at", "days", "repeat_seconds", "notify", "priority", "expires_at")
    ]


@pytest.mark.parametrize(
    ("goal", "typed", "cause"),
    [
        ("lasts", {"for_seconds": {"hours": 0}}, "“For how long” or “Remind every”"),
        ("limit", {"entities": [DOOR]}, "“A value above” or “A value below”"),
        ("check", {"to_state": ["on"], "at": [""]}, "“At set times”"),
        ("check", {"at": ["7:00"]}, "“Which state”, “A value above”"),
        ("reminder", {"at": ["7:00"]}, "“What it says”"),
        ("briefing", {}, "“At set times”"),
    ],
)
async def test_what_would_be_something_else_than_was_picked_is_refused(person, goal, typed, cause):
    form = await person.review(goal=goal, name="Watch", **typed)

    assert cause_in(form).startswith(f"Fill in {cause}")


@pytest.mark.parametrize(
    ("arguments", "goal"),
    [
        ({"to_state": "on"}, "When something happens"),
        ({"to_state": "on", "for_seconds": 60}, "When something lasts"),
        ({"above": 5}, "When a figure passes a limit"),
        ({"to_state": "on", "at": "22:00"}, "A check at a set time"),
        ({"at": "22:00", "message": "Go", "quiet_hours": "23:00-06:00"}, "A reminder"),
        ({"at": "07:00"}, "A briefing"),
    ],
)
async def test_an_edit_has_the_form_of_its_goal_and_hides_nothing(person, watch, arguments, goal):
    form = await person.open(await watch.subscribe(**arguments))

    assert form["description_placeholders"]["goal"] == goal
    assert shown_in(form)["entities"] == [DOOR]
    assert ("quiet_start" in shown_in(form)) == ("quiet_hours" in arguments)


async def test_a_subscription_can_be_made_something_else(person, watch):
    key = await watch.subscribe(to_state="on", for_seconds=60, repeat_seconds=600, priority="high")

    goals = await person.choose(await person.review(key), "user")
    review = await person.submit(await person.choose(goals, "check"), at=["22:00"])
    await person.choose(review, "save")

    assert settings(*person.records) == {
        "name": "Watch",
        "eventType": "state_changed",
        "entityFilter": [DOOR],
        "description": "",
        "toState": ["on"],
        "forSeconds": 60,
        "at": ["22:00"],
        "priority": "high",
        "cooldownSeconds": 60,
        "enabled": True,
    }


async def test_a_state_with_a_value_is_refused_because_it_would_not_mean_either(person, watch):
    await watch.set("sensor.freezer", "-20")
    typed = {"name": "Freezer", "entities": ["sensor.freezer"], "above": -10}

    form = await person.review(**typed, to_state=["unavailable"])
    assert form["errors"] == {"base": "state_and_value"}
    review = await person.submit(form, to_state=None)
    assert (await person.choose(review, "save"))["reason"] == "added"
    await watch.set("sensor.freezer", "-5")

    assert len(watch.messages) == 1


async def test_a_stored_state_with_a_value_can_still_be_edited(person, watch):
    key = await watch.subscribe(to_state="5", above=1)

    assert await person.save(key, name="Other") == "saved"


async def test_a_past_expiry_and_ended_reminders_are_told_in_chinese(person, watch, hass):
    hass.config.language = "zh-Hant"
    key = await watch.subscribe(to_state="on", repeat_seconds=600)
    await watch.set(DOOR, "on")

    assert "已經過去" in cause_in(await person.review(key, expires_at="2020-01-01"))
    done = await person.choose(await person.review(key, to_state=["unavailable"]), "save")
    assert "結束了 1 個" in done["description_placeholders"]["notes"]
