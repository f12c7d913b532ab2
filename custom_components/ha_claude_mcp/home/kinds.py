"""Judges what one entity is to a household: by the registries first, and by names last.

A class only says what an entity measures. A car's charge port is of class `door`, a rain sensor of
class `moisture`, and a relay's chip of class `temperature`. So each kind has a rule for the
evidence against it. An entity with no class is read as the class that its name gives.
"""

from collections.abc import Callable
from itertools import pairwise, takewhile
from typing import NamedTuple

from homeassistant.const import PERCENTAGE, EntityCategory, UnitOfTemperature

from .evidence import WHITE_GOODS, Device, Entity, Nature, Signs, signs_in
from .things import THERMOSTAT_READINGS, WAYS_IN, Kind, thing_of
from .words import Word, read_name

_VEHICLE = frozenset({"car", "vehicle"})
_CHARGED = _VEHICLE | {"portable", "vacuum", "storage", "production", "machine"}
_NOT_A_WAY_IN = _VEHICLE | WHITE_GOODS | {"furniture", "mailbox", "valve", "wallbox"}
_NOT_THE_AIR = _CHARGED | WHITE_GOODS | {"battery", "bed", "chip", "fluid", "plant", "wallbox"}
_NO_MEANING = frozenset({"filler", "generic"})
_PLACES = frozenset({"attic", "bathroom", "bedroom", "cellar", "garage", "garden", "hall"})
_PLACES |= {"kitchen", "living_room", "office", "outdoors", "outside", "room"}
_GARAGE_CLASSES = ("garage", "garage_door", "gate")
_MOVABLE = (Nature.VEHICLE, Nature.PORTABLE, Nature.ROBOT)
# These compute a figure from a sensor's past, and give it the sensor's class.
_STATISTICS_PLATFORMS = ("derivative", "statistics", "trend")
_BINARY_CLASS_BY_WORD = {
    "leak": "moisture",
    "smoke": "smoke",
    "carbon_monoxide": "carbon_monoxide",
    "motion": "motion",
    "door": "door",
    "window": "window",
}
# Some integrations give these to a sensor of smoke or water.
_VAGUE_CLASSES = ("problem", "safety")
_DEGREES = (UnitOfTemperature.CELSIUS, UnitOfTemperature.FAHRENHEIT)
# More temperatures than this on one device are those of a plant room.
_MOST_ROOM_TEMPERATURES = 3


class Verdict(NamedTuple):
    """What an entity is by itself. Whether it is the one that stands for that is judged later."""

    kinds: tuple[Kind, ...] = ()
    # The class by which to read it: its own, or else the one that its name gives.
    device_class: str | None = None
    # Its class suggests a kind that it is not.
    is_stray: bool = False


def judge(entity: Entity, device: Device) -> Verdict:
    """Return what an entity is."""
    device_class = _class_by_name(entity, device) or entity.device_class
    suggested = thing_of(entity.id, device_class).kinds
    if _is_a_lamp_switch(entity, device):
        suggested = (Kind.LIGHT,)
    if not suggested:
        return Verdict(device_class=device_class)
    if suggested[0] in (Kind.DOOR, Kind.WINDOW):
        suggested = _door_or_window(entity, device) or suggested
    # "Show as" is a person's own word on what something is.
    is_settled = entity.is_shown_as and entity.domain != "sensor"
    kinds = tuple(kind for kind in suggested if is_settled or not _OBJECTIONS[kind](entity, device))
    if Kind.HAZARD in suggested and kinds != suggested:
        kinds = ()
    return Verdict(kinds, device_class, is_stray=not kinds)


def _named(entity: Entity, device: Device) -> Signs:
    """Return what the names mean that a person has chosen, or could have changed."""
    return entity.given | device.signs


def _is_only(name: str, *meanings: str) -> bool:
    """Tell whether a name says no more than some things."""
    allowed = _NO_MEANING.union(meanings)
    return all(word.meanings & allowed or word.text.isdigit() for word in read_name(name).words)


def _subject_of(name: str) -> Signs:
    """Return what a name says that a thing is, and not where it is or what it is for.

    "Rain sensor" is about rain. "Rain shower", "Fire pit" and "Leak under the fridge" are not about
    rain, fire or a fridge.
    """
    words = list(takewhile(lambda word: "beside" not in word.meanings, read_name(name).words))
    words = [word for word in words if "filler" not in word.meanings]
    found: set[str] = set()
    for word, following in pairwise((*words, Word("", frozenset({"sensing"})))):
        is_last = following.meanings & (_PLACES | WAYS_IN | {"sensing"}) or following.text.isdigit()
        if is_last or "sensing" in word.meanings or word.meanings & following.meanings:
            found |= word.meanings
    return signs_in(name) & found


