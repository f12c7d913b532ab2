"""Why an event did not match, and the debug log that tells a user so."""

from enum import StrEnum
import logging

from .models import Subscription


class Reason(StrEnum):
    """Why an event led to no match, or to none yet. The values go in the debug log."""

    UNCHANGED = "the watched value did not change"
    DROP_OUT = "the entity is unavailable, unknown or removed"
    FIRST_VALUE = "this is the entity's first value, which is not a change"
    BACK_UNCHANGED = "the entity is back with the value that it had before"
    NOT_TO_STATE = "the new value is not in to_state"
    NOT_FROM_STATE = "the old value is not in from_state"
    THRESHOLD_NOT_MET = "the new value does not meet above or below"
    THRESHOLD_ALREADY_MET = "the old value already met above or below"
    NOT_IN_FILTER = "the event names no entity in entity_filter"
    OTHER_EVENT_DATA = "the event does not have what event_data asks for"
    HOLD_STARTED = "the for_seconds hold started"
    HOLD_GOES_ON = "the condition is still met, so the for_seconds hold does not restart"
    HOLD_ENDED_EARLY = "the for_seconds hold ended early"
    OUTSIDE_HOURS = "the time is outside the hours in between"
    ONLY_IF_FALSE = "only_if is false"
    ONLY_IF_UNKNOWN = "it waits until the entities in only_if are known"
    WAITS = "it waits until only_if is known, or for trouble, until only_if and the hours hold"
    NOT_MET = "the condition is not met"
    NOT_EXPOSED = "the entity is not exposed"
    OWN_EVENT = "one of this integration's own messages caused the event"
    LOOP = "it repeats the messages that led to it, so it is a loop"
    SAME_FAILURE = "a script that it called has already matched with this error"
    DISABLED = "it is disabled"
    SUSPENDED = "its switch or the service is disabled in Home Assistant"
    EXPIRED = "it has expired"
    ALREADY_FIRED = "it fires once, and has fired"


def log_step(
    logger: logging.Logger,
    subscription: Subscription,
    entity_id: str | None,
    message: str,
    *args: object,
) -> None:
    """Log a debug line about a subscription. Never pass states or event data: logs get shared."""
    if logger.isEnabledFor(logging.DEBUG):
        about = entity_id or subscription.event_type
        line = f"Subscription %r (id %r) on %r: {message}"
        logger.debug(line, subscription.name, subscription.id, about, *args)
