"""Phones that are registered as the companion app's are. Core's own needs a live test."""

from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    mock_integration,
)

from homeassistant.config_entries import ConfigEntryState
from homeassistant.exceptions import HomeAssistantError

CLOUD_PUSH = {"push_token": "token", "push_url": "http://127.0.0.1/"}


class App:
    def __init__(self, hass, user, name="pixel", *, maker="Google", app_data=CLOUD_PUSH):
        self.hass = hass
        self.name = name
        self.target = f"notify.mobile_app_{name}"
        self.pushes = []
        self.attempts = 0
        self.is_down = False
        mock_integration(hass, MockModule("mobile_app", async_unload_entry=unload))
        data = {"device_name": name, "manufacturer": maker, "user_id": user.id, "webhook_id": name}
        self.entry = MockConfigEntry(domain="mobile_app", data=data | {"app_data": app_data})
        self.entry.add_to_hass(hass)

    def load(self):
        self.entry.mock_state(self.hass, ConfigEntryState.LOADED)
        self.hass.services.async_register("notify", f"mobile_app_{self.name}", self._receive)
        return self

    @property
    def messages(self):
        return [push["message"] for push in self.pushes]

    async def _receive(self, call):
        self.attempts += 1
        if self.is_down:
            raise HomeAssistantError("The push service is down")
        self.pushes.append(dict(call.data))


async def unload(_hass, _entry):
    return True
