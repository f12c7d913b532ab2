"""`view=episodes`: each stretch in a state or beyond a threshold, newest first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
import math
from operator import attrgetter
from typing import Any, Self, override

from homeassistant.const import STATE_ON
from homeassistant.util import dt as dt_util

from ...common.errors import RefusedError
from ...common.replies import Reply, count_fitting
from ...common.text import Text, listed
from ...home.access import Access
from ...home.conditions import GAP_STATES
from ...home.power import RUNNING_WATTS
from ...home.things import class_of
from ..aggregate.episodes import MARGIN
from ..aggregate.mask import Mask
from ..causes import CauseFinder, KnownNames, async_known_names
from ..caveats import shortened
from ..energy.costs import BORROWED_PRICES, UNKNOWN_MIX, estimate_meaning
from ..figures import as_recorded, shown_cost, significant
from ..models import Query, Target
from ..problems import Problem
from ..rank.order import Unit
from ..reader import HistoryReader
from ..recorder.executor import RECORDER_BEHIND
from ..signal import counted_for
from ..window import Window
from .base import (
    STRETCH_ARGUMENTS,
    WINDOW_ARGUMENTS,
    CellType,
    Column,
    Portion,
    Rows,
    Shortlist,
    TableView,
    async_select,
)
from .episode_energy import UseReader
from .episode_plan import Plan, Subject, plan_episodes, unit_of, with_powers
from .episode_reader import EpisodeReader, EpisodeRow, Overview

# Of more entities than this, those that cannot have an episode are not read.
_ALWAYS_READ = 20
# A window that ended longer ago than this was not asked to run to now.
_PRESENT_SECONDS = 2
# The later pages of such a window come within this time.
_PAGING_SECONDS = 900
# For the maps that describe the entities of a page's rows.
_ENTITIES_ROOM = 6000
_OVERALL_ROOM = 4000
_some = partial(listed, limit=3)
_MOST_MEANINGS = 8
_MANY_PAUSES = 3
# Restarts and brief drop-outs hide too little to be worth a note.
_TELLING_GAP_SECONDS = 300


def _peak(row: EpisodeRow) -> float | None:
    subject = row.overview.subject
    if not subject.threshold or subject.is_meter:
        return None
    return as_recorded(row.values.peak(subject.threshold))


def _end_value(row: EpisodeRow, value: Any) -> Any:
    """Return an episode's first or last value, where that is known and can be more than one."""
    if row.overview.subject.threshold:
        return None if row.is_estimated else as_recorded(value)
    return value if row.overview.has_several_states else None


def _energy(row: EpisodeRow) -> float | None:
    return None if row.use.kwh is None else significant(round(row.use.kwh, 9))


