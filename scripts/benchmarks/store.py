"""The stored file at growing sizes, and refusals at the limits, with 2 GiB of data at most."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
import json
from pathlib import Path
import resource
from threading import Event
import time

from ..harness.client import DOMAIN, ENDPOINT, Json
from ..harness.process import HomeAssistant
from .support.measure import PeakMemory, Result, duration, median_seconds, say

FILE = f"{DOMAIN}.subscriptions"
MIB = 1024 * 1024
SIZES = (20, 200, 2000)
REPEATS = 9


def run(folder: Path) -> Iterator[Result]:
    with HomeAssistant(folder) as home:
        home.api.add_integration(keep_years=0)
        resource.prlimit(home.process.pid, resource.RLIMIT_DATA, (2048 * MIB, 2048 * MIB))
        yield from _refusals(home)
        yield Result("Longest wait of another client, idle", _longest_wait(home, time.sleep, 2))
        for size in SIZES:
            say(f"{size} subscriptions")
            yield from _at_size(home, f"{size:,}", size, patterns=2, words=10)
        say("The largest file")
        yield from _at_size(home, "2,000 in 15 MiB", 2000, patterns=90, words=790)


def _manage(home: HomeAssistant, action: str, **arguments: object) -> Json:
    return home.api.call_tool("manage_event_subscription", action=action, **arguments)


def _at_size(
    home: HomeAssistant, label: str, size: int, patterns: int, words: int
) -> Iterator[Result]:
    records = [
        {
            "id": f"s{number}",
            "name": f"Door {number}",
            "eventType": "state_changed",
            "entityFilter": [
                f"binary_sensor.{number}_{at}{'*' * (at % 2)}" for at in range(patterns)
            ],
            "toState": ["on", "open"],
            "description": "word " * words,
            "enabled": True,
            "createdAt": "2026-02-16T08:30:00+00:00",
            "updatedAt": "2026-02-16T08:30:00+00:00",
        }
        for number in range(size)
    ]
    texts = map(str, count())

    def edit() -> None:
        records[0]["description"] = text = next(texts)
        (home.storage / FILE).write_text(json.dumps(records))
        # A call takes the edit in at once, so the watcher's debounce is not in the figure.
        assert _manage(home, "list")["subscriptions"][0]["description"] == text

    def save() -> None:
        assert _manage(home, "update", id="s0", description=next(texts))["success"]

    memory = PeakMemory(home.process.pid)
    # Each new subscription also gets a switch, some time after the call.
    first = _longest_wait(home, lambda: (edit(), time.sleep(5)))
    yield Result(f"{label}: first load", f"longest wait {first}")
    for name, work in (("save", save), ("hand edit, then list", edit)):
        before = _loop_seconds(home)
        (seconds,) = median_seconds(REPEATS, work)
        on_loop = duration((_loop_seconds(home) - before) / REPEATS)
        wait = _longest_wait(home, median_seconds, REPEATS, work)
        yield Result(
            f"{label}: {name}",
            f"{duration(seconds)}, {on_loop} of it on the loop; longest wait {wait}",
        )
    yield Result(f"{label}: growth of peak memory", f"{max(0, memory.growth_megabytes):.0f} MB")


def _loop_seconds(home: HomeAssistant) -> float:
    """Return the processor time of the main thread, which runs the event loop."""
    return int(Path(f"/proc/{home.process.pid}/schedstat").read_text().split()[0]) / 1e9


def _longest_wait(home: HomeAssistant, work: Callable[..., object], *arguments: object) -> str:
    """Return the slowest answer that another client gets meanwhile. It bounds the loop's stall."""
    done = Event()

    def probe() -> float:
        longest = 0.0
        while not done.wait(0.002):
            longest = max(longest, *median_seconds(1, lambda: home.api.request("/api/").json()))
        return longest

    with ThreadPoolExecutor() as pool:
        longest = pool.submit(probe)
        try:
            work(*arguments)
        finally:
            done.set()
        return duration(longest.result())


def _refusals(home: HomeAssistant) -> Iterator[Result]:
    def post(body: bytes) -> str:
        return home.api.request(ENDPOINT, body).body.decode()

    def create(**fields: object) -> str:
        return _manage(home, "create", **{"name": "A", "event_type": "a"} | fields)["error"]

    def with_file(content: bytes) -> str:
        (home.storage / FILE).write_bytes(content)
        return create()

    def history(entity_id: str) -> str:
        return home.api.call_tool("get_history", entity_id=entity_id)["error"]

    record = b'{"name":"A","eventType":"a"}'
    trials = [
        ("Body of 2 MiB", partial(post, bytes(2 * MIB)), "1 MiB"),
        ("Body nested 1,000,000 deep", partial(post, b"[" * 1_000_000), "64 levels"),
        ("200,000 entities", partial(history, "a.b," * 200_000), "200"),
        ("100,000 patterns", partial(create, entity_filter=["a.b"] * 100_000), "200"),
        ("Name of 1,000,000 characters", partial(create, name="x" * 1_000_000), "200"),
        ("Description of 1,000,000", partial(create, description="x" * 1_000_000), "4,000"),
        ("File of 64 MiB", partial(with_file, bytes(64 * MIB)), "16 MiB"),
        *(
            (
                f"File of {n:,} records",
                partial(with_file, b"[%s]" % b",".join([record] * n)),
                "2,000",
            )
            for n in (2001, 200_000, 500_000)
        ),
    ]
    for name, trial, limit in trials:
        memory, start = PeakMemory(home.process.pid), time.perf_counter()
        error = trial()
        seconds, growth = time.perf_counter() - start, max(0, memory.growth_megabytes)
        yield Result(
            name,
            f"refused in {duration(seconds)}, {growth:.0f} MB",
            "names the limit; 5 s, 200 MB",
            limit in error and seconds < 5 and growth < 200,
        )
