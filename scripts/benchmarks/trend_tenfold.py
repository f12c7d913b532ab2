"""The memory of the trends of 2,000 sensors over 14 months."""

from collections.abc import Iterator
from pathlib import Path
import time

from .support.measure import PeakMemory, Result, duration, memory_result
from .support.year_home import SIZE, year_home

SCALE = 10


def run(folder: Path) -> Iterator[Result]:
    with year_home(folder, SCALE) as home:
        memory, start = PeakMemory(home.process.pid), time.perf_counter()
        reply = home.api.call_tool("get_history", view="trend", entity_id="sensor.h*")
        seconds, growth = time.perf_counter() - start, memory.growth_megabytes
    is_answered = reply.get("count") == SCALE * SIZE
    if not is_answered and "within 45 seconds" not in reply.get("error", ""):
        raise RuntimeError(str(reply)[:500])
    yield memory_result("Growth of peak memory, ten times the sensors", growth)
    outcome = "" if is_answered else ", and then refused"
    yield Result("The first page, which ranks them all", duration(seconds) + outcome)