class EpisodesView(TableView[EpisodeRow]):
    """The constructor reads the rows. It blocks, so it belongs on a database worker."""

    name = "episodes"
    arguments = (
        *(*WINDOW_ARGUMENTS, *STRETCH_ARGUMENTS),
        *("state", "attribute", "above", "below", "only_if"),
    )
    columns = (
        Column("entity_id", attrgetter("entity_id"), early=attrgetter("entity_id")),
        Column(
            "start", attrgetter("episode.start"), CellType.TIME, early=attrgetter("episode.start")
        ),
        Column(
            "end",
            lambda row: None if row.is_lasting else row.episode.end,
            CellType.TIME,
            is_kept=True,
            early=attrgetter("episode.end"),
        ),
        Column(
            "seconds",
            lambda row: round(row.episode.seconds),
            CellType.NUMBER,
            early=attrgetter("episode.seconds"),
        ),
        Column("peak", _peak, CellType.READING),
        Column("first", lambda row: _end_value(row, row.values.first), CellType.READING, size=100),
        Column("last", lambda row: _end_value(row, row.values.last), CellType.READING, size=100),
        Column("energy_kwh", _energy, CellType.NUMBER),
        Column("cost", lambda row: shown_cost(row.use.cost), CellType.NUMBER),
        Column("by", attrgetter("by")),
        Column("detail", attrgetter("detail"), size=300),
        Column("estimated", lambda row: row.is_estimated or None, CellType.NUMBER),
    )

    @classmethod
    @override
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        if query.states and query.threshold:
            raise RefusedError(Text("history.episodes_state_or_threshold"))
        asked_at = dt_util.utcnow().timestamp()
        names = await async_known_names(access)
        return await async_select(
            access, query, lambda reader: cls(reader, names, portion, asked_at)
        )

    def __init__(
        self, reader: HistoryReader, names: KnownNames, portion: Portion, asked_at: float
    ) -> None:
        super().__init__(reader.query, reader.selection)
        query = self.query
        self._is_recorder_behind = reader.is_recorder_behind
        # The hours choose among whole episodes, and only only_if cuts them.
        self._clock = reader.asking(replace(query, only_if=()))
        self._reader = reader = reader.asking(replace(query, hours=None, days=()))
        targets = with_powers(reader.targets, query, reader.catalog)
        self._plan = plan = plan_episodes(targets, query, reader.rule)
        self._entities: list[Overview] = []
        # The entities whose hourly statistics show no episodes.
        self._unclear: list[str] = []
        self.rows = self._read_subjects(reader, portion)
        if plan.unsuited and not plan.subjects:
            raise RefusedError(_what_to_give(plan.unsuited, query))
        if self.problems and not self._entities:
            # What was selected and not read is no answer, so the reply is an error.
            misses = [item for item in self.selection.items if isinstance(item, Problem)]
            self.selection = replace(self.selection, items=[*misses])
        self._conditions = [it for it in (self._clock.only_if, reader.only_if) if it]
        page = self.rows.values
        self._causes = CauseFinder(reader.budget, names)
        _add_causes(page, self._causes)
        for row in page:
            row.is_lasting = _is_lasting(row, end=query.window.end, asked_at=asked_at)

    def _read_subjects(self, reader: HistoryReader, portion: Portion) -> Rows[EpisodeRow]:
        """Read one entity after another, keeping only a portion's rows."""
        plan, shortlist = self._plan, Shortlist[EpisodeRow](portion)
        is_many = len(plan.subjects) > _ALWAYS_READ
        subjects = [item for item in plan.subjects if not (is_many and _stood_still(item, reader))]
        reader.expect(item.target for item in subjects)
        for subject in subjects:
            entity = EpisodeReader(reader, subject, portion, self._clock.mask)
            match entity.read():
                case Overview() as overview:
                    self._entities.append(overview)
                case Problem() as problem:
                    self.problems.append(problem)
                case None:
                    plan.subjects.remove(subject)
                    plan.unsuited.append(subject.target)
            shortlist.absorb(entity.shortlist)
            if entity.is_unclear:
                self._unclear.append(subject.target.id)
        return shortlist.rows()

    @override
    def most_rows(self, page: list[EpisodeRow]) -> int:
        first_rows: dict[str, int] = {}
        for index, row in enumerate(page):
            first_rows.setdefault(row.entity_id, index)
        entries = [
            [(entity_id, text) for text in _description(page[index].overview).values()]
            for entity_id, index in first_rows.items()
        ]
        return [*first_rows.values(), len(page)][count_fitting(entries, _ENTITIES_ROOM)]

    @override
    def head(self, page: list[EpisodeRow]) -> Reply:
        head = super().head(page)
        shown, _ = self._in_overall(page)
        for overview in (*(row.overview for row in page), *shown):
            for key, text in _description(overview).items():
                head.setdefault(key, {})[overview.subject.target.id] = text
        if only_if := self._reader.only_if:
            head["only_if_seconds"] = round(only_if.seconds)
        if prices := next(
            (it.uses.prices for it in self._entities if it.uses and it.uses.prices), None
        ):
            head["currency"] = prices.currency
        if shown:
            window = self.query.window
            head["overall"] = {item.subject.target.id: _overall(item, window) for item in shown}
        return head

    def _in_overall(self, page: list[EpisodeRow]) -> tuple[list[Overview], int]:
        """Return the entities that `overall` has room for, and how many more there are."""
        first = page[0].overview if page else None
        is_few = len(self._entities) <= _ALWAYS_READ
        wanted = sorted(
            (it for it in self._entities if it.count or it.seconds or is_few),
            key=lambda it: (it is not first, -it.seconds),
        )
        entries = [
            (_overall(item, self.query.window), [item.subject.target.id] * 3, _description(item))
            for item in wanted[:_ALWAYS_READ]
        ]
        fitting = count_fitting(entries, _OVERALL_ROOM)
        return wanted[:fitting], len(wanted) - fitting

    @override
    def unit_of(self, row: EpisodeRow) -> Unit:
        return Unit(row.overview.unit)

    @override
    def notes(self, page: list[EpisodeRow]) -> Iterator[str]:
        query, entities = self.query, self._entities
        if self._is_recorder_behind:
            yield RECORDER_BEHIND
        yield from _plan_notes(self._plan, query)
        yield from _row_notes(page, query.window, self._reader.mask)
        yield from _hours_notes(entities, query.window)
        yield from _estimate_notes(entities, self._unclear, query.window)
        yield from _missing_notes(entities, query.window, self._clock.mask)
        yield from _rule_notes(entities)
        # What an entity had in place of episodes: of those named, or of any if there are none.
        empty = [
            overview
            for overview in entities
            if not (overview.count or overview.dropped or query.has_hours)
            if overview.subject.target.is_named or not self.rows.count
        ]
        if empty:
            yield f"No episodes: {_some(map(_what_it_had, empty))}."
        as_given = (it for it in entities if it.count and it.subject.threshold == query.threshold)
        units = {overview.unit or "no unit" for overview in as_given}
        if query.threshold and len(units) > 1:
            yield f"{query.threshold} was applied to unlike things: {_some(sorted(units))}."
        if more := self._in_overall(page)[1]:
            yield f"overall leaves out the {more:,} entities with the fewest seconds."
        for conditions in self._conditions:
            yield from conditions.caveats
        yield from self._causes.notes
        yield from _cost_notes([it.uses for it in entities if it.uses and it.uses.prices])


