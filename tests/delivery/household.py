"""People, each with a user and some phones."""

import pytest
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    MockUser,
    mock_integration,
)

from custom_components.ha_claude_mcp.delivery.buttons import EVENT_PRESSED
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.util import slugify

DONE, SNOOZE = 0, 1


class Member:
    """A person. Core's mobile_app needs more packages, so the live tests run that."""

    def __init__(self, watch, name, user, phones):
        self.watch, self.hass = watch, watch.hass
        self.name, self.user = name, user
        self.entity_id = f"person.{slugify(name)}"
        self.pushes = []
        self.failing = set()
        self.phones = {}
        for phone in phones:
            self.add_phone(phone)
        self.go("home")

    @property
    def messages(self):
        return [push["message"] for push in self.pushes]

    def go(self, state):
        user = {"user_id": self.user.id} if self.user else {}
        self.hass.states.async_set(self.entity_id, state, {"friendly_name": self.name} | user)

    def add_phone(self, name):
        async def receive(call):
            if name in self.failing:
                raise HomeAssistantError(f"{name} is not connected")
            self.pushes.append(dict(call.data, phone=name))

        app = {"push_token": name, "push_url": "http://127.0.0.1/"}
        data = {"device_name": name, "user_id": self.user.id, "app_data": app}
        phone = MockConfigEntry(domain="mobile_app", data=data, state=ConfigEntryState.LOADED)
        phone.add_to_hass(self.hass)
        self.phones[name] = phone
        self.hass.services.async_register("notify", f"mobile_app_{name}", receive)

    async def lose_phones(self):
        while self.phones:
            name, phone = self.phones.popitem()
            phone.mock_state(self.hass, ConfigEntryState.NOT_LOADED)
            await self.hass.config_entries.async_remove(phone.entry_id)
            self.hass.services.async_remove("notify", f"mobile_app_{name}")

    async def press(self, button, push=-1):
        data = {"action": self.pushes[push]["data"]["actions"][button]["action"]}
        self.hass.bus.async_fire(EVENT_PRESSED, data, context=Context(user_id=self.user.id))
        await self.watch.settle()


@pytest.fixture
async def people(watch, hass, hass_admin_user):
    """Anna asks for the subscriptions. Bob has two phones, and their child has no user."""
    mock_integration(hass, MockModule("mobile_app"))
    members = [
        Member(watch, "Anna", hass_admin_user, ["pixel"]),
        Member(watch, "Bob Müller", MockUser().add_to_hass(hass), ["galaxy", "tablet"]),
        Member(watch, "Kim", None, []),
    ]
    yield members
    for phone in hass.config_entries.async_entries("mobile_app"):
        phone.mock_state(hass, ConfigEntryState.NOT_LOADED)


@pytest.fixture
def anna(people):
    return people[0]


@pytest.fixture
def bob(people):
    return people[1]
