"""The longest turn of the event loop in a home of 10,000 entities with 2,000 subscriptions."""

from collections.abc import Callable, Iterator
from functools import partial
import json
from pathlib import Path
import resource
from statistics import median

from ..harness.client import DOMAIN, Json
from ..harness.probe import PHONE, install_probe, phone_log, probe
from ..harness.process import HomeAssistant, wait_for
from .support.measure import Result, duration, say

ROOMS = 500
SUBSCRIPTIONS = 2000
LIMIT_SECONDS = 0.1
# As many entities as a large hub writes in one turn.
BATCH = 500
ROUNDS = 3
READINGS = ("temperature", "humidity", "co2", "power", "energy")
READINGS += ("voltage", "current", "battery", "signal", "illuminance")
CONTACTS = ("door", "window", "motion", "leak", "smoke")
LIGHTS = ("ceiling", "desk", "floor", "wall", "strip")
SENSORS = [f"sensor.room_{room}_{kind}" for room in range(ROOMS) for kind in READINGS]
NORMAL = (
    dict.fromkeys(SENSORS, "20")
    | {f"binary_sensor.room_{room}_{kind}": "off" for room in range(ROOMS) for kind in CONTACTS}
    | {f"light.room_{room}_{kind}": "off" for room in range(ROOMS) for kind in LIGHTS}
)
DROPPED_OUT = dict.fromkeys(NORMAL, "unavailable")


def run(folder: Path) -> Iterator[Result]:
    # Left unrecorded, so that the recorder's time is not in the figures.
    config = {"recorder": {"exclude": {"entity_globs": ["*.room_*"]}}}
    with install_probe(HomeAssistant(folder, config=config)) as home:
        resource.prlimit(home.process.pid, resource.RLIMIT_DATA, (2**31, 2**31))
        home.api.add_integration(keep_years=0)
        home.api.set_options(notify=[PHONE])
        _write(home, NORMAL)
        yield from _drop_outs(home, "No subscriptions", has_target=False)

        records = _records()
        yield _turns(home, "Loading a new file", partial(_load, home, records))
        yield _turns(home, "Reloading the integration", home.api.reload_integration)
        yield _turns(home, "Editing one with the tool", partial(_edit, home))
        records[0]["toState"] = ["off"]
        yield _turns(home, "Editing one by hand", partial(_load, home, records))
        yield from _drop_outs(home, f"{SUBSCRIPTIONS:,} subscriptions", has_target=True)
        wait_for(lambda: any(item["title"] == "Offline" for item in phone_log(home)), "the alert")
        yield _steady_cost(home, records)


def _records() -> list[Json]:
    """Return subscriptions for each room, three in four with wildcards, and some for all rooms."""
    offline = {"toState": ["unavailable"]}
    for_rooms = [
        fields
        for room in range(ROOMS)
        for fields in (
            {"entityFilter": [f"binary_sensor.room_{room}_leak"], "toState": ["on"]},
            {"entityFilter": [f"sensor.room_{room}_*", "!*_energy"], "above": 1e6},
            {"entityFilter": [f"*_{room}_door", f"*_{room}_win*"], "toState": ["on"]},
            {"entityFilter": [f"*.room_{room}_*"], "forSeconds": 3600, **offline},
        )
    ]
    for_all = [
        {"name": "Offline", **offline},
        {"entityFilter": ["sensor.*"], "forSeconds": 3600, **offline},
        {"entityFilter": ["*battery*"], "below": -1},
        {"entityFilter": ["light.*"]},
        *({"entityFilter": ["sensor.*"], "above": 1e6 + step} for step in range(16)),
    ]
    return [
        {"id": f"s{number}", "name": f"S{number}", "eventType": "state_changed"} | fields
        for number, fields in enumerate(for_rooms[: SUBSCRIPTIONS - len(for_all)] + for_all)
    ]


def _manage(home: HomeAssistant, action: str, **arguments: object) -> Json:
    reply = home.api.call_tool("manage_event_subscription", action=action, **arguments)
    assert reply["success"], reply
    return reply


def _load(home: HomeAssistant, records: list[Json]) -> None:
    (home.storage / f"{DOMAIN}.subscriptions").write_text(json.dumps(records))
    assert _manage(home, "list")["count"] == len(records)


def _edit(home: HomeAssistant) -> None:
    _manage(home, "update", id="s1", entity_filter=["sensor.*_power"])


def _write(home: HomeAssistant, states: dict[str, str], batch: int = BATCH) -> None:
    probe(home, "write_states", states=states, batch=batch)


def _drop_outs(home: HomeAssistant, label: str, *, has_target: bool) -> Iterator[Result]:
    for name, states in (("all drop out", DROPPED_OUT), ("all come back", NORMAL)):
        work = partial(_write, home, states)
        yield _turns(home, f"{label}: {name}, {BATCH} a turn", work, has_target=has_target)
    work = partial(_write, home, DROPPED_OUT, batch=len(NORMAL))
    yield _turns(home, f"{label}: all drop out in one turn", work, has_target=False)
    _write(home, NORMAL)


def _turns(
    home: HomeAssistant, name: str, work: Callable[[], object], *, has_target: bool = True
) -> Result:
    """Time the work, and all that follows from it until the loop is quiet."""
    probe(home, "begin_turns")
    work()
    turns = probe(home, "end_turns")
    measured = f"longest turn {duration(turns['longest'])}; {duration(turns['total'])} in all"
    if collections := turns["collections"]:
        measured += f"; {len(collections)} full collections of up to {duration(max(collections))}"
    say(f"{name}: {measured}")
    if not has_target:
        return Result(name, measured)
    return Result(name, measured, "under 100 ms", turns["longest"] < LIMIT_SECONDS)


def _steady_cost(home: HomeAssistant, records: list[Json]) -> Result:
    samples: dict[bool, list[float]] = {False: [], True: []}
    for _ in range(ROUNDS):
        for enabled, seconds in samples.items():
            # Disabled, they leave no listener: that is the cost with none.
            probe(home, "begin_turns")
            _load(home, [record | {"enabled": enabled} for record in records])
            probe(home, "end_turns")
            for _ in range(5):
                writes = probe(home, "time_writes", entity_ids=SENSORS, count=2 * len(SENSORS))
                seconds.append(writes["seconds"])
    bare, watched = map(median, samples.values())
    return Result(
        "A reading that matches nothing",
        f"{watched * 1e6:.1f} µs; {bare * 1e6:.1f} µs with none; {watched / bare:.2f} times",
        "at most 1.5 times",
        watched <= 1.5 * bare,
    )
