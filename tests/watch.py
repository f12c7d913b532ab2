"""Drives subscriptions in a real hass on a frozen clock. The phone and the model stand in."""

import asyncio
from datetime import timedelta

from pytest_homeassistant_custom_component.common import (
    async_capture_events,
    async_fire_time_changed_exact,
)

from custom_components.ha_claude_mcp.const import EVENT_NOTIFICATION
from homeassistant.components import ai_task, notify, persistent_notification
from tests.maintenance.waiting import finish_background_jobs

NOW = "2026-02-17T12:00:00+08:00"
DOOR = "binary_sensor.door"
MODEL = "ai_task.claude"
WITH_MODEL = {"ai_task_entity": MODEL}
# Following a rename, and the look for faults once a minute. hass waits for neither.
_TASKS_WITH_WORKERS = ("ha_claude_mcp renames", "track time interval 60")


def notes_of(reply):
    return " ".join(reply["notes"])


class Watch:
    def __init__(self, hass, entry, mcp, freezer):
        self.hass = hass
        self.entry = entry
        self.mcp = mcp
        self.freezer = freezer
        self.events = async_capture_events(hass, EVENT_NOTIFICATION)

    @property
    def messages(self):
        return [event.data["message"] for event in self.events]

    @property
    def entity_ids(self):
        return [event.data["entity_id"] for event in self.events]

    @property
    def stages(self):
        return [event.data.get("stage", "alert") for event in self.events]

    @property
    def shown(self):
        """Home Assistant's own notifications."""
        return list(persistent_notification._async_get_or_create_notifications(self.hass).values())

    async def create(self, entity_filter=DOOR, **arguments):
        defaults = {"name": "Watch", "event_type": "state_changed", "entity_filter": entity_filter}
        reply = await self.mcp.manage("create", **defaults | arguments)
        assert reply["success"], reply
        return reply

    async def subscribe(self, entity_filter=DOOR, **arguments):
        """Create a subscription with no cooldown unless one is given, and return its id."""
        reply = await self.create(entity_filter, **{"cooldown_seconds": 0} | arguments)
        return reply["subscription"]["id"]

    async def row(self, subscription_id):
        return (await self.mcp.manage("list", id=subscription_id))["subscriptions"][0]

    async def health(self, subscription_id):
        return (await self.row(subscription_id))["health"]

    async def inbox(self):
        return (await self.mcp.manage("events"))["events"]

    async def changes(self):
        """Return from and to of each message."""
        return [(entry["from"], entry["to"]) for entry in await self.inbox()]

    async def set(self, entity_id, *states, **attributes):
        """Go through some states. None removes the entity."""
        for state in states:
            if state is None:
                self.hass.states.async_remove(entity_id)
            else:
                self.hass.states.async_set(entity_id, str(state), attributes)
            await self.settle()

    async def fire(self, event_type, data=None):
        self.hass.bus.async_fire(event_type, data)
        await self.settle()

    async def settle(self):
        # Messages are background tasks, and so is the file watcher, which never ends.
        for _ in range(6):
            # On a frozen clock, the loop never runs a timer that is due at this very moment.
            async_fire_time_changed_exact(self.hass)
            await self.hass.async_block_till_done()
            for _ in range(15):
                await asyncio.sleep(0)
        names = (task.get_name() for task in asyncio.all_tasks())
        if any(part in name for name in names for part in _TASKS_WITH_WORKERS):
            await finish_background_jobs(self.hass)

    async def wait(self, seconds, step=None):
        """Let time pass, in steps if timers follow one another."""
        for _ in range(round(seconds / (step or seconds))):
            self.freezer.tick(timedelta(seconds=step or seconds))
            async_fire_time_changed_exact(self.hass)
            if step and step < 1:
                # Such steps are for the file's watcher, whose worker hass does not wait for.
                await finish_background_jobs(self.hass)
            await self.settle()

    async def reload(self):
        assert await self.hass.config_entries.async_reload(self.entry.entry_id)
        await self.settle()


async def behave(behaviour):
    if isinstance(behaviour, Exception):
        raise behaviour
    if behaviour == "hang":
        await asyncio.Event().wait()


class Phone:
    """A notify service. `script` says what its next calls do: raise, "hang", or None to work."""

    target = "notify.mobile_app_pixel"

    def __init__(self, hass):
        self.script = []
        self.attempts = 0
        self.received = []
        hass.services.async_register("notify", "mobile_app_pixel", self._receive)

    async def _receive(self, call):
        self.attempts += 1
        await behave(self.script.pop(0) if self.script else None)
        self.received.append(dict(call.data))


class Chat(notify.NotifyEntity):
    """A notify entity."""

    entity_id = "notify.chat"
    _attr_supported_features = notify.NotifyEntityFeature.TITLE

    def __init__(self):
        self.received = []
        self.while_sending = lambda: None

    async def async_add_to(self, hass):
        await hass.data[notify.DATA_COMPONENT].async_add_entities([self])
        return self

    async def async_send_message(self, message, title=None):
        self.while_sending()
        self.received.append((title, message))


class Model(ai_task.AITaskEntity):
    """An AI Task entity. `script` holds its next answers: text, an exception or "hang"."""

    entity_id = MODEL
    _attr_supported_features = ai_task.AITaskEntityFeature.GENERATE_DATA

    def __init__(self):
        self.script = []
        self.prompts = []
        self.tools = []

    async def async_add_to(self, hass):
        await hass.data[ai_task.DATA_COMPONENT].async_add_entities([self])
        return self

    async def _async_generate_data(self, task, chat_log):
        self.prompts.append(task.instructions)
        self.tools.append(chat_log.llm_api)
        answer = self.script.pop(0) if self.script else "Written by the model."
        await behave(answer)
        return ai_task.GenDataTaskResult(chat_log.conversation_id, answer)
