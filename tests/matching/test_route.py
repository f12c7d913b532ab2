"""A route keeps from a matcher only the changes that could not have mattered to it."""

from itertools import product
from random import Random

import pytest

from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.home.selector import Selector
from custom_components.ha_claude_mcp.home.values import is_gap
from custom_components.ha_claude_mcp.matching.change import Change, before_gap_after
from custom_components.ha_claude_mcp.matching.route import Route
from custom_components.ha_claude_mcp.matching.state import StateMatcher
from custom_components.ha_claude_mcp.subscriptions.models import Subscription
from homeassistant.core import State

IT = "sensor.it"
VALUES = ["a", "B", "1", "5", "5.0", "7", "12", "nan", "unknown", "unavailable", None]
NAMED = [(), ("b",), ("5", "a"), ("unavailable",), ("unknown", "7")]
BOUNDS = [(None, None), (5, None), (None, 5), (2, 10), (10, 2)]


@pytest.mark.parametrize("attribute", [None, "level"])
def test_routed_matchers_agree_with_those_that_see_everything(attribute):
    route, twins, random = Route(Selector([IT]), attribute), {}, Random(1)
    for to_state, from_state, (above, below), hold in product(NAMED, NAMED, BOUNDS, (0, 300)):
        subscription = Subscription(
            record={},
            name="A",
            event_type="state_changed",
            attribute=attribute,
            to_state=to_state,
            from_state=from_state,
            above=above,
            below=below,
            for_seconds=hold,
        )
        twins[StateMatcher(subscription)] = StateMatcher(subscription)
    route.matchers = dict.fromkeys(twins)
    route.reindex()
    old = before_gap = None

    for now in range(0, 30_000, 200):
        value = random.choice(VALUES)
        new = value and State(IT, value, {"level": random.choice(VALUES)})
        change = Change(
            entity_id=IT,
            old=old,
            new=new,
            time=now,
            tick=now,
            old_since=now - 200,
            before_gap=before_gap,
        )
        is_passed = is_gap(old) or is_gap(new) or route.concerns(old, new)
        routed = set(route.matchers_for(change) if is_passed else ())
        for matcher, twin in twins.items():
            assert matcher.take_due(tick=now, now=now) == twin.take_due(tick=now, now=now)
            outcome = twin.feed(change)
            if matcher in routed or matcher.holds.get(IT):
                assert matcher.feed(change) == outcome
            else:
                assert not isinstance(outcome, Match), (matcher.subscription, change)
            assert matcher.next_due == twin.next_due, (matcher.subscription, change)
        old, before_gap = new, before_gap_after(change, filter(None, [attribute]), generation=0)
