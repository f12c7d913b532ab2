"""What subscriptions cost a state change, and how they stand a storm while the model hangs."""

from collections.abc import Callable, Iterator
from functools import partial
import json
from pathlib import Path
import resource
import time

from ..harness.client import DOMAIN, Json
from ..harness.mock_anthropic import MockAnthropic, use_as_writer
from ..harness.probe import PHONE, install_probe, phone_log, probe
from ..harness.process import HomeAssistant, wait_for
from .support.measure import PeakMemory, Result, cpu_seconds, duration, say

SUBSCRIPTIONS = 1000
ROUNDS = 3
RUNS_A_ROUND = 30
WRITES = 600
STORM = 20_000
WRITTEN = [f"sensor.storm_{number}" for number in range(200)]
NOT_MATCHING: dict[str, Callable[[int], Json]] = {
    "patterns for other entities": lambda n: {"entityFilter": [f"*.door_{n}_*", f"sensor.x{n}*"]},
    "the same entities, other states": lambda n: {"entityFilter": ["sensor.*"], "toState": f"s{n}"},
    "the same entities, other bounds": lambda n: {"entityFilter": ["sensor.*"], "above": 1e6 + n},
    "other areas": lambda n: {"entityFilter": [f"area:room_{n}", f"class:power & area:hall_{n}"]},
    "the same class, other bounds": lambda n: {"entityFilter": ["class:power"], "above": 1e6 + n},
}
# All on the entities that are written, with bounds that none reaches.
KINDS: dict[str, Callable[[int], Json]] = {
    "situations": lambda n: {"mode": "while", "above": 1e6 + n, "onlyIf": [f"{WRITTEN[0]}>-1"]},
    "situations of all": lambda n: {"mode": "all", "above": 1e6 + n},
    "crossings": lambda n: {"above": 2e6 + n, "resetAt": 1e6 + n},
    "checks": lambda n: {"above": 1e6 + n, "at": ["03:00"], "forSeconds": 600},
    "silences": lambda n: {"eventType": "entity_silent", "forSeconds": 3600 + n},
}


def run(folder: Path) -> Iterator[Result]:
    # Left unrecorded, so that neither the recorder's time nor its queue is in the figures.
    config = {"recorder": {"exclude": {"entity_globs": ["sensor.storm_*"]}}}
    with MockAnthropic(lambda _request: None) as hung:
        home = HomeAssistant(folder, config=config, env={"ANTHROPIC_BASE_URL": hung.url})
        with install_probe(home):
            resource.prlimit(home.process.pid, resource.RLIMIT_DATA, (2**31, 2**31))
            home.api.add_integration(keep_years=0)
            use_as_writer(home.api, notify=[PHONE])
            yield from _storm(home)
            for name, fields in NOT_MATCHING.items():
                yield _cost(home, name, fields)
            yield from _cost_of_kinds(home)


def _cost_of_kinds(home: HomeAssistant) -> Iterator[Result]:
    mixes = {f"the same entities, as {name}": [fields] for name, fields in KINDS.items()}
    mixes["the same entities, 200 of each kind"] = list(KINDS.values())
    for name, kinds in mixes.items():
        yield _cost(home, name, partial(_one_of, kinds))


def _one_of(kinds: list[Callable[[int], Json]], number: int) -> Json:
    return {"entityFilter": ["sensor.storm_*"]} | kinds[number % len(kinds)](number)


def _set_subscriptions(home: HomeAssistant, records: list[Json]) -> None:
    filled = [
        {"id": f"s{number}", "name": f"S{number}", "eventType": "state_changed"} | record
        for number, record in enumerate(records)
    ]
    (home.storage / f"{DOMAIN}.subscriptions").write_text(json.dumps(filled))
    assert _list(home)["count"] == len(records)


def _list(home: HomeAssistant) -> Json:
    return home.api.call_tool("manage_event_subscription", action="list")


def _cost(home: HomeAssistant, name: str, fields: Callable[[int], Json]) -> Result:
    say(f"{SUBSCRIPTIONS:,} subscriptions: {name}")
    samples: dict[bool, list[float]] = {False: [], True: []}
    attributes = {"device_class": "power"} if "class:" in str(fields(0)) else None
    write = partial(probe, home, "time_writes", entity_ids=WRITTEN, attributes=attributes)
    for _ in range(ROUNDS):
        for enabled, seconds in samples.items():
            # Disabled, they leave no listener: that is the cost with none.
            _set_subscriptions(
                home, [fields(n) | {"enabled": enabled} for n in range(SUBSCRIPTIONS)]
            )
            write(count=len(WRITTEN))
            _wait_until_idle(home)
            seconds += [write(count=WRITES)["seconds"] for _ in range(RUNS_A_ROUND)]
    # The fastest, since other work and garbage collections slow even the processor time.
    bare, watched = map(min, samples.values())
    return Result(
        f"A state change with {SUBSCRIPTIONS:,} subscriptions on {name}",
        f"{watched * 1e6:.1f} µs; {bare * 1e6:.1f} µs with none; {watched / bare:.2f} times",
        "at most 1.5 times",
        watched <= 1.5 * bare,
    )


def _wait_until_idle(home: HomeAssistant) -> None:
    """While a watcher still reads the home, it only queues changes, which is not their cost."""

    def is_idle() -> bool:
        before = cpu_seconds(home.process.pid)
        time.sleep(0.2)
        return cpu_seconds(home.process.pid) - before < 0.015

    wait_for(is_idle, "Home Assistant to be idle")


def _storm(home: HomeAssistant) -> Iterator[Result]:
    say("A storm")
    noise = {"entityFilter": ["sensor.storm_*"], "cooldownSeconds": 0}
    leak = {"name": "Leak", "entityFilter": ["binary_sensor.leak"], "toState": ["on"]}
    home.api.set_state("binary_sensor.leak", "off")
    memory = PeakMemory(home.process.pid)
    probe(home, "storm", count=10 * STORM, per_second=10_000)
    alone = memory.growth_megabytes
    yield Result(
        f"Growth of peak memory, {10 * STORM:,} changes, no subscription", f"{alone:.1f} MB"
    )
    _set_subscriptions(home, [noise, leak])
    memory, start = PeakMemory(home.process.pid), time.time()
    leak_at = probe(home, "storm", count=STORM, per_second=4000)["leak_at"]
    (alert,) = wait_for(lambda: [x for x in phone_log(home) if x["title"] == "Leak"], "the alert")
    first, memory = memory.growth_megabytes, PeakMemory(home.process.pid)
    probe(home, "storm", count=10 * STORM, per_second=10_000)
    further = max(0, memory.growth_megabytes)
    health = _list(home)["subscriptions"][0]["health"]
    sent = sum(item["title"] == "S0" and item["at"] < start + 60 for item in phone_log(home))

    late = alert["at"] - leak_at
    yield Result("Leak alert in the middle of the storm", duration(late), "within 15 s", late < 15)
    yield Result(f"Growth of peak memory, first {STORM:,} matches", f"{first:.1f} MB")
    yield Result(
        f"Further growth, {10 * STORM:,} more", f"{further:.1f} MB", "under 2 MB", further < 2
    )
    yield Result(
        "Messages in the storm's first minute",
        f"{sent}, for {health['matches']:,} matches",
        "at most 10",
        0 < sent <= 10 and health["matches"] == 11 * STORM,
    )
