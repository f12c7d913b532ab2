"""Says what an episode was taken to be, and where the episodes may mislead."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
import math
from operator import attrgetter

from homeassistant.const import STATE_ON

from ...common.text import Text, listed
from ...home.power import RUNNING_WATTS
from ...home.things import class_of
from ..aggregate.episodes import MARGIN
from ..aggregate.mask import Mask
from ..caveats import is_telling, shortened
from ..energy.costs import BORROWED_PRICES, UNKNOWN_MIX
from ..figures import as_recorded
from ..models import Query, Target
from ..signal import counted_for
from ..sources.entity import ASSUMED
from ..window import Window
from .episode_energy import Pricing
from .episode_plan import Plan, Subject
from .episode_reader import EpisodeRow, Overview

_some = partial(listed, limit=3)
_MOST_MEANINGS = 8
_MANY_PAUSES = 3
# Restarts and brief drop-outs hide too little to be worth a note.
_TELLING_GAP_SECONDS = 300


def what_to_give(targets: list[Target], query: Query) -> str:
    """Say why some entities have no episodes, and what to ask instead."""
    which = _some_targets(targets, with_states=True)
    if query.threshold:
        return Text("episodes.need_numbers", which=which)
    if query.states:
        return Text("episodes.need_states", which=which)
    if all(counted_for(target.id, {}) for target in targets) and not query.attribute:
        return Text("episodes.do_not_last", which=which)
    return Text("episodes.say_what", which=which)


def _some_targets(targets: Sequence[Target], *, with_states: bool = False) -> str:
    """Name the first few entities."""

    def describe(target: Target) -> str:
        if not (live := target.state):
            return target.id
        text = shortened(live.name, 60)
        if with_states and not target.is_secret:
            text += f", now {shortened(live.state, 40)} {shortened(target.unit or '', 20)}"
        return f"{target.id} ({text.strip()})"

    return _some(map(describe, targets))


def plan_notes(plan: Plan, query: Query) -> Iterator[str]:
    """Say what was assumed, and which of the named entities were left out."""
    is_assumed = not (query.states or query.threshold)
    if is_assumed and (meanings := dict.fromkeys(filter(None, map(_meaning, plan.subjects)))):
        shown = listed(meanings, limit=_MOST_MEANINGS, style="list_of_clauses")
        yield f"Episodes are: {shown}."
    sources = {subject.energy_from.id for subject in plan.subjects if subject.energy_from}
    devices = {it.target.listing.device for it in plan.subjects if it.target.listing} - {None}
    left_out = [
        item
        for item in plan.unsuited
        if item.is_named and item.id not in sources
        if item.id in query.items or not (item.listing and item.listing.device in devices)
    ]
    if left_out:
        why = "they need state, above or below" if is_assumed else "the question does not suit them"
        yield f"Left out, as {why}: {_some_targets(left_out)}."


def _meaning(subject: Subject) -> str | None:
    """Say what an episode is, unless that goes without saying."""
    if subject.is_meter:
        return "hours in a row in which a meter counted more than standby"
    if subject.threshold:
        return f"power above {RUNNING_WATTS} W"
    if subject.states == (STATE_ON,):
        return "being connected" if class_of(subject.target.state) == "connectivity" else None
    return f"{subject.target.id.partition('.')[0]} {' or '.join(subject.states)}"


def row_notes(page: list[EpisodeRow], window: Window, only_if: Mask | None) -> Iterator[str]:
    """Name the rows whose start, end or length is not what it seems."""
    rows_by_remark: defaultdict[str, list[str]] = defaultdict(list)
    is_one_entity = len({row.entity_id for row in page}) == 1
    for row in page:
        entity = "" if is_one_entity else f"{row.entity_id} "
        for remark in _remarks(row, window, only_if):
            rows_by_remark[remark].append(f"{entity}from {window.iso(row.episode.start)}")
    for remark, rows in rows_by_remark.items():
        yield f"{remark}: {_some(rows)}."


def _remarks(row: EpisodeRow, window: Window, only_if: Mask | None) -> Iterator[str]:
    episode, known_from = row.episode, row.overview.known_from
    if known_from > window.start and (row.may_be_earlier or episode.start - known_from < 1):
        yield "Cut where its kept states begin, so it may have begun earlier"
    elif not episode.is_entered:
        yield "Cut by the window's start, so it began earlier"
    elif row.may_be_earlier:
        yield "Near the window's start, so it may be the rest of an earlier one"
    elif not episode.is_start_seen and episode.start > known_from:
        yield "Began during a drop-out or outage; start is when the entity came back"
    if episode.end >= window.end - MARGIN:
        if not row.is_lasting:
            yield "Cut by the window's end, so it went on"
    elif not episode.is_end_seen:
        yield "Its end was not seen; end is when a drop-out or outage began"
    elif row.overview.subject.rule.joins(window.end - episode.end):
        yield "Ended just before the window did, so it may only be pausing"
    if only_if and (only_if.begins_at(episode.start) or not only_if.at(episode.end)[0]):
        yield "Cut where only_if begins or ends"
    if row.has_gaps or episode.end - episode.start - episode.seconds >= _TELLING_GAP_SECONDS:
        yield "Spans a drop-out, an outage or time outside only_if, which seconds leaves out"
    if row.is_at_restart:
        yield "Began as Home Assistant restarted"


def _ids(entities: list[Overview]) -> str:
    return _some(item.subject.target.id for item in entities)


def hours_notes(entities: list[Overview], window: Window) -> Iterator[str]:
    """Say why an entity has more seconds inside `between` and `days` than its episodes do."""
    reaching = [
        f"{it.subject.target.id} "
        + (f"{it.reaching_count:,} times, last " if it.reaching_count > 1 else "")
        + f"from {window.iso(last.start)} to {window.iso(last.end)}"
        for it in entities
        if (last := it.reaching) and (it.totals or is_telling(it.reaching_seconds, it.seconds))
    ]
    if reaching:
        yield f"No row, as it began before the time that counts: {_some(reaching)}."


def estimate_notes(entities: list[Overview], unclear: list[str], window: Window) -> Iterator[str]:
    """Say where hourly figures stood in for states, or could not."""
    if estimated := [item for item in entities if item.estimated_count or item.has_near_miss]:
        until = max(item.estimated_until or 0 for item in estimated)
        when = f"Before {window.iso(until)}, episodes" if until < window.end else "Episodes"
        yield (
            f"{when} are estimated from hourly figures: times are rough, lengths often too "
            "short, and those under two hours apart may count as one."
        )
    if thinned := [item for item in entities if item.is_thinned]:
        yield (
            f"The archive thins the readings of {_ids(thinned)}. Whole runs are exact; "
            "the kWh and peak of a part of one, and standby, are means of up to an hour."
        )
    if unclear:
        yield f"Hourly figures cannot tell the episodes of {_some(unclear)}; use view=summary."


def missing_notes(entities: list[Overview], window: Window, hours: Mask | None) -> Iterator[str]:
    """Say for which of the time that counts episodes are unknown."""

    def counts(start: float, end: float) -> bool:
        return start < end and not (hours and hours.holds_throughout(start, end) is False)

    if late := [item for item in entities if counts(window.start, item.known_from)]:
        latest = window.iso(max(item.known_from for item in late))
        which = _ids(late) if len(late) == 1 else f"{_ids(late)}, at worst,"
        yield f"States of {which} are kept only from {latest}; earlier episodes are unknown."
    gaps = [(gap, item) for item in entities for gap in item.unrecorded if counts(*gap)]
    if gaps:
        longest = max((gap for gap, _ in gaps), key=attrgetter("seconds"))
        gapped = {item.subject.target.id: None for _, item in gaps}
        yield (
            f"Home Assistant was off, or did not record {_some(gapped)}, longest from "
            f"{window.iso(longest.start)} to {window.iso(longest.end)}; episodes then are unknown."
        )
    yield from absence_notes(entities, "episodes")
    if assumed := [item for item in entities if item.is_assumed]:
        yield f"{_ids(assumed)}: {ASSUMED}"
    if excluded := [item for item in entities if item.is_excluded]:
        yield f"The recorder now excludes {_ids(excluded)}; later episodes are missing."


def absence_notes(entities: list[Overview], what: str) -> Iterator[str]:
    """Say for how long entities were unavailable, or have no statistics."""
    if absent := [item for item in entities if item.unavailable_seconds >= _TELLING_GAP_SECONDS]:
        seconds = round(max(item.unavailable_seconds for item in absent))
        yield f"{_ids(absent)} had no value for up to {seconds:,} s; {what} then are unknown."


def count_notes(entities: list[Overview], query: Query) -> Iterator[str]:
    """Say why there may be more or fewer episodes than were meant."""
    has_any = any(overview.count for overview in entities)
    if any(overview.has_dropped_at_edge for overview in entities):
        yield "min_seconds dropped one that still lasts or is cut by the window, and may be longer."
    elif not has_any and (dropped := sum(it.dropped for it in entities)):
        yield f"min_seconds dropped all {dropped:,}."
    if broken := list(filter(_looks_broken_up, entities)):
        pauses = sum(overview.short_pauses for overview in broken)
        longest = max(overview.longest_short_pause for overview in broken)
        gap = 60 * max(1, math.ceil((longest - MARGIN) / 60))
        yield f"{pauses:,} episode(s) begin soon after another; merge_gap_seconds={gap} joins them."
    # What an entity had in place of episodes: of those named, or of any if there are none.
    empty = [
        overview
        for overview in entities
        if not (overview.count or overview.dropped or overview.has_unchosen)
        if overview.subject.target.is_named or not has_any
    ]
    if empty:
        yield f"No episodes: {_some(map(_what_it_had, empty))}."
    as_given = (it for it in entities if it.count and it.subject.threshold == query.threshold)
    units = {overview.unit or "no unit" for overview in as_given}
    if query.threshold and len(units) > 1:
        yield f"{query.threshold} was applied to unlike things: {_some(sorted(units))}."


def _looks_broken_up(overview: Overview) -> bool:
    # One pause is enough to make half a wash look like the last one.
    if overview.subject.threshold and not overview.subject.rule.merge_gap_seconds:
        return overview.short_pauses > 0
    return overview.short_pauses >= max(_MANY_PAUSES, overview.count / 3)


def _what_it_had(overview: Overview) -> str:
    had = "had no value"
    if overview.value_range:
        low, high = map(as_recorded, overview.value_range)
        had = f"ranged from {low} to {high} {shortened(overview.unit or '', 20)}".strip()
    elif overview.states_seen:
        had = "was " + "/".join(shortened(state, 30) for state in overview.states_seen)
    return f"{overview.subject.target.id} ({shortened(overview.name, 60)}) {had}"


def cost_notes(priced: list[Pricing]) -> Iterator[str]:
    """Say what the cost of episodes stands for, in a home with prices."""
    if any(item.has_solar for item in priced):
        yield "cost counts the home's own solar power as free."
    if any(item.has_borrowed_price for item in priced):
        yield BORROWED_PRICES
    if any(item.has_unknown_mix for item in priced):
        yield UNKNOWN_MIX
    if any(item.has_unknown_price for item in priced):
        yield "An episode has no cost if no grid price is known for some hour of it."
