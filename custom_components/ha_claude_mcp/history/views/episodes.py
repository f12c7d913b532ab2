"""Each stretch in a state or beyond a threshold, newest first."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ...common.errors import RefusedError
from ...common.text import Text
from ...home.conditions import GAP_STATES
from ..aggregate.episodes import MARGIN
from ..causes import CauseFinder, Prepared
from ..models import Selection, Target
from ..only_if_result import OnlyIfResult
from ..problems import Problem
from ..reader import HistoryReader
from ..records import Stretch
from .episode_costs import add_costs
from .episode_plan import Plan, Subject, plan_episodes
from .episode_reader import EpisodeReader, EpisodeRow, Reading, read_energy
from .portion import Portion, Rows, Shortlist

# Of more entities than this, those that cannot have an episode are not read.
_ALWAYS_READ = 20
# A window that ended longer ago than this was not asked to run to now.
_PRESENT_SECONDS = 2
# The later pages of such a window come within this time.
_PAGING_SECONDS = 900


@dataclass(frozen=True, slots=True, kw_only=True)
class Episodes:
    """One portion of the episodes, and what is known of the rest."""

    rows: Rows[EpisodeRow]
    plan: Plan
    readings: list[Reading]
    problems: list[Problem]
    selection: Selection
    only_if: OnlyIfResult | None
    cause_notes: list[str]
    is_recorder_behind: bool
    # Of the rows' costs. None if no prices apply to them.
    currency: str | None


def read_episodes(
    reader: HistoryReader, *, portion: Portion, causes: Prepared, asked_at: float
) -> Episodes:
    """Read one entity after another, keeping only a portion's rows. Blocks."""
    query = reader.query
    if query.states and query.threshold:
        raise RefusedError(Text("history.episodes_state_or_threshold"))
    targets = [item for item in reader.selection.items if isinstance(item, Target)]
    plan = plan_episodes(targets, query, reader.rule)
    shortlist, has_more = Shortlist[EpisodeRow](portion), False
    readings: list[Reading] = []
    problems: list[Problem] = []
    for subject in list(plan.subjects):
        if len(plan.subjects) > _ALWAYS_READ and _stood_still(subject, reader):
            continue
        entity = EpisodeReader(reader, subject, portion)
        match entity.read():
            case Reading() as reading:
                readings.append(reading)
            case Problem() as problem:
                problems.append(problem)
            case None:
                plan.subjects.remove(subject)
                plan.unsuited.append(subject.target)
        found = entity.shortlist.rows()
        has_more |= found.has_more
        for key, row in found.items:
            shortlist.add(key, row)

    rows = shortlist.rows()
    page = [row for _, row in rows.items]
    finder = CauseFinder(reader.budget, causes)
    _add_causes(page, finder)
    _add_energy(page, reader)
    prices = add_costs(page, reader)
    for row in page:
        row.is_lasting = _is_lasting(row, end=query.window.end, asked_at=asked_at)
    count = sum(reading.count for reading in readings)
    return Episodes(
        rows=replace(rows, count=count, has_more=has_more or rows.has_more),
        plan=plan,
        readings=readings,
        problems=problems,
        selection=reader.selection,
        only_if=reader.only_if,
        cause_notes=finder.notes,
        is_recorder_behind=reader.is_recorder_behind,
        currency=prices.currency if prices else None,
    )


def _stood_still(subject: Subject, reader: HistoryReader) -> bool:
    """Tell whether an entity has had one state, and not a wanted one, since before the window."""
    live, query = subject.target.state, reader.query
    if not live or query.attribute or live.state in GAP_STATES:
        return False
    return live.last_changed_timestamp < query.window.start and not subject.is_wanted(live.state)


def _is_lasting(row: EpisodeRow, *, end: float, asked_at: float) -> bool:
    if row.episode.end < end - MARGIN:
        return False
    live = row.reading.subject.target.state
    is_unchanged = live is not None and live.last_updated_timestamp < end
    return asked_at - end < (_PAGING_SECONDS if is_unchanged else _PRESENT_SECONDS)


def _add_causes(page: list[EpisodeRow], finder: CauseFinder) -> None:
    entered = [row for row in page if row.episode.is_entered]
    changes = [(row.reading.subject.target.id, row.episode.start) for row in entered]
    for row, cause in zip(entered, finder.of_changes(changes), strict=True):
        row.by = cause.text if cause else None


def _add_energy(page: list[EpisodeRow], reader: HistoryReader) -> None:
    """Read each entity's power or meter once, for the episodes of this page."""
    by_entity: defaultdict[str, list[EpisodeRow]] = defaultdict(list)
    for row in sorted(page, key=lambda row: (row.episode.start, row.episode.end)):
        if row.energy_kwh is None:
            by_entity[row.reading.subject.target.id].append(row)
    for rows in by_entity.values():
        if source := rows[0].reading.subject.energy_from:
            times = [Stretch(row.episode.start, row.episode.end) for row in rows]
            for row, kwh in zip(rows, read_energy(reader, source, times), strict=True):
                row.energy_kwh = kwh
