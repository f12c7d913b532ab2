"""The sample home: live devices that go on from a generated past."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
import shutil
import time
from typing import Any

from . import sample_things as things
from .client import Client
from .database import write_database
from .environments import NEWEST
from .past import Past, Series
from .process import HomeAssistant, wait_for
from .sample_config import configuration
from .sample_history import simulate
from .sample_story import Calendar

DAY = 86400
GUEST = "sample_devices"
# They stand in for hardware, which would have no entity and no past of its own.
CONTROLS = ("front_door", "living_room_window", "hallway_relay", "heater")
OFFICE = {"latitude": 0.05, "longitude": 0.05, "radius": 100}
# A year of every sensor's states would take minutes to write and to purge.
KEPT_ALL_YEAR = {
    *(things.FRONT_DOOR, things.FRONT_LOCK, things.KITCHEN_SMOKE, things.LANDING_SMOKE),
    *(entity_id for each in things.RESIDENTS for entity_id in (each.person, each.phone)),
    *("zone.home", things.OFFICE_ZONE),
}


@contextmanager
def sample_home(
    folder: Path,
    release: str = NEWEST,
    more: Callable[[Past, float], list[Series]] = lambda _past, _now: [],
    *,
    whole_year: bool = False,
    **settings: Any,
) -> Iterator[HomeAssistant]:
    """Run a home with ten days of states, and statistics for up to a year.

    `more` may add to the past, and gives the series of further entities. With `whole_year`,
    the recorder still has a year of the front door, the smoke alarms and the people.
    """
    now = time.time()
    start = now - 366 * DAY
    past = simulate(start, Calendar(now, whole_year=whole_year))
    others = more(past, now)
    config = configuration(past.points) | settings.pop("config", {})
    attributes = _attributes(start)
    if whole_year:
        _add_office(config, attributes)
    home = HomeAssistant(folder, release, config=config, **settings)
    shutil.copytree(Path(__file__).parent / "guests" / GUEST, folder / "custom_components" / GUEST)
    all_series = [past.series(*entity) for entity in attributes.items()]
    write_database(
        home,
        all_series + others,
        purged_before=now - 10 * DAY,
        end=now,
        events=past.events,
        spared=KEPT_ALL_YEAR if whole_year else (),
    )
    _store_users(home)
    _store_last_states(home, all_series, now)
    with home:
        _arrange(home.api)
        _set_up_energy(home.api)
        _cross_the_porch(home.api)
        yield home


def report(api: Client, entity_id: str, state: float | str) -> None:
    """Have a vendor device report a state, as its own doing. The doorbell takes `ring`."""
    api.call_service(f"{GUEST}.report", entity=entity_id, state=state)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()


def _attributes(start: float) -> dict[str, things.Attributes]:
    """Return the attributes that never change, of each entity that has a past."""
    named = {key: (thing.name, thing.attributes) for key, thing in things.HAND_MADE.items()}
    for entity_id, (device, part) in things.PARTS.items():
        name = f"{device.name} {part.name}" if part.name else device.name
        named[entity_id] = name, part.attributes
    for resident in things.RESIDENTS:
        person = {"editable": False, "id": resident.name.lower(), "user_id": resident.user_id}
        named[resident.person] = resident.name, person | {"source": resident.phone}
    zone = {"latitude": 0, "longitude": 0, "radius": 100, "passive": False, "editable": True}
    named["zone.home"] = "Home", zone | {"icon": "mdi:home"}
    cost = {"state_class": "total", "unit_of_measurement": "EUR", "device_class": "monetary"}
    named[things.GRID_COST] = "Home energy cost", cost | {"last_reset": _iso(start)}
    return {key: attributes | {"friendly_name": name} for key, (name, attributes) in named.items()}


def _add_office(config: dict[str, Any], attributes: dict[str, things.Attributes]) -> None:
    """Add the zone, and let Anna's phone tell where it is, which a router cannot."""
    config["zone"] = [OFFICE | {"name": things.OFFICE}]
    zone = {"passive": False, "editable": False, "friendly_name": things.OFFICE}
    attributes[things.OFFICE_ZONE] = OFFICE | zone
    config[GUEST]["entities"][things.ANNA.phone]["attributes"] = things.GPS_TRACKER
    attributes[things.ANNA.phone] |= things.GPS_TRACKER


