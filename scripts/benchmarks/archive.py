"""The archive of 300 things with 5,000 changes a day, after one year and after ten."""

from collections.abc import Iterator
from contextlib import contextmanager
import json
from pathlib import Path
import shutil
import subprocess
import time

from ..harness.archive import ARCHIVE_FILE, is_copied, query
from ..harness.client import CONFIG_FLOWS, DOMAIN, Json
from ..harness.database import DATABASE_FILE, mark_compiled, write_database
from ..harness.environments import guest_command
from ..harness.probe import install_probe, probe
from ..harness.process import HomeAssistant
from .support.lively_home import DAY, DAYS, DOOR, LivelyHome
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result, say
from .support.questions import iso, rest_history

BYTES_A_CHANGE = 40
TURN_SECONDS = 0.05
DOOR_REPEATS, TIMELINE_REPEATS = 101, 21
BETWEEN_ROUNDS = 6 * 3600
# The long archives repeat the recorder's days, so this much earlier is the same day again.
SAME_DAY_AGO = 18 * DAYS * DAY


def run(folder: Path) -> Iterator[Result]:
    say("Generating ten days")
    lively = LivelyHome(time.time() // 3600 * 3600)
    first = _home(folder / "first")
    write_database(
        first, lively.all_series(), purged_before=0, end=lively.end, events=lively.past.events
    )
    recorder = shutil.copyfile(first.folder / DATABASE_FILE, folder / DATABASE_FILE)
    [(states,)] = query(recorder, "SELECT count(*) FROM states")
    with _running(first, lively):
        yield from _copy(first, f"The first copy, of {states:,} states", years=2)
    [(changes, readings)] = query(
        first.folder / ARCHIVE_FILE,
        "SELECT total(entity_id NOT LIKE 'sensor.%') / ?1, total(entity_id LIKE 'sensor.%') / ?1"
        " FROM changes JOIN entities USING (entity)",
        DAYS,
    )
    yield Result(
        "Changes a day in the archive",
        f"{changes:,.0f} of {lively.things} things; {readings:.0f} of powers",
    )
    for years, label in ((1, "one year"), (10, "ten years")):
        home = _home(folder / str(years))
        shutil.copyfile(recorder, home.folder / DATABASE_FILE)
        yield _fill(home, first, lively, years, label)
        with _running(home, lively):
            yield from _copy(home, f"A later round, {label}", years)
            yield _door(home, lively, label)
            yield _timeline(home, lively, label)
        shutil.rmtree(home.folder)


def _home(folder: Path) -> HomeAssistant:
    return install_probe(HomeAssistant(folder, config={"logbook": {}}))


@contextmanager
def _running(home: HomeAssistant, lively: LivelyHome) -> Iterator[None]:
    mark_compiled(home.folder / DATABASE_FILE, time.time())
    with home:
        for entity_id, state, attributes in lively.last_states():
            home.api.set_state(entity_id, state, **attributes)
        yield
    if problems := home.log_problems():
        raise RuntimeError(problems)


def _fill(
    home: HomeAssistant, first: HomeAssistant, lively: LivelyHome, years: int, label: str
) -> Result:
    """Write a little more than is kept, so that the next round also has a day to delete."""
    say(f"Writing {label}")
    path = home.folder / ARCHIVE_FILE
    plan = {"start": lively.start, "end": lively.end, "days": 366 * years + 2}
    plan["until"] = lively.end - BETWEEN_ROUNDS
    command = guest_command(f"ha-{home.release}", "fill_archive")
    subprocess.run([*command, first.folder, path, json.dumps(plan)], check=True, timeout=900)
    [(changes,)], size = query(path, "SELECT count(*) FROM changes"), path.stat().st_size
    return Result(
        f"On disk, {label}",
        f"{size / changes:.1f} bytes a change; {size / 1e6:.0f} MB for {changes:,}",
        f"at most {BYTES_A_CHANGE} bytes",
        size <= BYTES_A_CHANGE * changes,
    )


def _copy(home: HomeAssistant, work: str, years: int) -> Iterator[Result]:
    """Add the integration, and watch until its first round is over."""
    say(work)
    # Opening the form imports the code, which is no part of copying.
    form = home.api.request(CONFIG_FLOWS, {"handler": DOMAIN}).json()
    home.api.request(f"{CONFIG_FLOWS}/{form['flow_id']}", method="DELETE").json()
    memory, began, stalls = PeakMemory(home.process.pid), time.time(), []
    probe(home, "begin_turns")
    home.api.add_integration(keep_years=years)
    while not stalls or not is_copied(home, began):
        stalls.append(probe(home, "watch_loop", seconds=0.5)["worst_between_collections"])
        if time.time() > began + 300:
            raise TimeoutError(f"The copy did not end: {home.log_problems()}")
    seconds = time.time() - began
    longest = probe(home, "end_turns")["longest"]
    yield Result(
        f"{work}: longest turn of the event loop",
        f"{duration(longest)}; worst stall {duration(max(stalls))}; done in {duration(seconds)}",
        "under 50 ms",
        longest < TURN_SECONDS,
    )
    yield memory_result(f"{work}: growth of peak memory", memory.growth_megabytes)


def _ask(home: HomeAssistant, start: float, end: float, **arguments: str) -> Json:
    reply = home.api.call_tool("get_history", start_time=iso(start), end_time=iso(end), **arguments)
    if not reply["success"] or "problems" in reply:
        raise RuntimeError(reply)
    return reply


def _door(home: HomeAssistant, lively: LivelyHome, label: str) -> Result:
    start = lively.end - 365 * DAY
    opened = [point.time for point in lively.past.points[DOOR] if point.state == "on"]
    expected = sum((moment - start) // (DAYS * DAY) + 1 for moment in opened)

    def year() -> None:
        reply = _ask(home, start, lively.end, entity_id=DOOR, period="total")
        if reply["entities"][DOOR]["summary"]["states"]["on"]["count"] != expected:
            raise RuntimeError(f"It was opened {expected} times: {reply}")

    ours, rest = median_seconds(
        DOOR_REPEATS, year, lambda: rest_history(home, DOOR, lively.start, lively.end)
    )
    return Result(
        f"A year of one door ({2 * expected:,.0f} changes), {label}",
        f"{duration(ours)}; REST for ten days {duration(rest)}; {ours / rest:.2f} times",
        "at most 3 times",
        ours <= 3 * rest,
    )


def _timeline(home: HomeAssistant, lively: LivelyHome, label: str) -> Result:
    start = lively.end - 4 * DAY
    motions = sum(
        start <= point.time < start + DAY
        for entity_id, points in lively.past.points.items()
        for point in points
        if "motion" in entity_id
    )

    def day(ago: float) -> None:
        reply = _ask(home, start - ago, start + DAY - ago, entity_id="*", view="timeline")
        if len(reply["rows"]) < 100 or f"folded: {motions:,} changes" not in str(reply["rows"]):
            raise RuntimeError(f"The motion sensors changed {motions} times: {reply}")

    archived, recorded = median_seconds(TIMELINE_REPEATS, lambda: day(SAME_DAY_AGO), lambda: day(0))
    return Result(
        f"A day's timeline, {label}",
        f"{duration(archived)}; from the recorder {duration(recorded)}; "
        f"{archived / recorded:.2f} times",
        "no slower",
        archived <= recorded,
    )
