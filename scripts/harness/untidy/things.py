"""What the untidy home holds. Each device is named and classed as its integration does it.

A text with a `/` is English, then German. `kind` is what a person would take an entity for, and is
model-labelled.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

DIAGNOSTIC, CONFIG = "diagnostic", "config"
HALL, KITCHEN, LOUNGE = "Hall/Flur", "Kitchen/Küche", "Living room/Wohnzimmer"
BEDROOM, BATHROOM, OFFICE = "Bedroom/Schlafzimmer", "Bathroom/Bad", "Office/Büro"
CELLAR, GARAGE, OUTSIDE = "Cellar/Keller", "Garage", "Outside/Außen"
# An area with the name of a door.
PORCH = "Front Door/Haustür"


@dataclass(frozen=True)
class Part:
    """An entity. With no state, it is disabled."""

    domain: str
    name: str | None
    state: str | None = "off"
    device_class: str | None = None
    unit: str | None = None
    key: str | None = None
    category: str | None = None
    kind: str | None = None
    shown_as: str | None = None
    hidden_by: str | None = None
    # For one that another integration adds to the device.
    platform: str | None = None
    # The labels of a group's members.
    members: tuple[str, ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Device:
    """With no name, its parts are helpers, templates and automations."""

    name: str | None
    area: str | None
    platform: str
    parts: tuple[Part, ...]
    model: str | None = None
    is_service: bool = False


def device(name: str | None, area: str | None, platform: str, *parts: Part, **more: Any) -> Device:
    return Device(name, area, platform, parts, **more)


def binary(name: str | None, device_class: str | None, state: str = "off", **more: Any) -> Part:
    return Part("binary_sensor", name, state, device_class, **more)


def sensor(
    name: str, device_class: str | None, state: object, unit: str | None, **more: Any
) -> Part:
    state_class = "total_increasing" if device_class in ("energy", "gas") else "measurement"
    attributes = {"state_class": state_class} if unit else {}
    return Part(
        "sensor", name, state and str(state), device_class, unit, attributes=attributes, **more
    )


def battery(level: int, name: str = "Battery/Batterie", **more: Any) -> Part:
    return sensor(name, "battery", level, "%", **{"category": DIAGNOSTIC, "kind": "battery"} | more)


def degrees(value: float, name: str = "Temperature/Temperatur", **more: Any) -> Part:
    return sensor(name, "temperature", value, "°C", **more)


def air(value: float, percent: int) -> tuple[Part, Part]:
    humidity = sensor("Humidity/Luftfeuchtigkeit", "humidity", percent, "%", kind="humidity")
    return degrees(value, kind="temperature"), humidity


def power(name: str = "Power/Leistung", **more: Any) -> Part:
    return sensor(name, "power", "0.0", "W", **more)


def energy(name: str = "Energy/Energie", **more: Any) -> Part:
    return sensor(name, "energy", 100, "kWh", **more)


def plug(*more: Part) -> tuple[Part, ...]:
    voltage = sensor("Voltage/Spannung", "voltage", 231, "V")
    return Part("switch", None, "on"), power(), energy(kind="appliance"), voltage, *more


def contact(kind: str | None, level: int = 80) -> tuple[Part, Part]:
    """Zigbee2MQTT calls every contact a door."""
    return binary("Door/Tür", "door", kind=kind), battery(level)


def lamp(state: str = "off", name: str | None = None, **more: Any) -> Part:
    return Part("light", name, state, **{"kind": "light"} | more)


def thermostat(value: float, **more: Any) -> Part:
    attributes = {"hvac_modes": ["off", "heat"], "current_temperature": value, "temperature": 20}
    return Part("climate", None, "heat", attributes=attributes | {"hvac_action": "idle"}, **more)


def routine(name: str) -> Part:
    return Part("automation", name, "on")


_NOTES = {"platform": "battery_notes", "category": DIAGNOSTIC}
_STRIPS = ("Sofa LED strip", "Shelf LED strip")

DEVICES = (
    # Ways in, and what only looks like one
    device("Front door contact/Haustürkontakt", PORCH, "mqtt", *contact("door")),
    device(
        "Front door/Haustür",
        PORCH,
        "nuki",
        Part("lock", None, "locked", kind="lock"),
        battery(64),
        binary(
            "Battery critical/Batterie kritisch",
            "battery",
            key="battery_critical",
            category=DIAGNOSTIC,
        ),
        binary("Charging/Lädt", "battery_charging", category=DIAGNOSTIC),
        binary("Cloud connection/Cloud-Verbindung", "connectivity", "on"),
        Part("button", "Unlatch/Entriegeln", "unknown"),
    ),
    device(
        "Porch camera",
        PORCH,
        "reolink",
        Part("camera", "Fluent/Flüssig", "idle"),
        Part(
            "event", "Visitor/Besucher", "unknown", "doorbell", attributes={"event_types": ["ring"]}
        ),
        binary("Motion/Bewegung", "motion", kind="motion"),
        lamp("on", "Status LED/Status-LED", key="status_led", category=CONFIG, kind=None),
        lamp("off", "Floodlight/Flutlicht", key="floodlight"),
        Part("switch", "Motion detection/Bewegungserkennung", "on", category=CONFIG),
        Part("switch", "Infrared lights/Infrarotlicht", "on", key="ir_lights"),
    ),
    device(
        "Patio door/Terrassentür", LOUNGE, "zha", binary("Opening/Öffnung", "opening", kind="door")
    ),
    device(
        "Cellar door/Kellertür",
        CELLAR,
        "zwave_js",
        binary("Door is open", "door", kind="door"),
        binary("Door is open in tilt position", "door"),
        battery(55, "Battery level"),
        binary("Low battery level", "battery", category=DIAGNOSTIC),
        binary("Replace battery soon", "battery", category=DIAGNOSTIC),
    ),
    device(
        "Garage door/Garagentor",
        GARAGE,
        "esphome",
        Part("cover", None, "closed", "garage", kind="door"),
        binary("Contact/Kontakt", "garage_door"),
        degrees(48, "ESP32 temperature/ESP32 Temperatur"),
    ),
    device(
        "Kitchen window/Küchenfenster",
        KITCHEN,
        "mqtt",
        *contact("window", 8),
        battery(8, "Battery+/Batterie+", key="battery_plus", kind=None, **_NOTES),
        binary("Battery+ low/Batterie+ niedrig", "battery", "on", key="battery_low", **_NOTES),
        sensor("Battery type/Batterietyp", None, "CR2032", None, key="battery_type", **_NOTES),
        sensor("Voltage/Spannung", "voltage", 2.61, "V", category=DIAGNOSTIC),
    ),
    device(
        "Aqara 3",
        BEDROOM,
        "zha",
        binary("Opening/Öffnung", "opening", shown_as="window", kind="window"),
    ),
    device(
        "Skylight/Dachfenster",
        OFFICE,
        "velux",
        Part("cover", None, "closed", "window", kind="window"),
    ),
    device(
        "Bathroom contact/Kontakt Bad",
        BATHROOM,
        "zha",
        binary("Opening/Öffnung", "opening", kind="door|window"),
    ),
    device("Blind/Rollladen", LOUNGE, "shelly", Part("cover", None, "open", "shutter")),
    device("Mailbox/Briefkasten", OUTSIDE, "mqtt", *contact(None)),
    device("Fridge door/Kühlschranktür", KITCHEN, "mqtt", *contact(None)),
    device(
        "Blue Lightning/Blauer Blitz",
        GARAGE,
        "tesla_fleet",
        sensor("Odometer/Kilometerstand", "distance", None, "km", key="vehicle_state_odometer"),
        Part("cover", "Charge port door/Ladeanschluss", "open", "door"),
        binary("Front driver door/Fahrertür vorne", "door", category=DIAGNOSTIC),
        Part("cover", "Windows/Fenster", "closed", "window"),
        Part("lock", "Lock/Schloss", "unlocked"),
        battery(12, "Battery level/Batteriestand", category=None, kind=None),
        degrees(35, "Inside temperature/Innentemperatur"),
        degrees(9, "Outside temperature/Außentemperatur"),
        binary("User present/Benutzer anwesend", "presence"),
        energy("Charge energy added/Geladene Energie"),
    ),
    # Lights
    device("Sofa LED strip/LED-Streifen Sofa", LOUNGE, "hue", lamp("on")),
    device("Shelf LED strip/LED-Streifen Regal", LOUNGE, "hue", lamp("on")),
    device(
        "Living room/Wohnzimmer",
        LOUNGE,
        "hue",
        lamp("on", key="hue_grouped_light", members=_STRIPS, kind=None),
        model="Room",
        is_service=True,
    ),
    device(None, LOUNGE, "group", lamp("on", "Strips/Streifen", members=_STRIPS, kind=None)),
    device("Garage Light/Garagenlicht", GARAGE, "shelly", Part("switch", None, "on", kind="light")),
    device(
        "Reading corner/Leseecke",
        BEDROOM,
        "tuya",
        Part("switch", None, hidden_by="integration"),
        lamp(platform="switch_as_x"),
        Part("lock", "Child lock/Kindersicherung", "unlocked"),
    ),
    device(
        "Wall tablet/Wandtablet",
        HALL,
        "browser_mod",
        lamp("on", "Screen", kind=None),
        battery(14, "Browser battery", kind=None),
    ),
    device(
        "Adaptive Lighting",
        None,
        "adaptive_lighting",
        Part("switch", "Lights/Licht", "on"),
        is_service=True,
    ),
    # The air, and other temperatures
    device("Lounge climate/Klima Wohnzimmer", LOUNGE, "mqtt", *air(21.5, 48), battery(90)),
    device(
        "Radiator/Heizkörper",
        LOUNGE,
        "mqtt",
        thermostat(23),
        binary("Window open/Fenster offen", "window"),
        Part("lock", "Child lock/Kindersicherung", "unlocked"),
        battery(70),
    ),
    device(
        "Bedroom heating/Heizung Schlafzimmer",
        BEDROOM,
        "tado",
        thermostat(18.5, kind="temperature"),
        binary("Battery/Batterie", "battery", "on", kind="battery"),
    ),
    device(
        None,
        BATHROOM,
        "template",
        sensor("Shower wall/Duschwand", None, 22.5, "°C", kind="temperature"),
    ),
    device(
        "Office/Büro", OFFICE, "shelly", Part("switch", None), power(kind="appliance"), degrees(41)
    ),
    device("Desk/Schreibtisch", OFFICE, "switchbot", *air(20.5, 44)),
    device("Outdoor module/Außenmodul", OUTSIDE, "netatmo", *air(26, 60)),
    device(
        "Freezer sensor/Gefrierschrank Sensor",
        CELLAR,
        "tuya",
        degrees(-19),
        sensor(
            "Battery state/Batteriestatus",
            None,
            "low",
            None,
            key="battery_state",
            category=DIAGNOSTIC,
            kind="battery",
        ),
    ),
    device(
        "Heat pump/Wärmepumpe",
        CELLAR,
        "vicare",
        Part("water_heater", None, "eco"),
        degrees(38, "Supply temperature/Vorlauftemperatur", key="supply_temperature"),
        degrees(52, "DHW storage temperature/Speichertemperatur", key="dhw_storage_temperature"),
        energy("Electricity this year/Strom dieses Jahr"),
        energy("Electricity consumption/Stromverbrauch", kind="appliance"),
    ),
    device(
        "Forecast/Vorhersage",
        None,
        "openweathermap",
        Part("weather", None, "rainy"),
        degrees(11),
        degrees(8, "Dew point/Taupunkt"),
        is_service=True,
    ),
    device(
        "Basil/Basilikum",
        KITCHEN,
        "xiaomi_ble",
        sensor("Moisture/Feuchte", "moisture", 31, "%"),
        sensor("Conductivity/Leitfähigkeit", "conductivity", 400, "μS/cm"),
        binary("Watered/Gegossen", "moisture", "on"),
        degrees(17),
    ),
    # Hazards
    device(
        "Under the sink/Unter der Spüle",
        KITCHEN,
        "mqtt",
        binary("Moisture/Feuchte", "moisture", kind="leak"),
        battery(77),
    ),
    device(
        "Washing machine leak/Waschmaschine Wassermelder",
        CELLAR,
        "zha",
        binary("Moisture/Feuchte", "moisture", kind="leak"),
        degrees(16, "Device temperature/Gerätetemperatur", category=DIAGNOSTIC),
    ),
    device(None, CELLAR, "template", binary("Boiler leak/Leck am Kessel", None, kind="leak")),
    device(
        "Rain sensor/Regensensor",
        OUTSIDE,
        "mqtt",
        binary("Water leak/Wasserleck", "moisture"),
        battery(85),
    ),
    device(
        "Smoke alarm/Rauchmelder",
        HALL,
        "deconz",
        binary("Smoke/Rauch", "smoke", kind="smoke"),
        binary("Test mode/Testmodus", "smoke", category=DIAGNOSTIC),
        battery(95),
    ),
    device(
        "CO alarm/CO-Melder",
        CELLAR,
        "matter",
        binary("Carbon monoxide/Kohlenmonoxid", "carbon_monoxide", kind="hazard"),
    ),
    # What moves, and what gets charged
    device("Mum's hall/Mama Flur", None, "hue", binary("Motion/Bewegung", "motion", kind="motion")),
    device(
        "Mum's kitchen/Mama Küche",
        None,
        "mqtt",
        binary("Occupancy/Belegung", "occupancy", kind="motion"),
    ),
    device(
        "Pixel 9",
        None,
        "mobile_app",
        battery(9, "Battery level", kind=None),
        sensor("Battery state", None, "discharging", None, category=DIAGNOSTIC),
        degrees(31, "Battery temperature", category=DIAGNOSTIC),
        power("Battery power", category=DIAGNOSTIC),
    ),
    device(
        "Robbie",
        KITCHEN,
        "roborock",
        Part("vacuum", None, "docked"),
        battery(18, kind=None),
        binary("Water box attached/Wassertank eingesetzt", "moisture", "on"),
    ),
    device(None, None, "person", Part("person", "Anna", "home")),
    # Meters
    device(
        "Washing machine/Waschmaschine",
        CELLAR,
        "tasmota",
        *plug(energy("Energy today/Energie heute"), energy("Energy yesterday/Energie gestern")),
    ),
    device(
        "Spülmaschine",
        KITCHEN,
        "mqtt",
        *plug(energy("Energy monthly/Energie monatlich", platform="utility_meter")),
    ),
    device(
        "go-eCharger",
        GARAGE,
        "mqtt",
        power(),
        energy("Total energy/Gesamtenergie", kind="appliance"),
    ),
    device(
        "Rack relay/Relais Rack",
        CELLAR,
        "shelly",
        *(Part("switch", f"Switch {n}", "on") for n in range(2)),
        *(power(f"Switch {n} power") for n in range(2)),
        *(energy(f"Switch {n} energy", kind="appliance") for n in range(2)),
        energy("Switch 0 returned energy"),
    ),
    device(None, None, "template", sensor("Aquarium", None, 40, "W", kind="appliance")),
    device("Pulse", CELLAR, "tibber", power(), energy("Last meter consumption/Zählerstand")),
    device(
        "SolarNet",
        GARAGE,
        "fronius",
        power("Power photovoltaics/Leistung Photovoltaik", key="power_photovoltaics"),
        energy("Total energy/Gesamtenergie"),
    ),
    device(
        "BYD Box",
        GARAGE,
        "fronius",
        battery(10, "State of charge/Ladezustand", category=None, kind=None),
        power("DC power/DC-Leistung"),
        degrees(24),
    ),
    device(
        "Gas meter/Gaszähler", CELLAR, "mqtt", sensor("Volume/Volumen", "gas", 900, "m³"), energy()
    ),
    device(
        None,
        None,
        "template",
        energy("House consumption/Hausverbrauch"),
        power("House power/Leistung Haus"),
    ),
    # Named after things
    device(
        None,
        PORCH,
        "automation",
        routine("Front door opened/Haustür geöffnet"),
        routine("Leak in the cellar/Leck im Keller"),
        routine("Washing machine done/Waschmaschine fertig"),
        routine("Lights off/Licht aus"),
    ),
    device(
        None, None, "input_boolean", Part("input_boolean", "Window heater/Fensterheizung", "on")
    ),
    device(
        None,
        None,
        "input_number",
        Part("input_number", "Battery threshold/Batterie Grenze", "15", unit="%"),
    ),
)


def _in(language: str, text: str | None) -> str | None:
    return text and text.split("/")[-1 if language == "de" else 0]


def _name(language: str, owner: Device, part: Part) -> str:
    return " ".join(filter(None, (_in(language, owner.name), _in(language, part.name))))


def _parts(devices: Iterable[Device]) -> dict[str, tuple[str, Device, Part]]:
    """Return each entity by its label, the English name. Its id says nothing."""
    found = {}
    for number, owner in enumerate(devices):
        for index, part in enumerate(owner.parts):
            label = _name("en", owner, part)
            label += f" ({part.domain})" * (label in found)
            found[label] = f"{part.domain}.0x{number:04x}_{index}", owner, part
    return found


PARTS = _parts(DEVICES)
IDS = {label: entity_id for label, (entity_id, _, _) in PARTS.items()}
LABELS = {entity_id: label for label, entity_id in IDS.items()}

ENERGY = {
    "energy_sources": [
        {
            "type": "grid",
            "stat_energy_from": IDS["Pulse Last meter consumption"],
            "number_energy_price": 0.3,
            "cost_adjustment_day": 0,
        }
    ],
    "device_consumption": [{"stat_consumption": IDS["Washing machine Energy"]}],
}


def of_kind(*kinds: str) -> set[str]:
    """Return the labels of what a person would pick."""
    return {label for label, (_, _, part) in PARTS.items() if part.kind in kinds}


def plan(language: str, copy: int = 0, devices: Iterable[Device] = DEVICES) -> list[dict[str, Any]]:
    """Return the entities for `untidy_devices`. Further copies make a larger home."""
    suffix = f" {copy}" if copy else ""
    entities = []
    parts = _parts(devices)
    for entity_id, owner, part in parts.values():
        named = replace(owner, name=owner.name and _in(language, owner.name) + suffix)
        attributes = part.attributes | {
            "friendly_name": _name(language, named, part),
            "device_class": part.shown_as or part.device_class,
            "unit_of_measurement": part.unit,
            "entity_id": [parts[label][0] + suffix.replace(" ", "_") for label in part.members],
        }
        entities.append(
            vars(part)
            | {
                "entity_id": entity_id + suffix.replace(" ", "_"),
                "name": _in(language, part.name),
                "platform": part.platform or owner.platform,
                "attributes": {key: value for key, value in attributes.items() if value},
                "device": named.name,
                "area": owner.area and _in(language, owner.area) + suffix,
                "model": owner.model,
                "is_service": owner.is_service,
            }
        )
    return entities
