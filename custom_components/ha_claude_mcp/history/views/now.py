"""The present state of each entity, and since when. Only `since` needs the recorder."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
import time

from homeassistant.core import HomeAssistant, State

from ...common.errors import RefusedError
from ...common.text import Text
from ...home.access import Access
from ...home.conditions import GAP_STATES, attribute_as_state
from ...home.listing import Listing
from ...home.redact import holds_a_secret
from ..attributes import without_secrets
from ..lookup import Lookup, Snapshot
from ..models import Query, Selection, Target
from ..problems import Problem, Reason
from ..recorder.executor import ANSWER_SECONDS, Budget, OutOfTimeError, async_commit, async_read
from ..recorder.present import read_since
from ..records import Since
from .now_filter import Doubt, Filtered, Reading, apply_filters
from .outline import Outline, async_outline, count_traits
from .portion import Portion, Rows, Shortlist

# Roughly what a page has room for, and what a row takes besides its id, name and state.
_PAGE_CHARACTERS = 17_000
_ROW_CHARACTERS = 75
# The outline is the answer to a large question; these rows only show what ids and names look like.
_ROWS_WITH_OUTLINE = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Present:
    """One page of the view."""

    selection: Selection
    problems: list[Problem]
    filtered: Filtered
    rows: Rows[Reading]
    outline: Outline | None = None
    # By id, for the recorded entities among the rows. None if the recorder could not be read.
    since: dict[str, Since] | None = None
    is_recorder_behind: bool = False


async def async_present(access: Access, query: Query, portion: Portion) -> Present:
    """Return a page of the selected entities that pass the query's filters."""
    hass = access.hass
    # A statistic has no present state, so the recorder need not list them.
    snapshot = replace(await Snapshot.async_take(access, query.items), with_statistics=False)
    lookup = Lookup(Budget(hass, time.monotonic() + ANSWER_SECONDS), snapshot)
    try:
        present, traits = await hass.async_add_executor_job(_select, hass, lookup, query, portion)
    except OutOfTimeError:
        raise RefusedError(Text("history.stopping")) from None
    if traits:
        present = replace(present, outline=async_outline(hass, traits))
    states = [reading.state for _, reading in present.rows.items]
    if query.attribute or not states:
        return replace(present, since={})
    try:
        is_behind = bool(await async_commit(hass))
        since = await async_read(hass, partial(read_since, states=states))
    except RefusedError:
        return present
    return replace(present, since=since, is_recorder_behind=is_behind)


def _select(
    hass: HomeAssistant, lookup: Lookup, query: Query, portion: Portion
) -> tuple[Present, Counter[str] | None]:
    """Return a page without its times, and the traits to outline if one page is not enough."""
    selection = lookup.resolve(query.items, is_any_size=True)
    readings: list[Reading] = []
    lacking: list[Reading] = []
    problems: list[Problem] = []
    for item in selection.items:
        if not isinstance(item, Target):
            continue
        if not item.state or not item.listing:
            problems.append(replace(lookup.unknown(item.id), reason=Reason.NO_STATE))
        elif query.attribute:
            reading = _attribute_reading(item.listing, item.state, query.attribute)
            has_it = reading.value or query.attribute in item.state.attributes
            (readings if has_it else lacking).append(reading)
        elif holds_a_secret(item.state):
            problems.append(Problem(id=item.id, reason=Reason.WITHHELD))
        else:
            readings.append(Reading(item.listing, item.state, item.state.state))
    filtered = apply_filters(readings, query, temperature_unit=hass.config.units.temperature_unit)
    if lacking:
        filtered.doubts[Doubt.NO_ATTRIBUTE] = lacking

    traits = None
    is_first_page = portion.after is None and not portion.is_whole
    if is_first_page and _count_fitting(filtered.kept) < len(filtered.kept):
        traits = count_traits(reading.listing for reading in filtered.kept)
        if not query.states and not query.threshold:
            portion = replace(portion, most=min(portion.most, _ROWS_WITH_OUTLINE))
    rows = _page(filtered.kept, portion)
    return Present(selection=selection, problems=problems, filtered=filtered, rows=rows), traits


def _attribute_reading(listing: Listing, state: State, attribute: str) -> Reading:
    if (value := state.attributes.get(attribute)) is not None:
        return Reading(
            listing, state, attribute_as_state(without_secrets(value)), is_attribute=True
        )
    return Reading(
        listing, state, state.state if state.state in GAP_STATES else None, is_attribute=True
    )


def _page(readings: list[Reading], portion: Portion) -> Rows[Reading]:
    """Order by id, with hidden and diagnostic entities last, and keep about what a page holds."""
    shortlist: Shortlist[Reading] = Shortlist(portion)
    for reading in readings:
        shortlist.add((0 if reading.listing.is_primary else 1, reading.listing.id), reading)
    rows = shortlist.rows()
    if portion.is_whole:
        return rows
    fitting = _count_fitting([reading for _, reading in rows.items])
    has_more = rows.has_more or fitting < len(rows.items)
    return replace(rows, items=rows.items[:fitting], has_more=has_more)


def _count_fitting(readings: list[Reading]) -> int:
    room = _PAGE_CHARACTERS
    for count, reading in enumerate(readings):
        texts = (reading.listing.id, reading.listing.name[:200], reading.value or "")
        room -= _ROW_CHARACTERS + sum(map(len, texts))
        if room < 0:
            return count
    return len(readings)
