"""Computes one briefing. A part that cannot be read is marked so, and the rest still goes."""

from collections.abc import Awaitable
from dataclasses import replace
import logging
from operator import itemgetter
import time

from homeassistant.core import valid_entity_id
from homeassistant.util import dt as dt_util

from ..alerts.briefing import FIRST_SECONDS, Blind, Briefing, Fact, Part, Section
from ..common.errors import RefusedError
from ..history.api import Window, on_tick
from ..home.access import Access
from ..home.catalog import Catalog, Listing
from ..home.selector import Selector
from ..home.things import HEALTH_CLASSES
from ..subscriptions.models import Subscription
from .energy import async_energy
from .events import async_events
from .findings import Findings, async_findings
from .guards import Weight, present_facts

_LOGGER = logging.getLogger(__name__)

# What fits a phone.
_MOST_ATTENTION = 5
_MOST_FACTS = 3


async def async_compose(
    access: Access, subscription: Subscription, start: float | None = None
) -> Briefing:
    """Return the facts from `start`, or of the last day, until now. It reads one part at a time."""
    end = on_tick(time.time() + 0.001)
    if start is None or start >= end:
        start = end - FIRST_SECONDS
    window = Window(on_tick(start), end, dt_util.get_default_time_zone())
    catalog = await Catalog.async_snapshot(access)
    listings, missing = await _async_select(access, catalog, subscription)
    if not listings:
        return Briefing(start=start, end=end, blind=Blind(selects_nothing=True))
    is_whole_house = subscription.entities.is_open
    unanswered: list[str] = []

    async def attempt[T](part: Part, reading: Awaitable[T]) -> T | None:
        try:
            return await reading
        except RefusedError as err:
            _LOGGER.info("A briefing goes without its %s part: %s", part, err)
        except Exception:
            _LOGGER.exception("A briefing goes without its %s part", part)
        unanswered.append(part.value)
        return None

    health = await access.hass.async_add_executor_job(_health_of, catalog, subscription)
    items = list(subscription.entity_filter)
    findings = await attempt(Part.UNUSUAL, async_findings(access, items, window))
    findings = findings or Findings()
    events = await attempt(
        Part.EVENTS, async_events(access, listings, window, is_whole_house=is_whole_house)
    )
    energy = await attempt(
        Part.ENERGY, async_energy(access, listings, window, is_whole_house=is_whole_house)
    )
    blind = Blind(unanswered=unanswered, lacks_past=findings.lacks_past)
    if events:
        blind = replace(
            blind,
            recorded_from=events.recorded_from,
            off_seconds=events.off_seconds,
            is_recorder_behind=events.is_recorder_behind,
            unrecorded=events.unrecorded[:_MOST_FACTS],
            more_unrecorded=len(events.unrecorded[_MOST_FACTS:]),
        )
    briefing = Briefing(
        start=start,
        end=end,
        attention=Section.of(_attention(listings + health, missing, findings), _MOST_ATTENTION),
        unusual=Section.of(findings.past, _MOST_FACTS),
        events=Section.of(events.facts if events else [], _MOST_FACTS),
        energy=energy or [],
        blind=blind,
    )
    return replace(briefing, about=_ids_in(briefing, access))


async def _async_select(
    access: Access, catalog: Catalog, subscription: Subscription
) -> tuple[list[Listing], list[str]]:
    """Return the selected entities, and the ids of those that are named but gone."""
    selector = subscription.entities
    ids = await access.hass.async_add_executor_job(
        selector.select, catalog.listings, catalog.traits
    )
    gone = selector.select(selector.named_ids - catalog.listings.keys(), catalog.traits)
    return [catalog.listings[item] for item in ids], list(filter(access.may_read, gone))


def _health_of(catalog: Catalog, subscription: Subscription) -> list[Listing]:
    """Return the battery and fault sensors of the selected places that the filter passes over."""
    selector, wider = (
        subscription.entities,
        Selector(subscription.entity_filter, takes_secondary=True),
    )
    return [
        item
        for item in catalog.selectable
        if item.class_meant in HEALTH_CLASSES
        and wider.matches(item.id, item.traits)
        and not selector.matches(item.id, item.traits)
    ]


def _attention(listings: list[Listing], missing: list[str], findings: Findings) -> list[Fact]:
    found = present_facts([item for item in listings if item.id not in findings.offline])
    found += ((Weight.FAULT, fact) for fact in findings.lasting)
    found += ((Weight.FAULT, Fact(kind="missing", entity_id=item)) for item in missing)
    return [fact for _, fact in sorted(found, key=itemgetter(0))]


def _ids_in(briefing: Briefing, access: Access) -> list[str]:
    sections = (briefing.attention, briefing.unusual, briefing.events)
    ids = [fact.entity_id for section in sections for fact in section.facts]
    ids += [*(use.meter_id for use in briefing.energy), *briefing.blind.unrecorded]
    # Under `exposed_only`, an energy: meter was made of exposed entities, yet is not one itself.
    return [item for item in dict.fromkeys(ids) if valid_entity_id(item) or access.may_read(item)]
