"""Questions with `between` or `group_by`, against the same questions without."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..harness.client import Json
from ..harness.process import HomeAssistant
from .support import busy_home, many_sensors, wide_home
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result, say
from .support.questions import iso

REPEATS = 5
NIGHT = {"between": "22:00-06:00"}
ROOMS = {"group_by": "area"}
_TOP = {"sort": "-change", "limit": 5}
# Of two days in the home of 2,000 entities.
_WIDE: dict[str, tuple[Json, list[Json]]] = {
    "200 temperatures": ({"entity_id": "class:temperature"}, [NIGHT, ROOMS]),
    "200 meters": ({"entity_id": "class:energy"}, [NIGHT, ROOMS]),
    "200 lights": ({"entity_id": "domain:light"}, [NIGHT, ROOMS, {"group_by": "all"}]),
    "The top 5 of 200 equal meters": ({"entity_id": "class:energy", **_TOP}, [NIGHT, ROOMS]),
}
# Of a week at 1 Hz.
_BUSY = {
    "A week at 1 Hz with statistics": ({"entity_id": busy_home.POWER}, [NIGHT]),
    "A week at 1 Hz without statistics": ({"entity_id": busy_home.BUSY}, [NIGHT]),
}
# Of a week of 500 sensors of each class, where statistics rule most of them out.
_RANKED = {
    f"The top 5 of 500 by {key}": (
        {"entity_id": f"class:{kind}", "sort": f"-{key}", "limit": 5},
        [NIGHT],
    )
    for kind, key in (("power", "max"), ("power", "mean"), ("energy", "change"))
}


def run(folder: Path) -> Iterator[Result]:
    window = {"start_time": iso(wide_home.END - 2 * wide_home.DAY), "end_time": iso(wide_home.END)}
    with wide_home.wide_home(folder / "wide") as home:
        yield _memory(home, window, "")
        yield from _ratios(home, _WIDE, window)
    with wide_home.wide_home(folder / "tenfold", 10, wide_home.Depth(readings=10)) as home:
        yield _memory(home, window, ", ten times the rows")
    with busy_home.busy_home(folder / "busy") as home:
        week = {"start_time": iso(busy_home.START), "end_time": iso(busy_home.END)}
        yield from _ratios(home, _BUSY, week)
    with many_sensors.many_sensors(folder / "many", list(many_sensors.ATTRIBUTES), 1) as home:
        week = {"start_time": iso(many_sensors.START), "end_time": iso(many_sensors.END)}
        yield from _ratios(home, _RANKED, week)


def _all_pages(home: HomeAssistant, **arguments: Any) -> None:
    while True:
        reply = home.api.call_tool("get_history", period="total", **arguments)
        if not reply["success"] or not reply["entities"]:
            raise RuntimeError(reply)
        if not (cursor := reply.get("next_cursor")):
            return
        arguments["cursor"] = cursor


def _memory(home: HomeAssistant, window: Json, size: str) -> Result:
    memory = PeakMemory(home.process.pid)
    for question, extras in _WIDE.values():
        for extra in extras:
            _all_pages(home, **question, **extra, **window)
    return memory_result(f"Growth of peak memory over all of them{size}", memory.growth_megabytes)


def _ratios(
    home: HomeAssistant, questions: dict[str, tuple[Json, list[Json]]], window: Json
) -> Iterator[Result]:
    for name, (question, extras) in questions.items():
        say(name)
        works = (partial(_all_pages, home, **question, **it, **window) for it in ({}, *extras))
        plain, *others = median_seconds(REPEATS, *works)
        for extra, seconds in zip(extras, others, strict=True):
            [(argument, value)] = extra.items()
            yield Result(
                f"{name}, `{argument}={value}`",
                f"{duration(seconds)}; without {duration(plain)}; {seconds / plain:.2f} times",
                "at most twice",
                seconds <= 2 * plain,
            )
