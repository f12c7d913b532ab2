"""The untidy home, in process."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.components.energy.data import async_get_manager
from scripts.harness.guests.untidy_devices import install
from scripts.harness.untidy.things import ENERGY, IDS, plan


@pytest.fixture
def language():
    return "en"


@pytest.fixture
async def untidy(hass, language):
    """Returns what gives an entity, by its label, another state."""
    hass.config.language = language
    source = MockConfigEntry()
    source.add_to_hass(hass)
    install(hass, source, plan(language))
    await (await async_get_manager(hass)).async_update(ENERGY)

    def report(label, state, attributes=None):
        entity_id = IDS.get(label, label)
        kept = hass.states.get(entity_id).attributes
        hass.states.async_set(entity_id, str(state), {**kept, **(attributes or {})})

    return report
