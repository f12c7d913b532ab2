"""History questions whose windows have ended, so that their answers never change."""

from datetime import datetime, timedelta
import time
from zoneinfo import ZoneInfo

from scripts.harness.process import TIME_ZONE

HIDDEN = "sensor.kitchen_temperature"
CO2 = "sensor.living_room_co2"
CLIMATE = "climate.living_room"
DOOR = "binary_sensor.front_door"
ENERGY = "sensor.home_energy"
OUTSIDE = "sensor.outside_temperature"
POWER = "sensor.home_power"
WINDOW = "binary_sensor.living_room_window"
EACH_KIND = f"{CO2},{POWER},{ENERGY},{DOOR},{CLIMATE}"
WITH_STATISTICS = f"{OUTSIDE},{POWER},{ENERGY}"

# The kinds that the sample home lacks: attributes, and readings in order.
ODD_SENSORS = {
    "sensor.wind": (
        {"state_class": "measurement_angle", "unit_of_measurement": "°"},
        ["350", "10", "unavailable", "30"],
    ),
    "sensor.water": (
        {"state_class": "total", "unit_of_measurement": "L"},
        ["5", "9", "8", "12"],
    ),
    "sensor.washer": ({}, ["idle", "running", "unknown", "done"]),
}


def record_odd_sensors(api):
    """Play their readings, and return the window that holds them."""
    start = _now()
    for step in range(4):
        for entity_id, (attributes, readings) in ODD_SENSORS.items():
            api.set_state(entity_id, readings[step], **attributes)
        time.sleep(0.5)
    return {"start_time": (start - timedelta(hours=1)).isoformat(), "end_time": _now().isoformat()}


def bring_back_odd_sensors(api):
    """A state that was set through REST is gone after a restart."""
    for entity_id, (attributes, readings) in ODD_SENSORS.items():
        api.set_state(entity_id, readings[-1], **attributes)


def ask(entity_id, days, ending=1, **arguments):
    end = _now().date() - timedelta(days=ending)
    window = {"start_time": str(end - timedelta(days=days)), "end_time": str(end)}
    return {"entity_id": entity_id} | window | arguments


def history_questions(odd_window):
    """Return the arguments of each question, by its name."""
    odd_sensors = {"entity_id": ",".join(ODD_SENSORS)} | odd_window
    return {
        "summaries": ask(EACH_KIND, 7, period="total"),
        "odd sensors": odd_sensors,
        "rows": ask(f"{DOOR},light.hallway", 2),
        "rows that become buckets": ask(CO2, 7),
        "rows with attributes": ask(CLIMATE, 1, period="raw", minimal_response=False),
        "significant rows": ask(
            CLIMATE, 1, period="raw", minimal_response=False, significant_changes_only=True
        ),
        "paged rows": ask(f"{CO2},{POWER}", 3, period="raw", above=900),
        "paged buckets": ask(f"{OUTSIDE},{DOOR}", 2, period="5minute"),
        "hours": ask(EACH_KIND, 1, period="hour"),
        "days": ask(EACH_KIND, 7, period="day"),
        "weeks, mixed": ask(WITH_STATISTICS, 40, period="week"),
        "months, before the data begins": ask(WITH_STATISTICS, 400, period="month"),
        "statistics alone": ask(WITH_STATISTICS, 5, ending=60, period="day"),
        "hour of day": ask(EACH_KIND, 7, period="hour_of_day"),
        "day of week": ask(EACH_KIND, 28, period="day_of_week"),
        "above": ask(CO2, 7, period="day", above=900),
        "inside a range": ask(CO2, 7, period="total", above=600, below=800),
        "outside a range": ask(CO2, 7, period="total", above=800, below=600),
        "below, from statistics": ask(OUTSIDE, 300, period="month", below=5),
        "only_if": ask(EACH_KIND, 7, period="day", only_if=["light.hallway=on", f"{CO2}>600"]),
        "text attribute": ask(
            CLIMATE, 7, period="total", attribute="hvac_action", only_if=[f"{WINDOW}!=on"]
        ),
        "number attribute": ask(CLIMATE, 1, attribute="current_temperature", period="hour"),
        "pattern, name and area": ask(
            "sensor.*_temperature,Front door,area:Living Room", 1, period="total"
        ),
        "some problems": ask(f"{CO2},sensor.living_rom_co2,{HIDDEN}", 1, period="total"),
        "chart": ask(CO2, 1, period="hour", chart=True),
        "no data": ask(DOOR, 5, ending=60),
        "refused": ask(CO2, 1, period="fortnight"),
    }


