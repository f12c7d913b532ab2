"""What 100 subscriptions with `measure` cost a busy home, beside a twin that has none."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
import os
from pathlib import Path
from random import Random
import re
import shutil
import time

from ..harness.client import DOMAIN, Json
from ..harness.database import DATABASE_FILE, write_database
from ..harness.past import Point, Series
from ..harness.probe import PHONE, install_probe, phone_log, probe
from ..harness.process import HomeAssistant, wait_for
from .support.measure import Result, StorageWrites, cpu_seconds, duration, say

SECONDS = int(os.environ.get("BENCH_SECONDS", "900"))
# A figure is read once an hour in any case, which a shorter run has to add.
HOUR = 3600
# Late in the day, `today` has many rows.
LOCAL_HOUR = 20
STORM = 5000
GRID = "sensor.meter_0"
QUIET_METER = "sensor.meter_1"


@dataclass(frozen=True)
class Sort:
    """Entities that report alike."""

    name: str
    count: int
    every: int
    attributes: Json
    # Takes an entity's number and the time.
    value: Callable[[int, int], float | str]

    def states(self, moment: int) -> dict[str, str]:
        return {f"{self.name}_{n}": str(self.value(n, moment)) for n in range(self.count)}


def _noise(number: int, moment: int) -> float:
    return (moment * 7919 + number * 104729) % 1009 / 1009


def _is_on(number: int, moment: int) -> bool:
    """Each runs for two minutes in nine."""
    return (moment + 27 * number) % 540 < 120


def _sensor(unit: str, device_class: str, state_class: str = "measurement") -> Json:
    return {"unit_of_measurement": unit, "device_class": device_class, "state_class": state_class}


SORTS = (
    Sort(
        "sensor.power",
        20,
        2,
        _sensor("W", "power"),
        lambda n, t: round(800 * _is_on(n, t) + 3 * _noise(n, t), 2),
    ),
    Sort(
        "sensor.meter",
        20,
        10,
        _sensor("kWh", "energy", "total_increasing"),
        lambda n, t: round(t / 7200 - 200_000 + n, 3),
    ),
    Sort(
        "sensor.room",
        20,
        30,
        _sensor("°C", "temperature"),
        lambda n, t: round(20 + _noise(n, t), 2),
    ),
    Sort("switch.pump", 20, 3, {}, lambda n, t: "on" if _is_on(n, t) else "off"),
)
MONEY = _sensor("EUR", "monetary", "total")
OTHERS = Sort("sensor.other", 300, 30, {}, lambda n, t: round(100 * _noise(n, t)))


def _subscriptions() -> Iterator[Json]:
    """Yield 100 that differ in their figures. Each bound is within twice its figure."""
    for n in range(10):
        power, meter, room, pump = (f"{sort.name}_{n}" for sort in SORTS)
        power_2, meter_2, room_2, pump_2 = (f"{sort.name}_{n + 10}" for sort in SORTS)
        yield {"entity_filter": power, "measure": "energy_kwh", "above": 5}
        yield {"entity_filter": power_2, "measure": "mean", "window": "1h", "above": 300}
        yield {"entity_filter": power_2, "measure": "count", "window": "1h", "above": 10}
        yield {"entity_filter": meter, "measure": "change", "above": 15}
        yield {"entity_filter": room, "measure": "change", "window": "30m", "below": -2}
        yield {"entity_filter": room_2, "measure": "max", "window": "24h", "above": 25}
        yield {"entity_filter": pump, "measure": "count", "window": "1h", "above": 10}
        # It is 4.5 hours, and 27 minutes.
        yield {"entity_filter": pump_2, "measure": "seconds", "above": 8 * HOUR}
        yield {"entity_filter": pump, "measure": "seconds", "window": "2h", "below": 900}
        if n < 6:
            yield {"entity_filter": meter_2, "measure": "cost", "above": 5}
        else:
            measure, above = ("change", 15) if n % 2 else ("cost", 5)
            window = "today" if n < 8 else "24h"
            yield {
                "entity_filter": "energy:home",
                "measure": measure,
                "window": window,
                "above": above,
            }


def run(folder: Path) -> Iterator[Result]:
    offset = (LOCAL_HOUR - datetime.now(UTC).hour + 11) % 24 - 11
    with ExitStack() as stack:
        home, twin = (_home(folder / name, f"Etc/GMT{-offset:+}") for name in ("home", "twin"))
        _write_past(home)
        shutil.copyfile(home.folder / DATABASE_FILE, twin.folder / DATABASE_FILE)
        for each in (home, twin):
            _set_up(stack.enter_context(each))
        say("Creating the subscriptions")
        for number, fields in enumerate(_subscriptions()):
            _create(home, f"S{number}", fields)
        _live((home, twin), 30)
        first_reads = _reading_all(home, twin)
        yield Result("Reading all 100 figures, with a reload", duration(first_reads))
        yield from _ordinary_time(home, twin, first_reads)
        yield _storm(home)
    if problems := home.log_problems():
        raise RuntimeError(problems)


def _home(folder: Path, zone: str) -> HomeAssistant:
    logs = {f"custom_components.{DOMAIN}.measures": "debug"}
    config = {
        "homeassistant": {"time_zone": zone},
        "energy": {},
        "logger": {"default": "warning", "logs": logs},
    }
    return install_probe(HomeAssistant(folder, config=config))


def _write_past(home: HomeAssistant) -> None:
    say("Generating a day")
    end = int(time.time())
    start = end - 25 * HOUR

    def points(sort: Sort, number: int) -> Iterator[Point]:
        last = None
        for moment in range(start, end, sort.every):
            if last != (last := sort.value(number, moment)):
                yield Point(moment, last)

    series = [
        Series(f"{sort.name}_{n}", sort.attributes, points(sort, n))
        for sort in SORTS
        for n in range(sort.count)
    ]
    bill = (Point(it.time, round(float(it.state) * 0.3, 4)) for it in points(SORTS[1], 0))
    write_database(
        home, [*series, Series("sensor.bill", MONEY, bill)], purged_before=start, end=end
    )


def _set_up(home: HomeAssistant) -> None:
    _report(home, int(time.time()), is_all=True)
    grid = {
        "type": "grid",
        "stat_energy_from": GRID,
        "stat_cost": "sensor.bill",
        "cost_adjustment_day": 0,
    }
    home.api.ws("energy/save_prefs", energy_sources=[grid])
    home.api.add_integration(keep_years=0)
    home.api.set_options(notify=[PHONE])


def _create(home: HomeAssistant, name: str, fields: Json) -> None:
    reply = home.api.call_tool(
        "manage_event_subscription",
        action="create",
        name=name,
        event_type="state_changed",
        **fields,
    )
    assert reply["success"], reply
    assert reply["notes"][0].startswith("Now "), reply


def _report(home: HomeAssistant, moment: int, *, is_all: bool = False) -> None:
    for sort in (*SORTS, OTHERS):
        if is_all or moment % sort.every == 0:
            probe(
                home,
                "write_states",
                states=sort.states(moment),
                attributes=sort.attributes,
                batch=500,
            )
    if is_all or moment % 10 == 0:
        bill = round(float(SORTS[1].value(0, moment)) * 0.3, 4)
        probe(home, "write_states", states={"sensor.bill": str(bill)}, attributes=MONEY, batch=1)


def _live(
    homes: tuple[HomeAssistant, ...], seconds: int, meanwhile: Callable[[], object] = lambda: None
) -> None:
    """Make the changes in real time."""
    start = int(time.time()) + 1
    for moment in range(start, start + seconds):
        while time.time() < moment:
            time.sleep(0.05)
            meanwhile()
        for home in homes:
            _report(home, moment)


def _figures_read(home: HomeAssistant) -> int:
    return sum(map(int, re.findall(r"Read (\d+) figures", home.log())))


def _extra_cpu(home: HomeAssistant, twin: HomeAssistant) -> float:
    return cpu_seconds(home.process.pid) - cpu_seconds(twin.process.pid)


def _reading_all(home: HomeAssistant, twin: HomeAssistant) -> float:
    """Return the processor time for all figures, which are read anew after a reload."""
    before, read = _extra_cpu(home, twin), _figures_read(home)
    for each in (home, twin):
        each.api.reload_integration()
    _live((home, twin), 30)
    assert _figures_read(home) >= read + 100
    return _extra_cpu(home, twin) - before


def _ordinary_time(
    home: HomeAssistant, twin: HomeAssistant, first_reads: float
) -> Iterator[Result]:
    say(f"Living in the homes for {SECONDS // 60} minutes")
    # One alert comes in this time.
    used = home.api.call_tool(
        "get_history", entity_id="sensor.meter_19", start_time="today", period="total"
    )
    above = used["entities"]["sensor.meter_19"]["summary"]["change"] + SECONDS / 2 / 7200
    _create(home, "Soon", {"entity_filter": "sensor.meter_19", "measure": "change", "above": above})
    _live((home, twin), 5)
    before, read, pushes = _extra_cpu(home, twin), _figures_read(home), len(phone_log(home))
    writes = StorageWrites(home)
    _live((home, twin), SECONDS, writes.look)
    share = (_extra_cpu(home, twin) - before) / SECONDS + first_reads / HOUR
    an_hour = HOUR / SECONDS
    changes = sum(sort.count * HOUR / sort.every for sort in SORTS[:3])
    yield Result(
        f"Processor time, with {changes:,.0f} changes of the measured sensors an hour",
        f"{share:.2%} of a core",
        "under 1%",
        share < 0.01,
    )
    yield Result(
        "Figures read in an hour, beside each one's hourly",
        f"{(_figures_read(home) - read) * an_hour:.0f}",
    )
    assert len(phone_log(home)) == pushes + 1, phone_log(home)
    yield writes.result(f"An hour with {an_hour:.0f} pushes", SECONDS)


def _storm(home: HomeAssistant) -> Result:
    """Change one measured meter very often, between two reads of the `energy:` meters."""
    wait_for(lambda: 45 < time.time() % 300 < 260, "a time with no statistics", 120)
    sort, read, random = SORTS[1], _figures_read(home), Random(1)
    reading = float(sort.value(1, int(time.time())))
    for _ in range(STORM):
        reading += random.uniform(1, 2) / STORM
        probe(
            home,
            "write_states",
            states={QUIET_METER: f"{reading:.5f}"},
            attributes=sort.attributes,
            batch=1,
        )
    _live((), 20)
    reads = _figures_read(home) - read
    return Result(f"Figures read for {STORM:,} changes of a meter", str(reads), "none", reads == 0)
