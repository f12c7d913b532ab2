"""The way to the recorder's database and settings.

None of the recorder's names is promised to last. Each module of this package imports them in a
`core_imports` block, and uses them only in functions that are marked `@internals`.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, cast

from sqlalchemy import Row, Select, func, select
from sqlalchemy.exc import DBAPIError

from homeassistant.const import MATCH_ALL
from homeassistant.core import HomeAssistant, State
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ...common.clock import HOUR
from ...common.internals import Feature, core_imports, internals
from ...const import DOMAIN
from .executor import Budget

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder import is_entity_recorded
    from homeassistant.components.recorder.const import ALL_DOMAIN_EXCLUDE_ATTRS
    from homeassistant.components.recorder.db_schema import Events, StatesMeta, StatisticsRuns
    from homeassistant.components.recorder.models import process_timestamp
    from homeassistant.helpers.recorder import DATA_INSTANCE, get_instance, session_scope

IDS_PER_QUERY = 500
_COMPLETE_FROM: HassKey[float] = HassKey(f"{DOMAIN}.complete_from")

# Recorded even for an entity that leaves out all its attributes.
_ALWAYS_RECORDED = ("device_class", "state_class", "unit_of_measurement", "friendly_name")


def fetch(budget: Budget, statement: Select[Any], **values: object) -> list[tuple[Any, ...]]:
    """Return a statement's rows. Blocks, so it belongs on a database worker."""
    return list(zip(*fetch_columns(budget, statement, **values), strict=True))


@internals(Feature.HISTORY)
def fetch_columns(budget: Budget, statement: Select[Any], **values: object) -> list[list[Any]]:
    """Return a statement's columns, with the driver's own values."""
    with session_scope(hass=budget.hass, read_only=True) as session:
        connection = session.connection()
        with connection.execute(statement, values) as result:
            width = len(result.keys())
            try:
                # SQLAlchemy's rows would double the time, and kept rows burden the collector.
                cells = list(chain.from_iterable(cast(Iterable[Any], result.cursor)))
            except connection.dialect.loaded_dbapi.Error as err:
                raise DBAPIError(None, None, err) from err
    budget.spend(len(cells) // width)
    return [cells[index::width] for index in range(width)]


@internals(Feature.HISTORY)
def fetch_named(budget: Budget, statement: Select[Any], **values: object) -> Sequence[Row[Any]]:
    """Like `fetch`, with named columns, and with dates and bytes alike in every database."""
    with session_scope(hass=budget.hass, read_only=True) as session:
        rows = session.connection().execute(statement, values).all()
    budget.spend(len(rows))
    return rows


@internals(Feature.HISTORY)
def read_metadata_ids(budget: Budget, entity_ids: Iterable[str]) -> dict[str, int]:
    """Return the numbers under which the recorder keeps those entities that it knows."""
    with session_scope(hass=budget.hass, read_only=True) as session:
        manager = get_instance(budget.hass).states_meta_manager
        found = manager.get_many(entity_ids, session, from_recorder=False)
    return {entity_id: number for entity_id, number in found.items() if number is not None}


@internals(Feature.HISTORY)
def oldest_state_time(hass: HomeAssistant) -> float | None:
    """Return the time of the oldest row of any entity."""
    return get_instance(hass).states_manager.oldest_ts


@internals(Feature.HISTORY)
def events_kept_from(budget: Budget) -> float | None:
    """Return the time of the oldest event or state. A purge cuts both at the same moment."""
    [(oldest_event,)] = fetch(budget, select(func.min(Events.time_fired_ts)))
    return min(filter(None, (oldest_event, oldest_state_time(budget.hass))), default=None)


@internals(Feature.HISTORY)
def complete_from(budget: Budget) -> float:
    """Return a moment since which nothing is purged. Even a quiet home compiles statistics."""
    if _COMPLETE_FROM not in budget.shared:
        now, start = dt_util.utcnow().timestamp(), StatisticsRuns.start
        [ends] = fetch_named(budget, select(func.min(start), func.max(start)))
        first, last = (process_timestamp(it).timestamp() if it else 0 for it in ends)
        # A purge spares the last compilation, however old that is.
        compiled_from = first if last > now - HOUR else now
        budget.shared[_COMPLETE_FROM] = min(compiled_from, events_kept_from(budget) or now)
    return budget.shared[_COMPLETE_FROM]


@internals(Feature.HISTORY)
def recorded_ids(budget: Budget) -> list[str]:
    """Return every entity that the recorder has rows of."""
    return [entity_id for (entity_id,) in fetch(budget, select(StatesMeta.entity_id))]


@internals(Feature.HISTORY)
def keep_days(hass: HomeAssistant) -> int:
    """Return for how long the recorder keeps states and five-minute statistics."""
    return get_instance(hass).keep_days


@internals(Feature.HISTORY)
def is_recorded(hass: HomeAssistant, entity_id: str) -> bool:
    """Tell whether the recorder's settings take an entity in."""
    return is_entity_recorded(hass, entity_id)


@internals(Feature.HISTORY)
def unrecorded_among(budget: Budget, entity_ids: Iterable[str]) -> list[str]:
    """Return the entities that the recorder is set to leave out."""
    return [item for item in entity_ids if not is_entity_recorded(budget.hass, item)]


@internals(Feature.HISTORY)
def is_any_excluded(hass: HomeAssistant, domain: str) -> bool:
    """Tell whether the recorder is set to leave out some entity of a domain."""
    recorder = hass.data.get(DATA_INSTANCE)
    is_recorded = recorder.entity_filter if recorder else None
    return bool(is_recorded and not all(map(is_recorded, hass.states.async_entity_ids(domain))))


@internals(Feature.HISTORY)
def is_attribute_recorded(state: State, attribute: str) -> bool:
    """Tell whether the recorder keeps an attribute. It keeps no light's brightness."""
    unrecorded = state.state_info["unrecorded_attributes"] if state.state_info else frozenset()
    if MATCH_ALL in unrecorded:
        return attribute in _ALWAYS_RECORDED
    return attribute not in unrecorded and attribute not in ALL_DOMAIN_EXCLUDE_ATTRS


@internals(Feature.HISTORY)
def is_event_type_excluded(hass: HomeAssistant, event_type: str) -> bool:
    """Tell whether the recorder is set to leave out a type of event."""
    recorder = hass.data.get(DATA_INSTANCE)
    return recorder is not None and event_type in recorder.exclude_event_types
