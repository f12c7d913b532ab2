"""`view=episodes`: each stretch in a state or beyond a threshold, newest first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
import math
from operator import attrgetter
from typing import Any, Self, override

from homeassistant.util import dt as dt_util

from ...common.errors import RefusedError
from ...common.replies import Reply, count_fitting
from ...common.text import Text, listed
from ...home.access import Access
from ...home.conditions import GAP_STATES
from ...home.power import RUNNING_WATTS
from ..aggregate.episodes import MARGIN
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
from .episode_plan import Plan, Subject, plan_episodes, unit_of
from .episode_reader import EpisodeReader, EpisodeRow, Overview, add_energy

# Of more entities than this, those that cannot have an episode are not read.
_ALWAYS_READ = 20
# A window that ended longer ago than this was not asked to run to now.
_PRESENT_SECONDS = 2
# The later pages of such a window come within this time.
_PAGING_SECONDS = 900
# For the maps that describe the entities of a page's rows.
_ENTITIES_ROOM = 6000
_some = partial(listed, limit=3)
_MOST_MEANINGS = 8
_MANY_PAUSES = 3
# Restarts and brief drop-outs hide too little to be worth a note.
_TELLING_GAP_SECONDS = 300


def _peak(row: EpisodeRow) -> float | None:
    threshold = row.overview.subject.threshold
    return as_recorded(row.values.peak(threshold)) if threshold else None


def _end_value(row: EpisodeRow, value: Any) -> Any:
    """Return an episode's first or last value, where that can be more than one thing."""
    if row.overview.subject.threshold:
        return as_recorded(value)
    return value if row.overview.has_several_states else None


def _energy(row: EpisodeRow) -> float | None:
    return None if row.energy_kwh is None else significant(round(row.energy_kwh, 9))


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
        Column("cost", lambda row: shown_cost(row.cost), CellType.NUMBER),
        Column("by", attrgetter("by")),
        Column("detail", attrgetter("detail"), size=300),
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
        self._is_recorder_behind = reader.is_recorder_behind
        self._plan = plan = plan_episodes(reader.targets, self.query, reader.rule)
        self._entities: list[Overview] = []
        self.rows = self._read_subjects(reader, portion)
        self._only_if = reader.only_if
        if plan.unsuited and not plan.subjects:
            raise RefusedError(_what_to_give(plan.unsuited, self.query))
        page = self.rows.values
        self._causes = CauseFinder(reader.budget, names)
        _add_causes(page, self._causes)
        add_energy(page, reader)
        for row in page:
            row.is_lasting = _is_lasting(row, end=self.query.window.end, asked_at=asked_at)

    def _read_subjects(self, reader: HistoryReader, portion: Portion) -> Rows[EpisodeRow]:
        """Read one entity after another, keeping only a portion's rows."""
        plan, shortlist = self._plan, Shortlist[EpisodeRow](portion)
        is_many = len(plan.subjects) > _ALWAYS_READ
        subjects = [item for item in plan.subjects if not (is_many and _stood_still(item, reader))]
        reader.expect(item.target for item in subjects)
        for subject in subjects:
            entity = EpisodeReader(reader, subject, portion)
            match entity.read():
                case Overview() as overview:
                    self._entities.append(overview)
                case Problem() as problem:
                    self.problems.append(problem)
                case None:
                    plan.subjects.remove(subject)
                    plan.unsuited.append(subject.target)
            shortlist.absorb(entity.shortlist)
        return shortlist.rows()

    @override
    def most_rows(self, page: list[EpisodeRow]) -> int:
        first_rows: dict[str, int] = {}
        for index, row in enumerate(page):
            first_rows.setdefault(row.entity_id, index)
        entries = [
            [(entity_id, text) for text in _description(page[index]).values()]
            for entity_id, index in first_rows.items()
        ]
        return [*first_rows.values(), len(page)][count_fitting(entries, _ENTITIES_ROOM)]

    @override
    def head(self, page: list[EpisodeRow]) -> Reply:
        head = super().head(page)
        for row in page:
            for key, text in _description(row).items():
                head.setdefault(key, {})[row.entity_id] = text
        if self._only_if:
            head["only_if_seconds"] = round(self._only_if.seconds)
        if currency := next((row.currency for row in page if row.currency), None):
            head["currency"] = currency
        return head

    @override
    def unit_of(self, row: EpisodeRow) -> Unit:
        return Unit(row.overview.unit)

    @override
    def notes(self, page: list[EpisodeRow]) -> Iterator[str]:
        query, entities = self.query, self._entities
        if self._is_recorder_behind:
            yield RECORDER_BEHIND
        yield from _plan_notes(self._plan, query)
        yield from _row_notes(page, query.window)
        yield from _missing_notes(entities, query.window)
        yield from _rule_notes(entities, query)
        # What an entity had in place of episodes: of those named, or of any if there are none.
        empty = [
            overview
            for overview in entities
            if overview.states_from is not None and not (overview.count or overview.dropped)
            if overview.subject.target.is_named or not self.rows.count
        ]
        if empty:
            yield f"No episodes: {_some(map(_what_it_had, empty))}."
        as_given = (it for it in entities if it.count and it.subject.threshold == query.threshold)
        units = {overview.unit or "no unit" for overview in as_given}
        if query.threshold and len(units) > 1:
            yield f"{query.threshold} was applied to unlike things: {_some(sorted(units))}."
        if self._only_if:
            yield "An episode begins and ends where only_if does, too."
            yield from self._only_if.caveats
        yield from self._causes.notes
        if any(row.currency for row in page):
            yield from _cost_notes(page)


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
    entered = [row for row in page if row.episode.is_entered]
    changes = [(row.entity_id, row.episode.start) for row in entered]
    particulars = finder.particulars(changes)
    for row, change, cause in zip(entered, changes, finder.of_changes(changes), strict=True):
        row.by = cause.text if cause else None
        row.detail = particulars.get(change) or None


