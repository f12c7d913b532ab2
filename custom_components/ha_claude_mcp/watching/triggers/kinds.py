"""The machine for each kind of trigger."""

from typing import Any

from ...subscriptions.kinds import Kind
from .base import Trigger
from .change import Change
from .event import BusEvent, Failure
from .scheduled import Check, DailyBriefing
from .silence import Silence
from .situation import Crossing, Situation

MACHINES: dict[Kind, type[Trigger[Any]]] = {
    Kind.CHANGE: Change,
    Kind.CROSSING: Crossing,
    Kind.SITUATION: Situation,
    Kind.CHECK: Check,
    Kind.REMINDER: Check,
    Kind.BRIEFING: DailyBriefing,
    Kind.SILENCE: Silence,
    Kind.FAILURE: Failure,
    Kind.EVENT: BusEvent,
}
