"""A home of 200 sensors with 14 months of hourly statistics, and the pages of a trend."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import count, islice
from pathlib import Path
import time
from typing import Any

from ...harness.process import HomeAssistant
from ...harness.simulated.days import ZONE
from ...harness.simulated.years.home import SENSORS, Home
from ...harness.simulated.years.server import Recorded, serving
from .measure import say

SIZE = 200
DAYS = 426


def midnight() -> datetime:
    return datetime.now(ZONE).replace(hour=0, minute=0, second=0, microsecond=0)


def year_home(folder: Path, scale: int) -> AbstractContextManager[HomeAssistant]:
    say(f"Generating 14 months of {SIZE * scale:,} sensors")
    return serving(folder, islice(_sensors(), SIZE), scale)


def _sensors() -> Iterator[Recorded]:
    now, homes = time.time(), (Home(seed, midnight(), 1) for seed in count(1))
    for home in (home for home in homes if home.past_days > DAYS):
        for sensor in SENSORS:
            hours = home.recorded(sensor, home.hourly(sensor, home.daily(sensor), now), now)
            yield Recorded(f"sensor.h{home.seed}_{sensor.name}", sensor.attributes, hours)


def trend_pages(server: HomeAssistant, **arguments: Any) -> Iterator[list[dict[str, Any]]]:
    """Follow the cursor to the end, and yield the rows of each page."""
    while True:
        reply = server.api.call_tool("get_history", view="trend", **arguments)
        if not reply["success"]:
            raise RuntimeError(reply)
        yield [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
        if "next_cursor" not in reply:
            return
        arguments["cursor"] = reply["next_cursor"]
