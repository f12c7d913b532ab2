"""Says what `quiet_hours` and `once_per` will do, where that may not be what was meant."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import time

from homeassistant.util import dt as dt_util

from ..common.errors import clip
from ..common.hours import Hours
from ..common.text import EntityId, Text, listed
from ..home.catalog import Catalog
from ..subscriptions.models import Subscription
from .checks import ringing_entities


def timing_notes(subscription: Subscription, catalog: Catalog, entity_ids: list[str]) -> list[str]:
    """Return the notes on when its messages go."""
    notes: list[str] = []
    if subscription.quiet and subscription.is_critical:
        notes.append(Text("review.critical_is_not_quiet"))
    elif subscription.quiet:
        notes += _quiet_notes(subscription, subscription.quiet, catalog)
    if subscription.once_per and subscription.is_critical:
        notes.append(Text("review.critical_is_not_once"))
    elif subscription.once_per and len(entity_ids) > 1 and not subscription.at:
        notes.append(Text("review.once_for_all", count=len(entity_ids)))
    return notes


def _quiet_notes(subscription: Subscription, quiet: Hours, catalog: Catalog) -> Iterator[str]:
    start, end = str(quiet).split("-")
    if late := [clock for clock in subscription.at if _is_within(clock, subscription, quiet)]:
        yield Text("review.at_is_quiet", times=clip(listed(late), 200), end=end)
    hours = subscription.hours
    if hours and (hours.start - quiet.start) % (24 * 60) * 60 + hours.seconds <= quiet.seconds:
        yield Text("review.between_is_quiet", end=end)
    unranked = {key: value for key, value in subscription.record.items() if key != "priority"}
    hazards = ringing_entities(replace(subscription, record=unranked), catalog)
    if hazards and not subscription.rings_for_hazards:
        yield Text("review.hazard_waits", entities=clip(listed(map(EntityId, hazards)), 200))
    note: str = Text("review.quiet", start=start, end=end)
    yield note + Text("review.hazard_rings") if hazards and subscription.rings_for_hazards else note


def _is_within(clock: str, subscription: Subscription, quiet: Hours) -> bool:
    if subscription.only_time:
        return quiet.includes(subscription.only_time, dt_util.get_default_time_zone())
    return quiet.includes_time_of_day(time.fromisoformat(clock))