def _stood_still(subject: Subject, reader: HistoryReader) -> bool:
    """Tell whether an entity has had one state, and not a wanted one, since before the window."""
    live, start = subject.target.state, reader.query.window.start
    if not live or subject.attribute or live.state in GAP_STATES:
        return False
    return live.last_changed_timestamp < start and not subject.is_wanted(live.state)


def _is_lasting(row: EpisodeRow, *, end: float, asked_at: float) -> bool:
    if row.episode.end < end - MARGIN:
        return False
    live = row.overview.subject.target.state
    is_unchanged = live is not None and live.last_updated_timestamp < end
    return asked_at - end < (_PAGING_SECONDS if is_unchanged else _PRESENT_SECONDS)


def _add_causes(page: list[EpisodeRow], finder: CauseFinder) -> None:
    entered = [row for row in page if row.episode.is_entered and not row.is_estimated]
    changes = [(row.entity_id, row.episode.start) for row in entered]
    particulars = finder.particulars(changes)
    for row, change, cause in zip(entered, changes, finder.of_changes(changes), strict=True):
        row.by = cause.text if cause else None
        row.detail = particulars.get(change) or None


def _overall(overview: Overview, window: Window) -> Reply:
    """Return an entity's entry in `overall`."""
    entry: Reply = {"count": overview.count, "seconds": round(overview.seconds), **overview.figures}
    if _is_estimated(overview):
        entry["estimated"] = True
    if overview.has_cut_start:
        entry["first_began_earlier"] = True
    if overview.known_from > window.start:
        entry["covered_from"] = window.iso(overview.known_from)
    return entry


def _is_estimated(overview: Overview) -> bool:
    """Tell whether statistics gave some of its episodes, or showed that there were none."""
    return bool(overview.estimated_count or (overview.estimated_until and not overview.count))


def _description(overview: Overview) -> Reply:
    """Return an entity's entry in each of the maps beside the table."""
    subject = overview.subject
    entries = {"names": shortened(overview.name, 100)}
    if overview.unit and not subject.is_meter:
        entries["units"] = shortened(overview.unit, 40)
    if subject.energy_from and subject.energy_from is not subject.target:
        entries["energy_from"] = subject.energy_from.id
    return entries


def _what_to_give(targets: list[Target], query: Query) -> str:
    which = _some_targets(targets, with_states=True)
    if query.threshold:
        return f"above and below need numbers, which these lack: {which}. Give state or attribute."
    if query.states:
        return f"The state or attribute does not suit these numbers: {which}. Give above or below."
    if all(counted_for(target.id, {}) for target in targets) and not query.attribute:
        return f"Presses and runs do not last, so have no episodes: {which}. Use view=timeline."
    return (
        "Say what an episode is: give state (such as state=home, or attribute=hvac_action with "
        f"state=heating), or above or below for a number. Selected: {which}."
    )