def _class_by_name(entity: Entity, device: Device) -> str | None:
    if entity.is_shown_as or entity.category == EntityCategory.CONFIG:
        return None
    if entity.domain == "binary_sensor" and entity.device_class in (None, *_VAGUE_CLASSES):
        return _binary_class_by_name(entity, device)
    if entity.domain != "sensor" or entity.device_class not in (None, "enum"):
        return None
    if entity.meter_class:
        return entity.meter_class
    if entity.unit in _DEGREES:
        return "temperature"
    if entity.unit == PERCENTAGE and "humidity" in entity.signs:
        return "humidity"
    return "battery" if _tells_of_a_battery(entity, device) else None


def _binary_class_by_name(entity: Entity, device: Device) -> str | None:
    if not entity.signs.isdisjoint(("about", "charging", "doorbell", "light", "lock", "test")):
        return None
    if "battery" in entity.signs:
        is_a_flag = _is_only(entity.name, "battery") and "low" in entity.name.casefold()
        return "battery" if is_a_flag and not entity.device_class else None
    subject = _subject_of(entity.name) | _subject_of(entity.key)
    if not entity.device_class and _is_only(entity.name):
        subject |= _subject_of(device.name)
    found = next((name for word, name in _BINARY_CLASS_BY_WORD.items() if word in subject), None)
    if found is None or found in device.binary_classes:
        return None
    is_plain = not (entity.device_class or entity.category)
    return found if is_plain or thing_of(entity.id, found).is_hazard else None


def _tells_of_a_battery(entity: Entity, device: Device) -> bool:
    """Tell whether a sensor with no class gives a battery's level, as a number or a word."""
    if "battery" not in entity.signs or entity.unit not in (None, PERCENTAGE):
        return False
    if isinstance(options := entity.attributes.get("options"), list):
        return any("low" in str(option).casefold() for option in options)
    # With no device, the words before it say whose battery it is.
    words = read_name(entity.key or entity.name).words
    start = next((n for n, word in enumerate(words) if "battery" in word.meanings), 0)
    rest = words if device.entities else words[start:]
    return _is_only(" ".join(word.text for word in rest), "battery")


def _is_a_lamp_switch(entity: Entity, device: Device) -> bool:
    if entity.domain != "switch" or entity.category or device.is_service:
        return False
    if device.domains & {"light", "camera", "climate", "media_player"}:
        return False
    name = device.name if _is_only(entity.name) else entity.name
    signs = read_name(name).meanings
    return "light" in signs and signs.isdisjoint(("about", "motion", "illuminance", "child"))


def _door_or_window(entity: Entity, device: Device) -> tuple[Kind, ...]:
    """Go by the name, as many integrations call every contact a door."""
    if entity.is_shown_as and entity.device_class != "opening":
        return ()
    if entity.domain == "cover" or entity.device_class in ("window", "garage_door"):
        return ()
    # An integration's plain "Door" is only its class.
    made = frozenset() if _is_only(entity.made_name, "door", "window") else entity.made
    for signs in (entity.given, made, device.signs):
        if len(kinds := tuple(kind for kind in (Kind.DOOR, Kind.WINDOW) if kind in signs)) == 1:
            return kinds
    return ()


def _is_no_way_in(entity: Entity, device: Device) -> bool:
    if device.is_any(*_MOVABLE, Nature.WHITE_GOODS, Nature.MACHINE):
        return True
    if entity.device_class in _GARAGE_CLASSES:
        return False
    # A thermostat only infers an open window, from a draught.
    is_inferred = "climate" in device.domains and "window" in (entity.device_class, *entity.signs)
    is_a_blind = entity.domain == "cover" and "cover" in _named(entity, device)
    is_a_shop = device.is_service and entity.key == "status"
    names = (entity.given_name, entity.made_name, entity.key, device.name)
    return is_inferred or is_a_blind or is_a_shop or any(map(_names_something_else, names))


def _names_something_else(name: str) -> bool:
    """Tell "Fridge door" and "Mailbox Aqara" from "Coffee nook window" and "Door by the fridge"."""
    signs = signs_in(name)
    return bool((_subject_of(name) if signs & WAYS_IN else signs) & _NOT_A_WAY_IN)


def _is_no_house_lock(entity: Entity, device: Device) -> bool:
    if entity.category == EntityCategory.CONFIG or entity.signs & {"child", "about"}:
        return True
    is_a_plug = "switch" in device.domains and "power" in device.classes
    is_a_setting = is_a_plug or bool(device.domains & {"climate", "fan", "humidifier"})
    return is_a_setting or _is_no_way_in(entity, device)


def _is_no_lamp(entity: Entity, device: Device) -> bool:
    if entity.platform == "switch_as_x":
        return False
    if entity.category or "indicator" in entity.signs:
        return True
    if device.is_any(*_MOVABLE, Nature.MACHINE) or _named(entity, device) & {"fridge", "oven"}:
        return True
    has_another_use = device.domains & {
        "assist_satellite",
        "camera",
        "climate",
        "fan",
        "media_player",
        "binary_sensor",
    }
    return bool(has_another_use) and "led" in entity.signs and "strip" not in _named(entity, device)


