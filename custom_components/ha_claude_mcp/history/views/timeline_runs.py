"""Tells an appliance's runs as happenings, in place of its readings."""

from collections.abc import Iterator
from dataclasses import replace

from ...common.validators import to_number
from ...home.conditions import GAP_STATES
from ...home.evidence import signs_in
from ..figures import significant
from ..models import Query, Target
from ..reader import HistoryReader
from ..window import Window
from .base import Portion
from .episode_plan import Plan, plan_episodes
from .episode_reader import EpisodeReader, EpisodeRow, Overview
from .happenings import RAN, Happening, Topic

# Their runs are news even in a whole house's story. A fridge's are not.
_STARTED_BY_HAND = frozenset(("dishwasher", "dryer", "hob", "oven", "wallbox", "washer"))
# Runs are at least five minutes apart, so this is a year of the busiest appliance.
_ALL = Portion(most=110_000)


def plan_runs(reader: HistoryReader, readings: list[Target]) -> Plan:
    """Return which of some sensors stand for an appliance, and which only came along with one."""
    query = reader.query
    if query.attribute or any(to_number(state) is not None for state in query.states):
        return Plan()
    if query.states and GAP_STATES.issuperset(map(str.lower, query.states)):
        return Plan()
    wants_appliances = all(item.is_power or item.is_appliance for item in reader.targets)
    wanted = [
        item
        for item in readings
        if item.is_named or wants_appliances or (_is_started_by_hand(item) and item.is_power)
        if item.listing and not item.listing.supply
    ]
    return plan_episodes(wanted, replace(query, states=()), reader.rule)


def _is_started_by_hand(target: Target) -> bool:
    if not (listing := target.listing) or listing.device_class != "power":
        return False
    return not _STARTED_BY_HAND.isdisjoint(signs_in(f"{listing.name} {listing.device_name or ''}"))


def appliance_runs(
    reader: HistoryReader, plan: Plan, told: dict[str, Overview]
) -> Iterator[Happening]:
    """Yield the runs that touch the time that counts. Each appliance that is told joins `told`."""
    # A run is whole, whatever holds meanwhile.
    mask, reader = (
        reader.mask,
        reader.asking(replace(reader.query, only_if=(), hours=None, days=())),
    )
    reader.expect(subject.target for subject in plan.subjects)
    for subject in plan.subjects:
        entity = EpisodeReader(reader, subject, _ALL, mask, takes_reaching=True)
        overview, rows = entity.read(), entity.shortlist.rows().values
        if not isinstance(overview, Overview) or (rows and _hides_readings(rows[0], reader.query)):
            continue
        told[subject.target.id] = overview
        for row in reversed(rows):
            yield Happening(
                time=row.episode.start,
                entity_id=row.entity_id,
                state=RAN,
                topic=Topic.RUNS,
                detail=_detail(row, reader.query.window),
            )


def _hides_readings(row: EpisodeRow, query: Query) -> bool:
    """Tell whether a named power ran throughout, as a server does, so that its states say more."""
    overview, subject, window = row.overview, row.overview.subject, query.window
    has_states = not subject.is_meter and (overview.estimated_until or 0) < window.end
    is_all = row.episode.start - overview.known_from < 1 and row.episode.end >= window.end - 1
    return subject.target.is_named and has_states and is_all and not query.states


def _detail(row: EpisodeRow, window: Window) -> str:
    episode = row.episode
    is_over = episode.end < window.end - 1
    parts = [f"until {window.iso(episode.end)}" if is_over else "still running at the window's end"]
    if not episode.is_start_seen:
        parts.insert(0, "may have begun earlier" if episode.is_entered else "began earlier")
    if row.use.kwh is not None:
        parts.append(f"{significant(row.use.kwh, 3)} kWh")
    if row.is_estimated:
        parts.append("times estimated from hourly figures")
    return "; ".join(parts)