def questions_since_0_2():
    """Return those that 0.1 does not understand. `now` asks about what a restart leaves alone."""
    washer, runs = "washing machine & class:power", {"merge_gap_seconds": 300, "min_seconds": 600}
    now = {"view": "now"}
    return {
        "now": now | {"entity_id": "lock.n*,class:door & area:Living Room"},
        "now, by state": now | {"entity_id": f"label:Security,!{DOOR}", "state": "open,unlocked"},
        "now, ranked": now | {"entity_id": "class:battery", "below": 80, "sort": "state"},
        "now, an attribute": now | {"entity_id": CLIMATE, "attribute": "max_temp", "above": 5},
        "timeline": ask("domain:lock,domain:person,hall light", 2, view="timeline"),
        "timeline, narrowed": ask(
            "class:door", 7, view="timeline", state="on", only_if=["domain:person=home"]
        ),
        "timeline, newest": ask(DOOR, 7, view="timeline", sort="-time", limit=3),
        "paged timeline": ask(CO2, 4, view="timeline"),
        "episodes": ask(washer, 8, view="episodes", above=5, **runs),
        "episodes, of an attribute": ask(
            CLIMATE, 3, view="episodes", attribute="hvac_action", state="heating"
        ),
        "episodes, longest": ask(DOOR, 7, view="episodes", sort="-seconds", limit=2),
        "unusual": ask("area:Cellar,class:battery", 1, view="unusual", limit=10),
        "runs": ask(washer, 8, period="day", above=5, **runs),
        "previous": ask(EACH_KIND, 2, compare="previous"),
        "typical": ask(WITH_STATISTICS, 1, compare="typical"),
        "a span back": ask(ENERGY, 7, compare="1mo", period="day"),
        "ranking": ask("class:power|energy", 7, sort="-energy_kwh", limit=3),
        "ranking of differences": ask("class:temperature", 1, compare="1d", sort="-difference"),
        "energy and costs": ask("energy:home,energy:grid,energy:devices", 7, period="day"),
        "selectors": ask("device:Fridge,class:humidity,!area:Cellar", 1, period="total"),
        "two entities compared": ask(
            CO2, 3, period="total", only_if=[f"{OUTSIDE}<{CLIMATE}.current_temperature"]
        ),
    }


def pages_of(api, arguments, cursor=None):
    """Return an answer's pages, from a cursor on."""
    pages = [api.call_tool("get_history", **arguments, cursor=cursor)]
    while cursor := pages[-1].get("next_cursor"):
        assert len(pages) < 20, "The pages do not end"
        pages.append(api.call_tool("get_history", entity_id=arguments["entity_id"], cursor=cursor))
    return pages


def joined(pages):
    """Return the pages as one answer. Where a page ends may differ between releases."""
    answer, entities = {}, {}
    for page in pages:
        rows = {"rows": answer["rows"] + page["rows"]} if "rows" in answer else {}
        answer |= page | rows
        for entity_id, part in page.get("entities", {}).items():
            entities[entity_id] = _continued(entities.get(entity_id, {}), part)
    answer.pop("next_cursor", None)
    answer.pop("time", None)  # When `view=now` was asked.
    return answer | ({"entities": entities} if entities else {})


def _continued(so_far, part):
    whole = so_far | part
    if "states" in so_far and "states" in part:
        whole["states"] = so_far["states"] + part["states"]
    if "buckets" in so_far and "buckets" in part:
        rows = so_far["buckets"]["rows"] + part["buckets"]["rows"]
        whole["buckets"] = part["buckets"] | {"rows": rows}
    return whole


def _now():
    return datetime.now(ZoneInfo(TIME_ZONE))