def _is_not_the_air(entity: Entity, device: Device) -> bool:
    signs = entity.signs
    if entity.platform in _STATISTICS_PLATFORMS or signs & (_NOT_THE_AIR | {"derived"}):
        return True
    if "floor" in signs and _is_only(entity.name, "floor", "temperature"):
        return True
    if device.is_any(*_MOVABLE, Nature.SERVICE, Nature.WHITE_GOODS) or device.signs & WHITE_GOODS:
        return True
    if entity.is_shown_as or signs & (_PLACES | {"air"}):
        return False
    if (device.signs - {"battery", "chip"}) & _NOT_THE_AIR or device.is_any(
        Nature.MACHINE, Nature.PLANT
    ):
        return True
    if entity.domain == "climate":
        return False
    if entity.category or entity.unit == UnitOfTemperature.KELVIN:
        return True
    if "humidity" in device.classes and _is_only(entity.name, "temperature", "humidity"):
        return False
    return _makes_its_own_heat(device)


def _makes_its_own_heat(device: Device) -> bool:
    """Tell whether a device is a relay, a meter or a heating plant, and no sensor for a room."""
    temperatures = sum(it.unit in _DEGREES and it.domain == "sensor" for it in device.entities)
    if temperatures > _MOST_ROOM_TEMPERATURES or "water_heater" in device.domains:
        return True
    if device.domains & {"climate", "fan"} or device.classes & {"humidity", "illuminance"}:
        return False
    switches = device.domains & {"switch", "light", "cover", "valve"}
    return bool(
        device.classes & {"power", "energy", "ph"} or (switches and "battery" not in device.classes)
    )


def _is_not_the_airs_humidity(entity: Entity, device: Device) -> bool:
    if entity.domain == "climate" and THERMOSTAT_READINGS[Kind.HUMIDITY] not in entity.attributes:
        return True
    return _is_not_the_air(entity, device)


def _gets_charged(entity: Entity, device: Device) -> bool:
    if entity.domain == "sensor" and entity.unit not in (None, PERCENTAGE):
        return True
    if entity.signs & {"derived", "charging", "vehicle"} or device.is_any(*_MOVABLE):
        return True
    # A flat battery in what guards the house is trouble, charged or not.
    guards = {"door", "gas", "moisture", "motion", "occupancy", "opening", "smoke", "window"}
    if device.domains & {"lock", "climate", "camera"} or device.binary_classes & guards:
        return False
    named = _named(entity, device)
    is_beside_it = (
        named & {"room", "door", "temperature", "leak", "motion"} or "humidity" in device.classes
    )
    if named & _CHARGED and not is_beside_it:
        return True
    is_storage = device.classes & {"power", "energy", "energy_storage"} and not entity.category
    has_a_charger = any(
        it.device_class == "battery_charging" and not it.is_disabled for it in device.entities
    )
    return bool(is_storage) or has_a_charger or "device_tracker" in device.domains


def _warns_of_nothing(entity: Entity, device: Device) -> bool:
    """Tell whether a sensor with a hazard's class only tells of a self-test or a fault."""
    if "no_alarm" in _subject_of(entity.name):
        return True
    is_beside_the_real_one = entity.category or any(
        it.device_class == entity.device_class and it.id != entity.id for it in device.entities
    )
    return "self_test" in entity.signs or ("test" in entity.signs and bool(is_beside_the_real_one))


def _is_meant_to_be_wet(entity: Entity, device: Device) -> bool:
    # A leak sensor may be named after whatever could leak, such as a rain shower.
    for name in (entity.given_name, device.name):
        if "leak" in signs_in(name):
            return False
        if _subject_of(name) & {"plant", "rain"}:
            return True
    if "leak" in entity.made:
        return False
    # Some leak sensors also give a figure for moisture, so that alone makes no plant here.
    is_in_soil = "conductivity" in device.classes or any(
        "plant" in it.made for it in device.entities
    )
    is_elsewhere = device.is_any(Nature.WEATHER_STATION, Nature.ROBOT, Nature.VEHICLE)
    return is_in_soil or is_elsewhere or bool(entity.made & {"rain", "tank"})


def _is_no_motion(entity: Entity, device: Device) -> bool:
    is_something_else = entity.made & {"bed", "car", "about"} or (
        "doorbell" in entity.made and "motion" not in entity.made
    )
    return bool(is_something_else) or device.is_any(Nature.VEHICLE, Nature.ROBOT)


_OBJECTIONS: dict[Kind, Callable[[Entity, Device], bool]] = {
    Kind.DOOR: _is_no_way_in,
    Kind.WINDOW: _is_no_way_in,
    Kind.LOCK: _is_no_house_lock,
    Kind.LIGHT: _is_no_lamp,
    Kind.TEMPERATURE: _is_not_the_air,
    Kind.HUMIDITY: _is_not_the_airs_humidity,
    Kind.BATTERY: _gets_charged,
    Kind.LEAK: _is_meant_to_be_wet,
    Kind.SMOKE: _warns_of_nothing,
    Kind.HAZARD: _warns_of_nothing,
    Kind.MOTION: _is_no_motion,
    # That takes the Energy dashboard's settings, so `Meters` judges it.
    Kind.APPLIANCE: lambda _entity, _device: False,
}
