"""Selectors in an untidy home of 5,000 entities, and what a subscription by kind costs."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..harness.probe import PHONE, probe
from ..harness.process import HomeAssistant
from ..harness.untidy.home import untidy_home
from ..harness.untidy.things import IDS, plan
from .support.measure import Result, duration, median_seconds, say

ENTITIES = 5000
LIMIT_SECONDS = 0.05
ROUNDS, RUNS = 5, 30
# Two runs of the same subscription differ by this much.
NOISE = 1.05
SELECTORS = ("doors and windows", "batteries", "Temperatur Wohnzimmer 7", "washing machine 7")
SELECTORS += ("class:power & !Pulse", "no such thing", "*")


def run(folder: Path) -> Iterator[Result]:
    copies = -(-ENTITIES // len(plan("en")))
    entities = [item for copy in range(copies) for item in plan("en", copy)]
    thermometers = [it for it in entities if it["device_class"] == it["kind"] == "temperature"]
    # Left unrecorded, so that the recorder's time is not in the figures.
    recorder = {"exclude": {"entities": [item["entity_id"] for item in thermometers]}}
    with untidy_home(folder, "en", entities, keep_years=0, recorder=recorder) as home:
        home.api.set_options(notify=[PHONE])
        say(f"{len(entities):,} entities")
        # The first question waits for the recorder to write their first states.
        home.api.call_tool("get_history", entity_id="locks", view="episodes", state="unlocked")
        for text in SELECTORS:
            ask = partial(home.api.call_tool, "get_history", entity_id=text, view="now")
            _rename(home, text)
            yield _longest_turn(home, f"`{text}`, just after a registry changed", ask, repeats=3)
        for text in ("kind:battery", "kind:temperature", "kind:appliance"):
            _rename(home, text)
            yield _longest_turn(home, f"Subscribing to `{text}`", partial(_subscribe, home, text))
        yield _longest_turn(
            home, "A rename, with that subscription", partial(_rename, home, "Sink")
        )
        yield _longest_turn(home, "Reloading the integration", home.api.reload_integration)
        yield _cost(home, thermometers)


def _rename(home: HomeAssistant, name: str) -> None:
    home.api.ws(
        "config/entity_registry/update", entity_id=IDS["Window heater"], name=f"X {hash(name)}"
    )


def _subscribe(home: HomeAssistant, selector: str) -> None:
    """Make this the only subscription."""
    manage = partial(home.api.call_tool, "manage_event_subscription", name="Only")
    manage(action="delete")
    reply = manage(action="create", event_type="state_changed", entity_filter=selector, above=1e6)
    assert reply["success"], reply


def _longest_turn(
    home: HomeAssistant, name: str, work: Callable[[], object], repeats: int = 0
) -> Result:
    probe(home, "begin_turns")
    (first,) = median_seconds(1, work)
    longest = probe(home, "end_turns")["longest"]
    measured = f"longest turn {duration(longest)}; done in {duration(first)}"
    if repeats:
        measured += f", and again in {duration(median_seconds(repeats, work)[0])}"
    say(f"{name}: {measured}")
    return Result(name, measured, "under 50 ms", longest < LIMIT_SECONDS)


def _cost(home: HomeAssistant, thermometers: list[dict]) -> Result:
    """Time the readings of the thermometers that both watch, by the fastest run."""
    ids = [item["entity_id"] for item in thermometers]
    writes = {"entity_ids": ids, "count": 600, "attributes": thermometers[0]["attributes"]}
    samples: dict[str, list[float]] = {"kind:temperature": [], "class:temperature": []}
    for _ in range(ROUNDS):
        for selector, seconds in samples.items():
            probe(home, "begin_turns")
            _subscribe(home, selector)
            probe(home, "end_turns")
            seconds += (probe(home, "time_writes", **writes)["seconds"] for _ in range(RUNS))
    by_kind, by_class = map(min, samples.values())
    return Result(
        "A reading, with a subscription by kind",
        f"{by_kind * 1e6:.1f} µs; {by_class * 1e6:.1f} µs by class; {by_kind / by_class:.2f} times",
        f"at most {NOISE} times",
        by_kind <= NOISE * by_class,
    )
