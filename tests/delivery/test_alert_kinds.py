"""An alert's life is the same for every kind of trigger that lasts."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CoreState
from homeassistant.helpers import entity_registry as er
from tests.defaults.phones import App
from tests.watch import notes_of
from tests.watching.conftest import Power

ALERT, REMINDER, RESOLVED = "alert", "reminder", "resolved"
LEVEL, OTHER, GATE = "sensor.level", "sensor.other", "input_boolean.armed"
SIDEBAR = "notify.persistent_notification"
KINDS = {
    "change": {"above": 10},
    "while": {"above": 10, "mode": "while"},
    "all": {"above": 10, "mode": "all"},
    "crossing": {"above": 10, "reset_at": 5},
    "silence": {"event_type": "entity_silent", "for_seconds": 1000},
}


class Story:
    """Begins and ends what one subscription watches for."""

    def __init__(self, watch, kind):
        self.watch, self.kind = watch, kind

    async def subscribe(self, **arguments):
        await self.watch.set(LEVEL, 0)
        await self.watch.set(GATE, "on")
        life = {"repeat_seconds": 100, "notify_resolved": True}
        self.id = await self.watch.subscribe(LEVEL, **KINDS[self.kind] | life | arguments)

    async def begin(self):
        if self.kind == "silence":
            await self.watch.wait(1000, step=500)
        else:
            await self.watch.set(LEVEL, 20)

    async def end(self):
        await self.watch.set(LEVEL, 1)

    async def do(self, action, **arguments):
        reply = await self.watch.mcp.manage(action, id=self.id, **arguments)
        assert reply["success"], reply
        await self.watch.settle()
        return reply

    @property
    def stages(self):
        return [event.data.get("stage") for event in self.watch.events]


@pytest.fixture(params=KINDS)
def story(watch, request):
    return Story(watch, request.param)


@pytest.fixture
def power(watch, tmp_path):
    return Power(watch, tmp_path / ".storage")


@pytest.mark.parametrize("once", [False, True])
async def test_it_is_told_once_through_a_reload_and_a_crash(watch, story, power, once):
    await story.subscribe(once=once)
    await story.begin()
    await watch.reload()
    await watch.wait(100)
    await story.do("acknowledge")
    await power.crash()
    await power.start()
    await watch.wait(200, step=100)
    assert story.stages == [ALERT, REMINDER]
    await story.end()
    assert story.stages == [ALERT, REMINDER, RESOLVED]


async def test_what_begins_in_a_snooze_outlasts_an_edit_and_a_crash(watch, story, power):
    await story.subscribe()
    await story.do("snooze", for_seconds=2000)
    await story.begin()
    await story.do("update", entity_filter=[LEVEL, OTHER])
    await power.crash()
    await power.start()
    assert not story.stages
    await watch.wait(2000)
    await story.end()
    assert story.stages == [ALERT, RESOLVED]


@pytest.mark.parametrize("edit", [{"entity_filter": [LEVEL, OTHER]}, {"only_if": [f"{GATE}=on"]}])
async def test_an_edit_of_the_entities_keeps_what_is_active(watch, story, edit):
    await story.subscribe()
    await story.begin()
    assert "no more reminders" not in notes_of(await story.do("update", **edit))
    await watch.wait(100)
    await story.end()
    assert story.stages == [ALERT, REMINDER, RESOLVED]


@pytest.mark.parametrize("story", ["change", "while", "crossing", "silence"], indirect=True)
async def test_an_entity_that_is_edited_out_gets_no_all_clear(watch, story):
    await story.subscribe()
    await story.begin()
    assert "no more reminders" in notes_of(await story.do("update", entity_filter=[OTHER]))
    await watch.wait(100)
    await story.end()
    assert story.stages == [ALERT]


@pytest.mark.parametrize("story", KINDS, indirect=True)
async def test_an_alert_that_meets_an_edited_condition_carries_on(watch, story):
    await story.subscribe()
    await story.begin()
    changes = {"for_seconds": 900} if story.kind == "silence" else {"above": 15}
    assert "no more reminders" not in notes_of(await story.do("update", **changes))
    await watch.wait(100)
    await story.end()
    assert story.stages == [ALERT, REMINDER, RESOLVED]


@pytest.mark.parametrize("story", ["change", "while", "all", "crossing"], indirect=True)
async def test_an_edit_that_ends_an_alert_says_so_and_clears_it(watch, story):
    await story.subscribe()
    await story.begin()
    changes = {"above": 25} | ({"reset_at": 22} if story.kind == "crossing" else {})
    assert "no more reminders" in notes_of(await story.do("update", **changes))
    await watch.wait(100)
    assert story.stages == [ALERT, RESOLVED]
    assert "ended" in watch.messages[-1]


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("update", {"above": 25}),
        ("update", {"entity_filter": [OTHER]}),
        ("update", {"event_type": "entity_silent", "for_seconds": 900, "clear": ["above"]}),
        ("disable", {}),
        ("delete", {}),
    ],
)
async def test_an_alert_that_is_closed_leaves_the_phone_and_the_sidebar(
    watch, hass, hass_admin_user, action, arguments
):
    app, story = App(hass, hass_admin_user).load(), Story(watch, "change")
    await story.subscribe(notify=[app.target, SIDEBAR], notify_resolved=False)
    await story.begin()
    await watch.wait(100)
    assert len(watch.shown) == 1

    await story.do(action, **arguments)
    await watch.wait(100)

    assert story.stages == [ALERT, REMINDER]
    assert watch.shown == []
    *_, reminder, command = app.pushes
    assert command == {"message": "clear_notification", "data": {"tag": reminder["data"]["tag"]}}


@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize("story", ["while", "all", "silence"], indirect=True)
async def test_enabling_tells_what_still_lasts(watch, story, once):
    await story.subscribe(once=once)
    await story.begin()
    await story.do("disable")
    await watch.wait(100)
    await story.do("enable")
    await watch.wait(100)
    await story.end()
    assert story.stages == [ALERT, ALERT, REMINDER, RESOLVED]


@pytest.mark.parametrize("action", ["enable", "update"])
async def test_a_reply_tells_of_a_snooze_that_goes_on(watch, action):
    story = Story(watch, "change")
    await story.subscribe()
    await story.do("snooze", for_seconds=600)
    reply = await story.do(action, **{"priority": "critical"} if action == "update" else {})
    assert "snoozed until 2026-02-17T12:10:00+08:00" in notes_of(reply)
    await story.do("snooze", for_seconds=0)
    await story.begin()
    assert story.stages == [ALERT]


async def test_a_snooze_that_outlasts_its_subscription_says_so(watch):
    story = Story(watch, "change")
    await story.subscribe(expires_at="5m")
    assert "expires" not in notes_of(await story.do("snooze", for_seconds=60))
    assert "expires" in notes_of(await story.do("snooze", for_seconds=600))


async def test_a_snooze_that_ran_out_while_off_mutes_nothing_at_start(watch, power):
    subscription_id = await watch.subscribe(None, event_type="bell", event_data={"door": "front"})
    await watch.mcp.manage("snooze", id=subscription_id, for_seconds=60)
    await power.stop()
    await watch.wait(120)
    watch.hass.set_state(CoreState.starting)
    await watch.reload()
    await watch.fire("bell", {"door": "front"})
    watch.hass.set_state(CoreState.running)
    await watch.fire(EVENT_HOMEASSISTANT_STARTED)
    assert len(watch.events) == 1


async def test_a_check_at_the_end_of_a_snooze_is_told(watch):
    await watch.set(LEVEL, 20)
    subscription_id = await watch.subscribe(LEVEL, above=10, at=["12:05", "12:10"])
    await watch.mcp.manage("snooze", id=subscription_id, for_seconds=600)
    await watch.wait(300)
    assert not watch.events
    await watch.wait(360, step=60)
    # The two timers tie, so the check of 12:05 may go first or be replaced.
    assert ["12:10" in message for message in watch.messages] in ([True], [False, True])


async def test_later_messages_name_what_is_so_by_then(watch):
    for name in ("Attic", "Porch"):
        await watch.set(f"binary_sensor.window_{name.lower()}", "on", friendly_name=name)
    story = Story(watch, "while")
    await story.subscribe(only_if=["binary_sensor.window_*=on"])
    await story.do("snooze", for_seconds=600)
    await story.begin()
    await watch.set("binary_sensor.window_attic", "off", friendly_name="Attic")
    await watch.set(LEVEL, 77)
    await watch.wait(600)
    [message] = watch.messages
    assert "Porch" in message
    assert "Attic" not in message
    assert "77" in message


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_reminder_of_all_leaves_out_what_has_been_hidden(watch):
    for entity_id in (LEVEL, OTHER):
        await watch.set(entity_id, 20)
        async_expose_entity(watch.hass, "conversation", entity_id, True)
    await watch.subscribe([LEVEL, OTHER], **KINDS["all"], repeat_seconds=100)
    await watch.settle()
    async_expose_entity(watch.hass, "conversation", OTHER, False)
    await watch.wait(100)
    assert ["other" in message for message in watch.messages] == [True, False]


async def test_it_goes_on_once_its_subscription_has_followed_a_rename(watch, story):
    registry = er.async_get(watch.hass)
    registry.async_get_or_create("sensor", "test", "1", suggested_object_id="level")
    await story.subscribe()
    await story.begin()
    value = watch.hass.states.get(LEVEL).state
    registry.async_update_entity(LEVEL, new_entity_id=OTHER)
    await watch.set(LEVEL, None)
    if story.kind != "silence":
        await watch.set(OTHER, value)
    await watch.wait(100, step=50)
    assert watch.entry.runtime_data.manager.get(story.id).entity_filter == (OTHER,)
    await watch.set(OTHER, 1)
    assert story.stages == [ALERT, REMINDER, RESOLVED]
