"""The machine for each kind of trigger."""

from typing import Any

from ...subscriptions.kinds import TriggerKind
from ...subscriptions.models import Subscription
from .base import Trigger
from .change import Change
from .event import BusEvent, Failure
from .measured import Measured, MeasuredCheck
from .scheduled import Check, DailyBriefing
from .silence import Silence
from .situation import Crossing, Situation

MACHINES: dict[TriggerKind, type[Trigger[Any]]] = {
    TriggerKind.CHANGE: Change,
    TriggerKind.CROSSING: Crossing,
    TriggerKind.SITUATION: Situation,
    TriggerKind.MEASURE: Measured,
    TriggerKind.CHECK: Check,
    TriggerKind.REMINDER: Check,
    TriggerKind.BRIEFING: DailyBriefing,
    TriggerKind.SILENCE: Silence,
    TriggerKind.FAILURE: Failure,
    TriggerKind.EVENT: BusEvent,
}


def machine_of(subscription: Subscription) -> type[Trigger[Any]]:
    """Return the machine of a subscription."""
    is_check_of_figures = subscription.kind is TriggerKind.CHECK and subscription.measure
    return MeasuredCheck if is_check_of_figures else MACHINES[subscription.kind]
