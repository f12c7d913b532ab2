"""Makes the one config entry, which owns the devices."""

from homeassistant.config_entries import ConfigFlow, ConfigFlowResult

from . import DOMAIN


class UntidyFlow(ConfigFlow, domain=DOMAIN):
    async def async_step_import(self, _data: None) -> ConfigFlowResult:
        return self.async_create_entry(title="Untidy devices", data={})
