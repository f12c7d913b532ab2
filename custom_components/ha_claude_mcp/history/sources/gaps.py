"""Finds what an entity's figures would hide: time with no data, and a sensor that fell silent."""

from bisect import bisect_right
from collections.abc import Mapping
from functools import partial

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN, UnitOfTemperature

from ...common.clock import HOUR
from ...common.text import listed
from ...common.validators import to_number
from ...home.conditions import GAP_STATES
from ..aggregate.mask import hours_mask, seconds_counted
from ..caveats import Caveat, is_telling, when_in
from ..models import Kind, Query
from ..recorder.present import unconfirmed_since
from ..records import Gaps, Since, Stretch, merged, seconds_within
from ..signal import Signal
from ..window import Window
from .base import Source
from .entity import RecordedEntity

STUCK_SECONDS = 24 * 3600
# These drift all the time. A battery, a price or a closed door may rightly stand still for weeks.
_DRIFTING_CLASSES = (
    "absolute_humidity",
    "atmospheric_pressure",
    "carbon_dioxide",
    "humidity",
    "temperature",
)


def read_gaps(
    entity: RecordedEntity, source: Source, query: Query, *, no_value_seconds: float
) -> Gaps:
    """Return the gaps of the window and how the entity stood at its end, and add their caveats."""
    window, hours = query.window, hours_mask(query) if query.has_hours else None
    signal, downtime, state = source.signal, entity.downtime, _last_state(entity)
    note = partial(source.caveats.add, Caveat.GAP)
    effect = "That time is no_data_seconds, and in no other figure."
    if signal.counts_use:
        effect = (
            "What was used meanwhile counts at the next reading, which may be in a later bucket."
        )

    def matters(gaps: list[Stretch]) -> bool:
        seconds = sum(seconds_counted(hours, *gap) for gap in gaps)
        # Any gap may hide an event, or move use to another bucket.
        has_buckets = signal.kind.is_meter and query.period != "total" and seconds > HOUR
        may_hide = signal.kind is Kind.DISCRETE or query.threshold is not None or has_buckets
        return bool(seconds) and (may_hide or is_telling(seconds, query.counted_seconds))

    if matters(downtime.outages):
        note(f"Home Assistant was off {when_in(downtime.outages, window)}. {effect}")
    if matters(downtime.omissions):
        when = when_in(downtime.omissions, window)
        note(f"Not recorded (excluded or not loaded) {when}. {effect}")
    if matters(downtime.unarchived):
        note(f"{_unarchived(downtime.unarchived, window)}. {effect}")
    if is_telling(seconds := round(no_value_seconds), query.counted_seconds):
        note(f"The attribute had no value for {seconds:,} s, as when a device is off; no outage.")
    if away := _unavailable(entity, signal, state):
        note(f"It has been {away.state} since {_start(away, window)}; no value is current.")
    if state is not None and _should_drift(entity, signal, state) and (stuck := _stuck(entity)):
        source.caveats.add(
            Caveat.STUCK,
            f"The value has not changed since {_start(stuck, window)}; the sensor may be stuck.",
        )
    if entity.is_removed:
        text = "This entity no longer exists; this is what was recorded of it."
        source.caveats.add(Caveat.NO_LONGER_RECORDED, text)
    elif entity.is_excluded:
        text = "The recorder now excludes this entity; later changes are missing."
        source.caveats.add(Caveat.NO_LONGER_RECORDED, text)
    return Gaps(unrecorded=downtime.unrecorded, unavailable=away)


def unarchived_among(gaps: Mapping[str, list[Stretch]], window: Window) -> str:
    """Say of which entities the archive missed changes, and when."""
    together = merged(gap for own in gaps.values() for gap in own)
    return f"{listed(gaps, limit=3)}: {_unarchived(together, window)}."


def _unarchived(gaps: list[Stretch], window: Window) -> str:
    return f"Not archived {when_in(gaps, window)}: the archive was off, or it changed too often"


def _start(since: Since, window: Window) -> str:
    return window.iso(since.time) + (" or earlier" if since.may_be_earlier else "")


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
    if since := entity.reader.since(entity.end):
        return since
    # A state that has not changed for longer than rows are kept has no row left.
    return unconfirmed_since(entity.live) if entity.live else None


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
    return signal.device_class in _DRIFTING_CLASSES or signal.unit in UnitOfTemperature


def _stuck(entity: RecordedEntity) -> Since | None:
    assert entity.states_from is not None
    changes, _ = entity.reader.first_changes(entity.states_from, entity.end)
    lately = changes.states[bisect_right(changes.times, entity.end - STUCK_SECONDS) :]
    values = (state for state in lately if state not in GAP_STATES)
    first = next(values, None)
    if any(value != first for value in values) or not (since := _since(entity)):
        return None
    unseen = seconds_within(entity.unrecorded, since.time, entity.end)
    return since if entity.end - since.time - unseen > STUCK_SECONDS else None
