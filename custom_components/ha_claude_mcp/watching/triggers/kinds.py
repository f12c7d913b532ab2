"""The machine for each kind of trigger."""

from typing import Any

from ...subscriptions.kinds import Kind
from ...subscriptions.models import Subscription
from .base import Trigger
from .change import Change
from .event import BusEvent, Failure
from .measured import Measured, MeasuredCheck
from .scheduled import Check, DailyBriefing
from .silence import Silence
from .situation import Crossing, Situation

MACHINES: dict[Kind, type[Trigger[Any]]] = {
    Kind.CHANGE: Change,
    Kind.CROSSING: Crossing,
    Kind.SITUATION: Situation,
    Kind.MEASURE: Measured,
    Kind.CHECK: Check,
    Kind.REMINDER: Check,
    Kind.BRIEFING: DailyBriefing,
    Kind.SILENCE: Silence,
    Kind.FAILURE: Failure,
    Kind.EVENT: BusEvent,
}


def machine_of(subscription: Subscription) -> type[Trigger[Any]]:
    """Return the machine of a subscription."""
    is_check_of_figures = subscription.kind is Kind.CHECK and subscription.measure
    return MeasuredCheck if is_check_of_figures else MACHINES[subscription.kind]
