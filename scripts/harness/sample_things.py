"""What the sample home holds. Devices have their vendors' ids; things made by hand, plain ones."""

from typing import Any, NamedTuple

type Attributes = dict[str, Any]

BACK_DOOR = "binary_sensor.0x00158d00027d1e55_contact"
PATIO_DOOR = "binary_sensor.0x00158d00031b77c2_contact"
BATHROOM_WINDOW = "binary_sensor.0x00158d0004a09e13_contact"
HALL_MOTION = "binary_sensor.0x001788010b3c52aa_occupancy"
PORCH_MOTION = "binary_sensor.0x001788010c91d4f7_occupancy"
LEAK = "binary_sensor.lumi_sensor_wleak_aq1_iaszone"
KITCHEN_SMOKE = "binary_sensor.heiman_hs1sa_e_ias_zone"
LANDING_SMOKE = "binary_sensor.node_14_smoke_detected"
LOW_BATTERY = "sensor.0x00158d00027d1e55_battery"
LOW_BINARY_BATTERY = "binary_sensor.node_14_low_battery_level"
FRONT_LOCK = "lock.nuki_3a1f09c2"
GARAGE_LOCK = "lock.node_9"
DOORBELL = "event.reolink_d340w_visitor"
PORCH_LIGHT = "light.0x0017880108e4b6d1"
WASHER_POWER = "sensor.shellyplug_s_c8c9a3b8_power"
WASHER_ENERGY = "sensor.shellyplug_s_c8c9a3b8_energy"
FRIDGE_POWER = "sensor.tz3000_ts011f_active_power"
FRIDGE_ENERGY = "sensor.tz3000_ts011f_summation_delivered"
BATHROOM_TEMPERATURE = "sensor.atc_7f3a_temperature"
BATHROOM_HUMIDITY = "sensor.atc_7f3a_humidity"
OFFICE_TEMPERATURE = "sensor.atc_91c4_temperature"
CELLAR_TEMPERATURE = "sensor.0x00124b0029113f8e_temperature"
CELLAR_HUMIDITY = "sensor.0x00124b0029113f8e_humidity"
CELLAR_BATTERY = "sensor.0x00124b0029113f8e_battery"

FRONT_DOOR = "binary_sensor.front_door"
HALL_LIGHT = "light.hallway"
THERMOSTAT = "climate.living_room"
GRID_METER = "sensor.home_energy"
GRID_COST = "sensor.home_energy_cost"
PORCH_AUTOMATIC = "input_boolean.porch_automatic"
OFFICE_ZONE, OFFICE = "zone.office", "Office"
PRICE_PER_KWH = 0.32


class Resident(NamedTuple):
    name: str
    user_id: str
    phone: str

    @property
    def person(self) -> str:
        return f"person.{self.name.lower()}"


ANNA = Resident("Anna", "5d1c7e0a9b3f4c62a8e47f10c2b96d35", "device_tracker.pixel_9")
BEN = Resident("Ben", "b07a42e6d8154f9c93c1e5a07d6f28b4", "device_tracker.sm_s921b")
RESIDENTS = (ANNA, BEN)

FLOORS = {
    "Basement": ["Cellar", "Laundry"],
    "Ground floor": ["Hallway", "Kitchen", "Living Room", "Garage"],
    "Upstairs": ["Bedroom", "Bathroom", "Office", "Landing"],
}
OUTDOOR_AREAS = ["Garden", "Porch"]
LABELS = {
    "Security": [FRONT_DOOR, BACK_DOOR, PATIO_DOOR, FRONT_LOCK, GARAGE_LOCK, PORCH_MOTION],
    "Safety": [LEAK, KITCHEN_SMOKE, LANDING_SMOKE],
}


def _sensor(device_class: str, unit: str, state_class: str = "measurement") -> Attributes:
    return {"state_class": state_class, "unit_of_measurement": unit, "device_class": device_class}


def _class(device_class: str) -> Attributes:
    return {"device_class": device_class}


TEMPERATURE = _sensor("temperature", "°C")
HUMIDITY = _sensor("humidity", "%")
BATTERY = _sensor("battery", "%")
POWER = _sensor("power", "W")
ENERGY = _sensor("energy", "kWh", "total_increasing")
TRACKER = {"tracking_type": "connection", "source_type": "router"}
GPS_TRACKER = {"tracking_type": "position", "source_type": "gps"}


class HandMade(NamedTuple):
    name: str
    area: str | None
    attributes: Attributes


def _automation(object_id: str, name: str, area: str) -> dict[str, HandMade]:
    return {f"automation.{object_id}": HandMade(name, area, {"id": object_id})}