def _description(row: EpisodeRow) -> Reply:
    """Return an entity's entry in each of the maps beside the table."""
    overview, subject = row.overview, row.overview.subject
    entries = {"names": shortened(overview.name, 100)}
    if overview.unit:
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
    if plan.subjects and not (query.states or query.threshold):
        meanings = list(dict.fromkeys(map(_meaning, plan.subjects)))
        shown = "; ".join(meanings[:_MOST_MEANINGS]) + ("; ..." * (len(meanings) > _MOST_MEANINGS))
        yield f"With no state, above or below, an episode was taken to be: {shown}."
    if plan.beside_power:
        yield (
            "Power tells when an appliance ran, so these were left out (ask for one alone to "
            f"get it): {_some_targets(plan.beside_power)}."
        )
    if plan.unsuited:
        why = "they need state, above or below"
        if query.states or query.threshold:
            why = "the question does not suit their values"
        yield f"Left out, as {why}: {_some_targets(plan.unsuited)}."


def _meaning(subject: Subject) -> str:
    if subject.threshold:
        pause = subject.rule.merge_gap_seconds
        return f"power above {RUNNING_WATTS} W, with merge_gap_seconds={pause}"
    return f"{subject.target.id.partition('.')[0]} {' or '.join(subject.states)}"


def _row_notes(page: list[EpisodeRow], window: Window) -> Iterator[str]:
    rows_by_remark: defaultdict[str, list[str]] = defaultdict(list)
    is_one_entity = len({row.entity_id for row in page}) == 1
    for row in page:
        entity = "" if is_one_entity else f"{row.entity_id} "
        for remark in _remarks(row, window):
            rows_by_remark[remark].append(f"{entity}from {window.iso(row.episode.start)}")
    for remark, rows in rows_by_remark.items():
        yield f"{remark}: {_some(rows)}."


def _remarks(row: EpisodeRow, window: Window) -> Iterator[str]:
    episode, rule = row.episode, row.overview.subject.rule
    known_from = row.overview.states_from or window.start
    lead = episode.start - known_from
    if known_from > window.start and (not episode.is_entered or lead < 1 or rule.joins(lead)):
        yield "Cut where its kept states begin, so it may have begun earlier"
    elif not episode.is_entered:
        yield "Cut by the window's start, so it began earlier (an earlier start_time shows when)"
    elif rule.joins(lead):
        yield "Near the window's start, so it may be the rest of an earlier one"
    elif not episode.is_start_seen and lead > 0:
        yield "Began during a drop-out or outage; start is when the entity came back"
    if episode.end >= window.end - MARGIN:
        if not row.is_lasting:
            yield "Cut by the window's end, so it went on"
    elif not episode.is_end_seen:
        yield "Its end was not seen; end is when a drop-out or outage began"
    elif rule.joins(window.end - episode.end):
        yield "Ended within merge_gap_seconds of the window's end, so it may only be pausing"
    if episode.end - episode.start - episode.seconds >= 1:
        yield "Spans a drop-out, an outage or time outside only_if, which seconds leaves out"
    if row.is_at_restart:
        yield "Began as Home Assistant restarted"


def _missing_notes(entities: list[Overview], window: Window) -> Iterator[str]:
    def ids(items: list[Overview]) -> str:
        return _some(item.subject.target.id for item in items)

    if late := [item for item in entities if (item.states_from or math.inf) > window.start]:
        latest = max(item.states_from or math.inf for item in late)
        kept = "only from " + window.iso(latest) if latest < math.inf else "for none of the window"
        which = ids(late) if len(late) == 1 else f"{ids(late)}, at worst,"
        yield (
            f"States of {which} are kept {kept}; earlier episodes are unknown. For numbers, "
            "view=summary reaches further back."
        )
    if gapped := [item for item in entities if item.unrecorded]:
        gaps = (gap for item in gapped for gap in item.unrecorded)
        longest = max(gaps, key=lambda gap: gap.seconds)
        yield (
            f"Home Assistant was off, or did not record {ids(gapped)}, longest from "
            f"{window.iso(longest.start)} to {window.iso(longest.end)}; episodes then are unknown."
        )
    if absent := [item for item in entities if item.unavailable_seconds >= _TELLING_GAP_SECONDS]:
        seconds = round(max(item.unavailable_seconds for item in absent))
        yield (
            f"{ids(absent)} had no value for up to {seconds:,} s; episodes then are unknown. "
            "state=unavailable,unknown lists those times."
        )
    if excluded := [item for item in entities if item.is_excluded]:
        yield f"The recorder now excludes {ids(excluded)}; later episodes are missing."


def _rule_notes(entities: list[Overview], query: Query) -> Iterator[str]:
    if dropped := sum(overview.dropped for overview in entities):
        at_edge = any(overview.has_dropped_at_edge for overview in entities)
        rest = " One still lasts or is cut by the window, so it may be longer." if at_edge else ""
        yield f"min_seconds dropped {dropped:,}.{rest}"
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


def _cost_notes(page: list[EpisodeRow]) -> Iterator[str]:
    """Say what the cost of episodes stands for, in a home with prices."""
    if any(row.cost is not None for row in page):
        is_mixed = any(row.has_mixed_price for row in page)
        yield f"cost is an estimate: {estimate_meaning(is_mixed=is_mixed)}"
    if any(row.has_borrowed_price for row in page):
        yield BORROWED_PRICES
    if any(row.has_unknown_mix for row in page):
        yield UNKNOWN_MIX
    if any(row.cost is None and row.energy_kwh is not None for row in page):
        yield "An episode has no cost if no grid price is known for some hour of it."