def _some_targets(targets: Sequence[Target], *, with_states: bool = False) -> str:
    """Name the first few entities."""

    def describe(target: Target) -> str:
        if not (live := target.state):
            return target.id
        text = shortened(live.name, 60)
        if with_states and not target.is_secret:
            text += f", now {shortened(live.state, 40)} {shortened(unit_of(target) or '', 20)}"
        return f"{target.id} ({text.strip()})"

    return _some(map(describe, targets))


def _plan_notes(plan: Plan, query: Query) -> Iterator[str]:
    is_assumed = not (query.states or query.threshold)
    if is_assumed and (meanings := dict.fromkeys(filter(None, map(_meaning, plan.subjects)))):
        shown = listed(meanings, limit=_MOST_MEANINGS, style="list_of_clauses")
        yield f"An episode was taken to be: {shown}."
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
        pause = subject.rule.merge_gap_seconds
        return f"power above {RUNNING_WATTS} W, with merge_gap_seconds={pause}"
    if subject.states == (STATE_ON,):
        return "being connected" if class_of(subject.target.state) == "connectivity" else None
    return f"{subject.target.id.partition('.')[0]} {' or '.join(subject.states)}"


def _row_notes(page: list[EpisodeRow], window: Window, only_if: Mask | None) -> Iterator[str]:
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


def _hours_notes(entities: list[Overview], window: Window) -> Iterator[str]:
    """Say where episodes cross the edges of `between` and `days`."""
    if any(item.outlasts_hours for item in entities):
        yield (
            "Episodes that began in the hours are whole, also where they outlast them. Only "
            "overall's seconds stops at their edges."
        )
    if reaching := [(item, item.reaching) for item in entities if item.reaching]:
        count = sum(item.reaching_count for item, _ in reaching)
        item, latest = max(reaching, key=lambda pair: pair[1].start)
        entity = f"{item.subject.target.id} " if len(entities) > 1 else ""
        yield (
            f"{count:,} more began before the hours and reached into them, the latest {entity}from "
            f"{window.iso(latest.start)} to {window.iso(latest.end)}. They add only to overall's "
            "seconds."
        )


def _estimate_notes(entities: list[Overview], unclear: list[str], window: Window) -> Iterator[str]:
    if estimated := [item for item in entities if item.estimated_count]:
        until = max(item.estimated_until or 0 for item in estimated)
        when = f"Before {window.iso(until)}, episodes" if until < window.end else "Episodes"
        yield (
            f"{when} are estimated from hourly figures: times and lengths are rough, and those "
            "under two hours apart may count as one."
        )
    if unclear:
        yield f"Hourly figures cannot tell the episodes of {_some(unclear)}; use view=summary."


def _missing_notes(entities: list[Overview], window: Window, hours: Mask | None) -> Iterator[str]:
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
    if absent := [item for item in entities if item.unavailable_seconds >= _TELLING_GAP_SECONDS]:
        seconds = round(max(item.unavailable_seconds for item in absent))
        yield f"{_ids(absent)} had no value for up to {seconds:,} s; episodes then are unknown."
    if excluded := [item for item in entities if item.is_excluded]:
        yield f"The recorder now excludes {_ids(excluded)}; later episodes are missing."


def _rule_notes(entities: list[Overview]) -> Iterator[str]:
    if any(overview.has_dropped_at_edge for overview in entities):
        yield "min_seconds dropped one that still lasts or is cut by the window, and may be longer."
    elif not any(it.count for it in entities) and (dropped := sum(it.dropped for it in entities)):
        yield f"min_seconds dropped all {dropped:,}."
    if broken := list(filter(_looks_broken_up, entities)):
        pauses = sum(overview.short_pauses for overview in broken)
        longest = max(overview.longest_short_pause for overview in broken)
        gap = 60 * max(1, math.ceil((longest - MARGIN) / 60))
        yield f"{pauses:,} episode(s) begin soon after another; merge_gap_seconds={gap} joins them."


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


def _cost_notes(priced: list[UseReader]) -> Iterator[str]:
    """Say what the cost of episodes stands for, in a home with prices."""
    if priced:
        is_mixed = any(uses.prices and uses.prices.is_mixed for uses in priced)
        yield f"cost is an estimate: {estimate_meaning(is_mixed=is_mixed)}"
    if any(uses.has_borrowed_price for uses in priced):
        yield BORROWED_PRICES
    if any(uses.has_unknown_mix for uses in priced):
        yield UNKNOWN_MIX
    if any(uses.has_unknown_price for uses in priced):
        yield "An episode has no cost if no grid price is known for some hour of it."
