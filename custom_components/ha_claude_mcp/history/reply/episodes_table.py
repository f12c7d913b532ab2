"""Words the episodes view."""

from typing import Any

from ...common.errors import RefusedError
from ...common.replies import Reply, count_fitting
from ...home.access import Access
from ..api import async_episodes
from ..digits import as_recorded, significant
from ..models import Query, Target
from ..signal import counted_for
from ..views.episode_reader import EpisodeRow
from ..views.portion import Portion, Rows
from .costs import episode_cost_notes, shown_cost
from .episode_notes import episode_notes, some_targets
from .texts import shortened
from .view_table import ViewTable, window_head

COLUMNS = (
    *("entity_id", "start", "end", "seconds", "peak", "first", "last"),
    *("energy_kwh", "cost", "by"),
)
# For the maps that describe the entities of a page's rows.
_ENTITIES_ROOM = 6000


async def async_episodes_table(access: Access, query: Query, portion: Portion) -> ViewTable:
    """Return the table, or refuse if the question suits none of the entities."""
    found = await async_episodes(access, query, portion)
    if found.plan.unsuited and not found.plan.subjects:
        raise RefusedError(_what_to_give(found.plan.unsuited, query))
    items = found.rows.items[: _rows_described([row for _, row in found.rows.items])]
    page = [row for _, row in items]
    head = window_head(query.window)
    for row in page:
        for key, text in _description(row).items():
            head.setdefault(key, {})[row.reading.subject.target.id] = text
    if found.only_if:
        head["only_if_seconds"] = round(found.only_if.seconds)
    notes = list(episode_notes(found, page, query))
    if found.currency:
        head["currency"] = found.currency
        notes += episode_cost_notes(page)
    return ViewTable(
        columns=COLUMNS,
        kept_columns=("end",),
        rows=Rows(
            items=[(key, _cells(row, query)) for key, row in items],
            count=found.rows.count,
            has_more=found.rows.has_more or len(items) < len(found.rows.items),
        ),
        selection=found.selection,
        problems=found.problems,
        head=head,
        notes=notes,
    )


def _description(row: EpisodeRow) -> Reply:
    """Return an entity's entry in each of the maps beside the table."""
    reading, subject = row.reading, row.reading.subject
    entries = {"names": shortened(reading.name, 100)}
    if reading.unit:
        entries["units"] = shortened(reading.unit, 40)
    if subject.energy_from and subject.energy_from is not subject.target:
        entries["energy_from"] = subject.energy_from.id
    return entries


def _rows_described(page: list[EpisodeRow]) -> int:
    """Return how many rows a page can have before the maps of their entities grow too large."""
    first_rows: dict[str, int] = {}
    for index, row in enumerate(page):
        first_rows.setdefault(row.reading.subject.target.id, index)
    entries = [
        [(entity_id, text) for text in _description(page[index]).values()]
        for entity_id, index in first_rows.items()
    ]
    return [*first_rows.values(), len(page)][count_fitting(entries, _ENTITIES_ROOM)]


def _cells(row: EpisodeRow, query: Query) -> list[Any]:
    episode, values, subject = row.episode, row.values, row.reading.subject
    figures: list[Any] = [None, None, None]
    if subject.threshold:
        figures = list(
            map(as_recorded, (values.peak(subject.threshold), values.first, values.last))
        )
    elif len(query.states) > 1:
        figures = [None, shortened(values.first, 100), shortened(values.last, 100)]
    return [
        subject.target.id,
        query.window.iso(episode.start),
        None if row.is_lasting else query.window.iso(episode.end),
        round(episode.seconds),
        *figures,
        None if row.energy_kwh is None else significant(round(row.energy_kwh, 9)),
        shown_cost(row.cost),
        row.by,
    ]


def _what_to_give(targets: list[Target], query: Query) -> str:
    which = some_targets(targets, with_states=True)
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
