"""Words the `now` view."""

from collections.abc import Iterator
from typing import Any

from ...common.replies import Reply
from ...home.access import Access
from ..models import Query
from ..recorder.executor import RECORDER_BEHIND
from ..recorder.present import unconfirmed_since
from ..views.now import Present, async_present
from ..views.now_filter import Reading
from ..views.portion import Portion, Rows
from .now_details import detail_of
from .now_notes import filter_notes
from .outline_table import format_outline
from .texts import shortened, shown_name
from .view_table import ViewTable

_COLUMNS = (
    *("entity_id", "name", "area", "class", "state", "unit"),
    *("since", "may_be_earlier", "detail"),
)


async def async_now_table(access: Access, query: Query, portion: Portion) -> ViewTable:
    """Return one page of the selected entities as they are now."""
    present = await async_present(access, query, portion)
    window = query.window
    head: Reply = {"time": window.iso(window.end), "time_zone": str(window.zone)}
    notes = list(filter_notes(present.filtered, query))
    if present.outline:
        head["outline"], outline_notes = format_outline(present.outline)
        notes += outline_notes
    items = [(key, _cells(reading, present, query)) for key, reading in present.rows.items]
    return ViewTable(
        columns=_COLUMNS,
        rows=Rows(items=items, count=present.rows.count, has_more=present.rows.has_more),
        selection=present.selection,
        notes=[*notes, *_since_notes(present, query)],
        problems=present.problems,
        kept_columns=("state",),
        head=head,
    )


def _cells(reading: Reading, present: Present, query: Query) -> list[Any]:
    state, area = reading.state, reading.listing.area_name
    cells = [
        state.entity_id,
        shown_name(reading.listing.name),
        area and shown_name(area),
        reading.device_class and shortened(reading.device_class, 40),
        reading.value and shortened(reading.value, 255),
        reading.unit and shortened(reading.unit, 40),
    ]
    if query.attribute:
        return [*cells, None, None, None]
    since = (present.since or {}).get(state.entity_id) or unconfirmed_since(state)
    # Beside an outline, rows only show what ids and names look like.
    detail = None if present.outline else detail_of(state)
    return [*cells, query.window.iso(since.time), since.may_be_earlier or None, detail]


def _since_notes(present: Present, query: Query) -> Iterator[str]:
    states = [reading.state for _, reading in present.rows.items]
    if query.attribute:
        yield "state is the attribute's value. view=summary tells when it changed."
        return
    if not present.outline and any(map(detail_of, states)):
        yield "since is about state, not detail."
    if present.since is None:
        yield "The recorder could not be read, so since may be only the last restart or drop-out."
        return
    if excluded := [state for state in states if state.entity_id not in present.since]:
        names = ", ".join(shortened(str(state.name), 60) for state in excluded[:3])
        more = f" and {len(excluded) - 3} more" if len(excluded) > 3 else ""
        yield f"Not recorded, so since may be only the last restart or drop-out: {names}{more}."
    if any(since.may_be_earlier for since in present.since.values()):
        yield (
            "may_be_earlier: the change itself was not seen (a restart, a drop-out or the start "
            'of the records). Say "at least since".'
        )
    if present.is_recorder_behind:
        yield RECORDER_BEHIND
