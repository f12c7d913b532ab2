"""`view=episodes`: each stretch in a state or beyond a threshold, newest first."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any, Self, override

from homeassistant.util import dt as dt_util

from ...common.errors import RefusedError
from ...common.replies import Reply, count_fitting
from ...common.text import Text
from ...home.access import Access
from ...home.conditions import GAP_STATES
from ..aggregate.episodes import MARGIN
from ..causes import CauseFinder, KnownNames, async_known_names
from ..caveats import shortened
from ..figures import as_recorded, shown_change, shown_cost
from ..models import Query
from ..problems import Problem
from ..rank.order import Unit
from ..reader import HistoryReader
from ..recorder.executor import RECORDER_BEHIND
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
from .episode_notes import (
    cost_notes,
    count_notes,
    estimate_notes,
    hours_notes,
    missing_notes,
    plan_notes,
    row_notes,
    what_to_give,
)
from .episode_plan import Subject, plan_episodes, with_powers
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
    return None if row.use.kwh is None else shown_change(row.use.kwh)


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
            raise RefusedError(what_to_give(plan.unsuited, query))
        if self.problems and not self._entities:
            # What was selected and not read is no answer, so the reply is an error.
            misses = [item for item in self.selection.items if isinstance(item, Problem)]
            self.selection = replace(self.selection, items=[*misses])
        self._conditions = [it for it in (self._clock.only_if, reader.only_if) if it]
        self._pricings = [it.pricing for it in self._entities if it.pricing and it.pricing.currency]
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
        if self._pricings:
            head["currency"] = self._pricings[0].currency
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
        query, entities, window = self.query, self._entities, self.query.window
        if self._is_recorder_behind:
            yield RECORDER_BEHIND
        yield from plan_notes(self._plan, query)
        yield from row_notes(page, window, self._reader.mask)
        yield from hours_notes(entities, window)
        yield from estimate_notes(entities, self._unclear, window)
        yield from missing_notes(entities, window, self._clock.mask)
        yield from count_notes(entities, query)
        if more := self._in_overall(page)[1]:
            yield f"overall leaves out the {more:,} entities with the fewest seconds."
        for conditions in self._conditions:
            yield from conditions.caveats
        yield from self._causes.notes
        yield from cost_notes(self._pricings)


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
    return entry | overview.totals


def _is_estimated(overview: Overview) -> bool:
    """Tell whether statistics gave some of its episodes, or showed that there were none."""
    has_none = overview.estimated_until and not overview.count
    return bool(overview.estimated_count or overview.has_near_miss or has_none)


def _description(overview: Overview) -> Reply:
    """Return an entity's entry in each of the maps beside the table."""
    subject = overview.subject
    entries = {"names": shortened(overview.name, 100)}
    if overview.unit and not subject.is_meter:
        entries["units"] = shortened(overview.unit, 40)
    if subject.energy_from and subject.energy_from is not subject.target:
        entries["energy_from"] = subject.energy_from.id
    return entries
