"""`compare=typical` for a day of 200 entities, against REST's read of the same eight days."""

from collections.abc import Iterator
from pathlib import Path

from .support.busy_home import DAY, END
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result, say
from .support.pages import all_pages, rest_day
from .support.plain_home import PlainHome

REPEATS = 5
# END is the start of a Monday. The question is about Friday, which has seven weekdays before it.
FRIDAY = END - 3 * DAY
EARLIER = [FRIDAY - days * DAY for days in (1, 2, 3, 4, 7, 8, 9)]


def run(folder: Path) -> Iterator[Result]:
    plan = PlainHome(rooms=40, days=12)
    entity_ids = plan.entity_ids
    say(f"Generating {plan.days} days of {len(entity_ids)} entities")
    with plan.running(folder) as home:

        def ask() -> None:
            for entry in all_pages(home, entity_ids, FRIDAY, compare="typical"):
                compared = entry["compared"]
                if compared.get("count") != len(EARLIER) or not compared["difference"]:
                    raise RuntimeError(entry)

        def read_with_rest() -> None:
            for start in (FRIDAY, *EARLIER):
                rest_day(home, entity_ids, start)

        # First, because memory that REST has freed would hide growth.
        memory = PeakMemory(home.process.pid)
        ask()
        yield memory_result("Growth of peak memory", memory.growth_megabytes)
        ours, rest = median_seconds(REPEATS, ask, read_with_rest)
        yield Result(
            "All pages",
            f"{duration(ours)}; REST {duration(rest)}; {ours / rest:.2f} times REST",
            "no slower than REST",
            ours <= rest,
        )
