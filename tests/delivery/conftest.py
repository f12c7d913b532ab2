"""A home that can be crashed and restarted, with a phone that can fail."""

import json

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN
from homeassistant.components import persistent_notification
from scripts.harness.promise import Kind, Story
from tests.unreliable_home import ENTRY_ID, UnreliableHome
from tests.watch import DOOR, NOW

from .household import anna, bob, people

__all__ = ["anna", "bob", "people"]


class DoorHome(UnreliableHome):
    """Has one subscription, to the door's opening."""

    async def start_watching(self, **fields):
        record = {"id": "door", "name": "Door", "eventType": "state_changed", "entityFilter": DOOR}
        record |= {"toState": "on", "notify": "notify.phone", "createdAt": NOW, "updatedAt": NOW}
        path = self._folder / ".storage" / f"{DOMAIN}.subscriptions"
        path.write_text(json.dumps([record | fields]))
        await self.start(before={DOOR: "off"}, during={})
        await self.wait(3)

    async def start_again(self, door="on"):
        await self.start(before={DOOR: door}, during={})
        await self.wait(1)

    def record(self, kind, subject="", text=""):
        if kind is Kind.MESSAGE:
            self.received.append(text)
        return super().record(kind, subject, text)

    @property
    def inbox(self):
        return self.hass.config_entries.async_get_entry(ENTRY_ID).runtime_data.inbox.after(0)

    @property
    def shown(self):
        notifications = persistent_notification._async_get_or_create_notifications(self.hass)
        return {key: item["message"] for key, item in notifications.items()}


@pytest.fixture
async def home(tmp_path, frozen, monkeypatch):
    home = DoorHome(tmp_path, Story([], slack=0), frozen, monkeypatch)
    home.received = []
    yield home
    await home.close()
