"""A real hass on real files that can be stopped, crashed and started again, on a frozen clock."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
import json
import shutil
import time

from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    MockUser,
    RegistryEntryWithDefaults,
    async_test_home_assistant,
    mock_integration,
)

from homeassistant import loader
from homeassistant.components import persistent_notification
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import Context, CoreState
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er, frame, llm
from homeassistant.setup import async_setup_component
from scripts.harness.environments import TIME_ZONE
from scripts.harness.promise.story import Kind
from scripts.harness.promise.wishes import PEOPLE, attributes_of

DOMAIN = "ha_claude_mcp"
ENTRY_ID = "promise"
OWNER_ID = "5f0c" * 8
PHONE = "notify.phone"
# The notify service of each person's phone. A person's user has the person's id.
SERVICES = {"": "phone"} | {person: person.replace("person.", "mobile_app_") for person in PEOPLE}
# Core saves a rename this late.
REGISTRY_SECONDS = 10
PHONE_MOODS = ("works", "is slow", "fails", "hangs", "is not loaded")


class UnreliableHome:
    """Writes all that it does, and all that its phones receive, into a story.

    The story calls an entity by its first id, whatever it has been renamed to.
    """

    def __init__(self, folder, story, freezer, monkeypatch, *, registered=(), exposed_only=False):
        self._folders = (folder / f"run_{number}" for number in range(1000))
        self._folder = next(self._folders)
        self.story = story
        self._freezer = freezer
        self._loop = asyncio.get_running_loop()
        self._loop.set_debug(False)  # Its tracebacks would take most of the time.
        self._exit_stack = AsyncExitStack()
        self._jobs = []
        self._phone_mood = "works"
        self._options = {"exposed_only": exposed_only}
        self._hidden = set()
        self._ids = {entity_id: entity_id for entity_id in registered}
        self._unsaved_renames = []
        self.hass = None

        storage = self._folder / ".storage"
        storage.mkdir(parents=True)
        records = [wish.as_record(PHONE) for wish in story.wishes]
        (storage / f"{DOMAIN}.subscriptions").write_text(json.dumps(records))
        self._run_in_executor = self._loop.run_in_executor
        monkeypatch.setattr(self._loop, "run_in_executor", self._track_job)

    @property
    def storage(self):
        return self._folder / ".storage"

    @property
    def sidebar(self):
        notices = persistent_notification._async_get_or_create_notifications(self.hass)
        return [notice["message"] for notice in notices.values()]

    def record(self, kind, subject="", text="", wish=None):
        return self.story.add(time.time(), kind, subject, text, wish)

    def set_states(self, states):
        for entity_id, state in states.items():
            self.record(Kind.STATE, entity_id, state)
            current_id = self._ids.get(entity_id, entity_id)
            user = {"user_id": entity_id} if entity_id in PEOPLE else {}
            self.hass.states.async_set(current_id, state, attributes_of(entity_id) | user)

    def rename(self, entity_id):
        old_id = self._ids[entity_id]
        new_id = self._ids[entity_id] = old_id.replace(".", ".my_")
        self.record(Kind.NOTE, entity_id, f"is renamed to {new_id}")
        self._unsaved_renames.append((time.time(), entity_id, old_id))
        state = self.hass.states.get(old_id)
        er.async_get(self.hass).async_update_entity(old_id, new_entity_id=new_id)
        self.hass.states.async_remove(old_id)
        self.hass.states.async_set(new_id, state.state, state.attributes)

    def toggle_exposure(self, entity_id):
        self._hidden ^= {entity_id}
        self.record(Kind.HIDE if entity_id in self._hidden else Kind.EXPOSE, entity_id)
        self._expose(entity_id)

    async def manage(self, action, **arguments):
        """Call the tool as an assistant of the owner's does."""
        context = llm.LLMContext("test", Context(user_id=OWNER_ID), "en", "conversation", None)
        api = await llm.async_get_api(self.hass, DOMAIN, context)
        call = llm.ToolInput("manage_event_subscription", {"action": action, **arguments})
        reply = (await self.finish(api.async_call_tool(call))).data
        if not reply["success"]:
            raise RuntimeError(reply)
        return reply

    async def create(self, wish, notify=(PHONE,)):
        self.record(Kind.EDIT, wish.name, "is made", wish)
        await self.manage("create", **{"notify": list(notify)} | wish.as_arguments())

    async def edit(self, name, **changes):
        old = self.story.wish(name)
        new = replace(old, **changes)
        self.record(Kind.EDIT, name, str(changes), new)
        await self.manage(**old.call_to_become(new))

    async def snooze(self, name, seconds):
        self.record(Kind.SNOOZE, name, str(seconds))
        await self.manage("snooze", name=name, for_seconds=seconds)

    async def acknowledge(self, name):
        self.record(Kind.ACKNOWLEDGE, name)
        await self.manage("acknowledge", name=name)

    def set_phone(self, mood):
        self.record(Kind.PHONE, text=mood)
        self._phone_mood, hass = mood, self.hass

        async def receive(phone, call):
            if self._phone_mood == "hangs":
                await asyncio.Event().wait()
            # What is left of a crashed run reaches nobody.
            if self._phone_mood == "fails" or hass is not self.hass:
                raise HomeAssistantError("The push service is down")
            message = self.record(Kind.MESSAGE, call.data["title"], call.data["message"])
            message.phone = phone
            if self._phone_mood == "is slow":
                await asyncio.sleep(3)
            if hass is self.hass:
                message.answered_at = time.time()

        for phone, service in SERVICES.items():
            if mood != "is not loaded":
                hass.services.async_register("notify", service, partial(receive, phone))
            elif hass.services.has_service("notify", service):
                hass.services.async_remove("notify", service)

    async def start(self, *, before, during):
        """Boot. Some entities have their states `before` the integration loads, some `during`."""
        self.record(Kind.START)
        hass = self.hass = await self._exit_stack.enter_async_context(
            async_test_home_assistant(
                config_dir=str(self._folder), initial_state=CoreState.not_running
            )
        )
        hass.data.pop(loader.DATA_CUSTOM_COMPONENTS)
        frame.async_setup(hass)
        self.set_phone(self._phone_mood)
        MockUser(id=OWNER_ID, is_owner=True).add_to_hass(hass)
        for domain in ("homeassistant", "persistent_notification"):
            assert await self.finish(async_setup_component(hass, domain, {}))
        self._fill_registry()
        if any(wish.quiet or wish.people for wish in self.story.wishes):
            await hass.config.async_set_time_zone(TIME_ZONE)
            self._register_phones()
        self.set_states(before)
        MockConfigEntry(domain=DOMAIN, entry_id=ENTRY_ID, options=self._options).add_to_hass(hass)
        assert await self.finish(async_setup_component(hass, DOMAIN, {}))
        self.set_states(during)
        await self.finish(hass.async_start())

    async def reload(self, *, after_turns, states):
        """Reload, and change some states while that is under way."""
        self.record(Kind.NOTE, text="reload")
        reload = asyncio.create_task(self.hass.config_entries.async_reload(ENTRY_ID))
        await self.turn(after_turns)
        self.set_states(states)
        assert await self.finish(reload)

    async def stop(self):
        self.record(Kind.STOP)
        self._unsaved_renames.clear()
        await self.finish(self.hass.async_stop())
        await self._abandon()

    async def crash(self):
        await self._finish_jobs()
        self.record(Kind.CRASH)
        while self._unsaved_renames:
            at, entity_id, old_id = self._unsaved_renames.pop()
            if time.time() < at + REGISTRY_SECONDS:
                self._ids[entity_id] = old_id
        await self._abandon()

    async def wait(self, seconds):
        """Let time pass. Steps are short at both ends, where a late timer would matter."""
        await self._settle()
        passed = 0
        while passed < seconds:
            left = seconds - passed
            step = min(left, max(0.25, passed / 2), max(0.5, left - 3), 10)
            passed += step
            self._freezer.tick(step)
            await self._settle()

    async def turn(self, turns):
        """Run the loop for some turns. Waiting for the threads makes a seed repeatable."""
        for _ in range(turns):
            await self._finish_jobs()
            await asyncio.sleep(0)

    async def finish(self, work):
        """Await work that may need time to pass."""
        task = asyncio.ensure_future(work)
        await self._settle()
        for _ in range(400):
            if task.done():
                return task.result()
            await self.wait(0.25)
        raise TimeoutError(task)

    async def close(self):
        if self.hass:
            await self._abandon()

    def _fill_registry(self):
        """The plugin's registry is never saved."""
        for entity_id, current_id in self._ids.items():
            er.async_get(self.hass).entities[current_id] = RegistryEntryWithDefaults(
                id=entity_id.replace(".", "_"),
                entity_id=current_id,
                unique_id=entity_id,
                platform="test",
                original_device_class=attributes_of(entity_id).get("device_class"),
            )
            self._expose(entity_id)

    def _register_phones(self):
        mock_integration(self.hass, MockModule("mobile_app"))
        for person in PEOPLE:
            name, app = person.removeprefix("person."), {"push_websocket_channel": True}
            data = {"device_name": name, "user_id": person, "app_data": app}
            phone = MockConfigEntry(
                domain="mobile_app", entry_id=name, data=data, state=ConfigEntryState.LOADED
            )
            phone.add_to_hass(self.hass)

    def _expose(self, entity_id):
        is_exposed = entity_id not in self._hidden
        async_expose_entity(self.hass, "conversation", self._ids[entity_id], is_exposed)

    async def _abandon(self):
        """Keep what is on disk at this instant for the next run, and clear the rest away."""
        old, self._folder = self._folder, next(self._folders)
        # A write that is under way in a thread may rename its scratch file during the copy.
        shutil.copytree(old, self._folder, ignore=shutil.ignore_patterns("*.new", "tmp*"))
        hass, self.hass = self.hass, None
        await self.finish(hass.config_entries.async_unload(ENTRY_ID))
        if hass.state is not CoreState.stopped:
            await self.finish(hass.async_stop(force=True))
        await self._exit_stack.aclose()

    async def _settle(self):
        while True:
            # On a frozen clock, the loop never runs a timer that is due at this very moment.
            self._freezer.tick(1e-6)
            await self.turn(1)
            if not (self._jobs or self._loop._ready):
                return

    def _track_job(self, executor, function, *arguments):
        self._jobs.append(job := self._run_in_executor(executor, function, *arguments))
        return job

    async def _finish_jobs(self):
        jobs, self._jobs = self._jobs, []
        if jobs:
            await asyncio.wait(jobs)