def _store_users(home: HomeAssistant) -> None:
    """The past names the residents' users, so their ids must be known before the first start."""
    group = {"id": "system-users", "name": "Users"}
    account = {
        "group_ids": [group["id"]],
        "is_owner": False,
        "is_active": True,
        "system_generated": False,
    }
    users = [account | {"id": each.user_id, "name": each.name} for each in things.RESIDENTS]
    home.store(
        "auth", 1, {"users": users, "groups": [group], "credentials": [], "refresh_tokens": []}
    )


def _store_last_states(home: HomeAssistant, all_series: list[Series], end: float) -> None:
    """Leave what a clean stop leaves, for the entities that start from it."""
    restoring = {*things.PARTS, *(resident.person for resident in things.RESIDENTS)}
    stored = []
    for series in all_series:
        if series.entity_id not in restoring:
            continue
        last = series.points[-1]
        state = {
            "entity_id": series.entity_id,
            "state": str(last.state),
            "attributes": series.attributes | (last.attributes or {}),
            "last_changed": _iso(last.time),
            "last_updated": _iso(last.time),
        }
        ring = {"last_event_type": "ring", "last_event_attributes": None}
        extra = ring if series.entity_id == things.DOORBELL else None
        stored.append({"state": state, "extra_data": extra, "last_seen": _iso(end)})
    home.store("core.restore_state", 1, stored)


def _arrange(api: Client) -> None:
    """Put everything in its area, and give out the labels."""
    area_ids = _create_areas(api)
    areas = {device.name: device.area for device in things.DEVICES}
    for device in api.ws("config/device_registry/list"):
        if area := areas.get(device["name"]):
            api.ws("config/device_registry/update", device_id=device["id"], area_id=area_ids[area])
    update = "config/entity_registry/update"
    for entity_id, thing in things.HAND_MADE.items():
        api.ws(update, entity_id=entity_id, area_id=area_ids.get(thing.area))
    for control in CONTROLS:
        api.ws(update, entity_id=f"input_boolean.{control}", hidden_by="user")
    for name, entity_ids in things.LABELS.items():
        label_id = api.ws("config/label_registry/create", name=name)["label_id"]
        for entity_id in entity_ids:
            api.ws(update, entity_id=entity_id, labels=[label_id])
    # Onboarding makes a person of the harness's user, who does not live here.
    for person in api.ws("person/list")["storage"]:
        api.ws("person/delete", person_id=person["id"])


def _create_areas(api: Client) -> dict[str, str]:
    floor_ids = dict.fromkeys(things.OUTDOOR_AREAS)
    for level, (name, areas) in enumerate(things.FLOORS.items(), start=-1):
        floor = api.ws("config/floor_registry/create", name=name, level=level)
        floor_ids |= dict.fromkeys(areas, floor["floor_id"])
    area_ids = {area["name"]: area["area_id"] for area in api.ws("config/area_registry/list")}
    for area, floor_id in floor_ids.items():
        if area not in area_ids:
            area_ids[area] = api.ws("config/area_registry/create", name=area)["area_id"]
        api.ws("config/area_registry/update", area_id=area_ids[area], floor_id=floor_id)
    return area_ids


def _set_up_energy(api: Client) -> None:
    grid = {
        "type": "grid",
        "stat_energy_from": things.GRID_METER,
        "number_energy_price": things.PRICE_PER_KWH,
        "cost_adjustment_day": 0,
    }
    meters = (things.WASHER_ENERGY, things.FRIDGE_ENERGY)
    devices = [{"stat_consumption": meter} for meter in meters]
    api.ws("energy/save_prefs", energy_sources=[grid], device_consumption=devices)


def _cross_the_porch(api: Client) -> None:
    """Set off the porch light's automation, whose condition fails, so that it has a trace."""
    report(api, things.PORCH_MOTION, "on")
    automation = {"domain": "automation", "item_id": "porch_light_on_motion"}
    wait_for(lambda: api.ws("trace/list", **automation), "the porch light's trace")
    report(api, things.PORCH_MOTION, "off")
