"""The items that stand for the Energy dashboard's meters and devices."""

from collections.abc import Mapping

from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from .resolution import Fault

DEVICES = "energy:devices"
METERS = (
    *("energy:home", "energy:grid", "energy:export", "energy:solar", "energy:battery"),
    *("energy:gas", "energy:water", "energy:unmetered"),
)
ENERGY_ITEMS = (*METERS, DEVICES)
# By meter, the statistics behind it when the dashboard's settings were last read.
METER_SOURCES: HassKey[Mapping[str, list[str]]] = HassKey(f"{DOMAIN}.meter_sources")

# For each item that may be used here, its ids, or why it has none.
type EnergyItems = Mapping[str, list[str] | Fault]


def energy_text(text: str) -> str | None:
    """Return a text in the spelling of these items, if it begins as they do."""
    plain = "".join(text.replace("\N{FULLWIDTH COLON}", ":").lower().split())
    return plain if plain.startswith("energy:") else None
