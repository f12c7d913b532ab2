"""The machine for each kind of trigger."""

from typing import Any

from ...subscriptions.models import Subscription
from ...subscriptions.triggers import (
    AUTOMATION_FAILED,
    BriefingTrigger,
    ChangeTrigger,
    CheckTrigger,
    CrossingTrigger,
    EventTrigger,
    SilenceTrigger,
    SituationTrigger,
)
from .base import Trigger
from .change import Change
from .event import BusEvent, Failure
from .scheduled import Check, DailyBriefing
from .silence import Silence
from .situation import Crossing, Situation

_MACHINES: dict[type, type[Trigger[Any]]] = {
    BriefingTrigger: DailyBriefing,
    ChangeTrigger: Change,
    CheckTrigger: Check,
    CrossingTrigger: Crossing,
    EventTrigger: BusEvent,
    SilenceTrigger: Silence,
    SituationTrigger: Situation,
}


def machine_for(subscription: Subscription) -> type[Trigger[Any]]:
    """Return the class that decides a subscription's matches."""
    if subscription.event_type == AUTOMATION_FAILED:
        return Failure
    return _MACHINES[type(subscription.trigger)]
