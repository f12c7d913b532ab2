"""The index keeps from a watch only the changes that could not have mattered to it."""

from datetime import UTC
from itertools import product
from random import Random

import pytest

from custom_components.ha_claude_mcp.home.values import SavedReading
from custom_components.ha_claude_mcp.review.replay import PastReading, RecordedHome, Replay
from custom_components.ha_claude_mcp.subscriptions.models import Subscription
from custom_components.ha_claude_mcp.watching.feed import Feed

IT = "sensor.it"
START = 1e9
VALUES = ["a", "B", "1", "5", "5.0", "7", "12", "nan", "unknown", "unavailable", None]
NAMED = [(), ("b",), ("5", "a"), ("unavailable",), ("unknown", "7")]
BOUNDS = [(None, None), (5, None), (None, 5), (2, 10), (10, 2)]
KINDS = [
    *(
        {"to_state": to, "from_state": origin, "above": above, "below": below, "for_seconds": hold}
        for to, origin, (above, below), hold in product(NAMED, NAMED, BOUNDS, (0, 300))
    ),
    *(
        {"mode": mode, "above": 6, "reset_at": reset_at, "for_seconds": hold}
        for mode, reset_at, hold in product((None, "while", "all"), (None, 2), (0, 300))
    ),
    *({"mode": "while", "only_if": (f"{IT}{test}",)} for test in ("=b", "!=5", ">5", "<=5")),
]


def told(fields, past):
    subscription = Subscription(
        record={}, name="A", event_type="state_changed", entity_filter=(IT,), **fields
    )
    home = RecordedHome(
        zone=UTC, temperature_unit="°C", traits_of=lambda _: frozenset(), outages=(), counts_from=0
    )
    matches = []
    home.tally.count = matches.append
    Replay(subscription, home, START, has_phone=False).run(past, past[-1].time)
    return matches, home.tally.messages


@pytest.mark.parametrize("attribute", [None, "level"])
def test_a_watch_tells_the_same_as_one_that_is_shown_everything(attribute, monkeypatch):
    random, past = Random(1), []
    for seconds in range(0, 30_000, 200):
        value = random.choice(VALUES)
        reading = value and SavedReading(value, {"level": random.choice(VALUES)})
        past.append(PastReading(START + seconds, IT, reading))
    kinds = [fields | {"attribute": attribute, "notify_resolved": True} for fields in KINDS]

    sifted = [told(fields, past) for fields in kinds]
    monkeypatch.setattr(Feed, "concerns", lambda *_: True)

    assert sum(bool(matches) for matches, _ in sifted) > 100
    for fields, outcome in zip(kinds, sifted, strict=True):
        assert outcome == told(fields, past), fields
