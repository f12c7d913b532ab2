"""Finds what an entity's figures would hide: time with no data, and a source that fell silent."""

from bisect import bisect_right

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN, UnitOfTemperature

from ...common.validators import to_number
from ...home.conditions import GAP_STATES
from ..models import Kind
from ..records import Gaps, Since
from ..signal import Signal
from .entity import RecordedEntity

STUCK_SECONDS = 24 * 3600
# These drift all the time. A battery, a price or a closed door may rightly stand still for weeks.
_RESTLESS_CLASSES = (
    "absolute_humidity",
    "atmospheric_pressure",
    "carbon_dioxide",
    "humidity",
    "temperature",
)


def read_gaps(entity: RecordedEntity, signal: Signal, *, no_value_seconds: float) -> Gaps:
    """Return the gaps of the whole window, and how the entity stood at its end."""
    state = _last_state(entity)
    is_stuck_odd = state is not None and _should_drift(entity, signal, state)
    return Gaps(
        outages=entity.outages,
        omissions=entity.omissions,
        unrecorded=entity.unrecorded,
        no_value_seconds=no_value_seconds,
        unavailable=_unavailable(entity, signal, state),
        stuck=_stuck(entity) if is_stuck_odd else None,
    )


def _last_state(entity: RecordedEntity) -> str | None:
    """Return the state at the window's end, if it is known."""
    if entity.states_from is None or any(gap.end >= entity.end for gap in entity.unrecorded):
        return None
    if entity.live and entity.is_recorded and entity.live.last_changed_timestamp < entity.end:
        return entity.live.state
    changes, rest_from = entity.reader.first_changes(entity.states_from, entity.end)
    if rest_from >= entity.end and changes.states:
        return changes.states[-1]
    if changes.states:
        return entity.reader.state_before(entity.end)
    return entity.first_row.state if entity.first_row else None


def _since(entity: RecordedEntity) -> Since | None:
    if since := entity.finder.since(entity.end):
        return since
    # A state that has not changed for longer than rows are kept has no row left.
    if live := entity.live:
        return Since(state=live.state, time=live.last_changed_timestamp, may_be_earlier=True)
    return None


def _unavailable(entity: RecordedEntity, signal: Signal, state: str | None) -> Since | None:
    if state == STATE_UNAVAILABLE:
        return _since(entity)
    if state == STATE_UNKNOWN and not signal.attribute:
        # One that never had a value, such as a button that nobody has pressed, lost none.
        since = _since(entity)
        return since if since and not since.may_be_earlier else None
    return None


def _should_drift(entity: RecordedEntity, signal: Signal, state: str) -> bool:
    is_reading = signal.kind is Kind.MEASUREMENT and not signal.attribute
    if not is_reading or not entity.id.startswith("sensor.") or state in GAP_STATES:
        return False
    if signal.device_class == "power":
        return bool(to_number(state))
    return signal.device_class in _RESTLESS_CLASSES or signal.unit in UnitOfTemperature


def _stuck(entity: RecordedEntity) -> Since | None:
    assert entity.states_from is not None
    changes, _ = entity.reader.first_changes(entity.states_from, entity.end)
    lately = set(changes.states[bisect_right(changes.times, entity.end - STUCK_SECONDS) :])
    if len(lately - GAP_STATES) > 1 or not (since := _since(entity)):
        return None
    unseen = sum(max(gap.within(since.time, entity.end).seconds, 0) for gap in entity.unrecorded)
    return since if entity.end - since.time - unseen > STUCK_SECONDS else None