HAND_MADE = {
    "sensor.outside_temperature": HandMade("Outside temperature", "Garden", TEMPERATURE),
    "sensor.living_room_temperature": HandMade(
        "Living room temperature", "Living Room", TEMPERATURE
    ),
    "sensor.kitchen_temperature": HandMade("Kitchen temperature", "Kitchen", TEMPERATURE),
    "sensor.bedroom_temperature": HandMade("Bedroom temperature", "Bedroom", TEMPERATURE),
    "sensor.living_room_co2": HandMade(
        "Living room CO2", "Living Room", _sensor("carbon_dioxide", "ppm")
    ),
    "sensor.home_power": HandMade("Home power", None, POWER),
    GRID_METER: HandMade("Home energy", None, ENERGY),
    FRONT_DOOR: HandMade("Front door", "Hallway", _class("door")),
    "binary_sensor.living_room_window": HandMade(
        "Living room window", "Living Room", _class("window")
    ),
    HALL_LIGHT: HandMade("Hall light", "Hallway", {}),
    THERMOSTAT: HandMade("Living room", "Living Room", {"temperature_unit": "°C"}),
    PORCH_AUTOMATIC: HandMade("Porch automatic mode", "Porch", {"editable": False}),
    **_automation("welcome_light", "Welcome light", "Hallway"),
    **_automation("porch_light_on_motion", "Porch light on motion", "Porch"),
    **_automation("heating_schedule", "Heating schedule", "Hallway"),
    **_automation("frost_check", "Frost check", "Cellar"),
}


class Part(NamedTuple):
    """A device's entity. One with a `resting` state has that from the start of the past."""

    name: str | None
    attributes: Attributes
    resting: float | str | None = None


class Device(NamedTuple):
    name: str
    manufacturer: str
    area: str | None
    parts: dict[str, Part]


def _main(device_class: str) -> Part:
    return Part(None, _class(device_class), "off")


def _battery(percent: int | None = None) -> Part:
    return Part("Battery", BATTERY, percent)


DEVICES = [
    Device("Back door", "Aqara", "Kitchen", {BACK_DOOR: _main("opening"), LOW_BATTERY: _battery()}),
    Device(
        "Patio door",
        "Aqara",
        "Living Room",
        {PATIO_DOOR: _main("door"), "sensor.0x00158d00031b77c2_battery": _battery(86)},
    ),
    Device("Bathroom window", "Aqara", "Bathroom", {BATHROOM_WINDOW: _main("window")}),
    Device(
        "Hall motion",
        "Signify",
        "Hallway",
        {HALL_MOTION: _main("motion"), "sensor.0x001788010b3c52aa_battery": _battery(64)},
    ),
    Device("Porch motion", "Signify", "Porch", {PORCH_MOTION: _main("motion")}),
    Device("Laundry leak sensor", "Aqara", "Laundry", {LEAK: _main("moisture")}),
    Device("Kitchen smoke alarm", "Heiman", "Kitchen", {KITCHEN_SMOKE: _main("smoke")}),
    Device(
        "Landing smoke alarm",
        "First Alert",
        "Landing",
        {
            LANDING_SMOKE: _main("smoke"),
            LOW_BINARY_BATTERY: Part("Battery", _class("battery"), "off"),
        },
    ),
    Device(
        "Front door lock",
        "Nuki",
        "Hallway",
        {FRONT_LOCK: Part(None, {}, "locked"), "sensor.nuki_3a1f09c2_battery": _battery(72)},
    ),
    Device("Garage lock", "Yale", "Garage", {GARAGE_LOCK: Part(None, {}, "locked")}),
    Device("Doorbell", "Reolink", "Porch", {DOORBELL: Part(None, _class("doorbell"))}),
    Device("Porch light", "Signify", "Porch", {PORCH_LIGHT: Part(None, {}, "off")}),
    Device(
        "Washing machine",
        "Shelly",
        "Laundry",
        {
            "switch.shellyplug_s_c8c9a3b8": Part(None, _class("outlet"), "on"),
            WASHER_POWER: Part("Power", POWER, 0.0),
            WASHER_ENERGY: Part("Energy", ENERGY, 212.0),
        },
    ),
    Device(
        "Fridge",
        "Tuya",
        "Kitchen",
        {
            "switch.tz3000_ts011f": Part(None, _class("outlet"), "on"),
            FRIDGE_POWER: Part("Power", POWER),
            FRIDGE_ENERGY: Part("Energy", ENERGY),
        },
    ),
    Device(
        "Bathroom sensor",
        "Xiaomi",
        "Bathroom",
        {
            BATHROOM_TEMPERATURE: Part("Temperature", TEMPERATURE),
            BATHROOM_HUMIDITY: Part("Humidity", HUMIDITY),
        },
    ),
    Device(
        "Office sensor", "Xiaomi", "Office", {OFFICE_TEMPERATURE: Part("Temperature", TEMPERATURE)}
    ),
    Device(
        "Cellar sensor",
        "Sonoff",
        "Cellar",
        {
            CELLAR_TEMPERATURE: Part("Temperature", TEMPERATURE),
            CELLAR_HUMIDITY: Part("Humidity", HUMIDITY),
            CELLAR_BATTERY: _battery(41),
        },
    ),
    Device("Anna's phone", "Google", None, {ANNA.phone: Part(None, TRACKER)}),
    Device("Ben's phone", "Samsung", None, {BEN.phone: Part(None, TRACKER)}),
]
PARTS = {key: (device, part) for device in DEVICES for key, part in device.parts.items()}
