"""Words a figure that a subscription measures."""

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..common.text import Text
from ..subscriptions.models import Subscription
from .amounts import bounds, rounded_duration
from .names import EntityKind


def figure_words(hass: HomeAssistant, match: Match) -> str:
    """Return a match's figure with its unit."""
    if match.unit == "s":
        return rounded_duration(float(match.new or 0))
    return EntityKind.of(hass, match.key).amount(match.new, match.unit)


def measure_phrase(subscription: Subscription, who: str, states: str) -> str:
    """Return what a subscription waits for. `who` and `states` are its filter and `to_state`."""
    limits = bounds(subscription.threshold) if subscription.threshold else ""
    return Text("describe.is", who=who, new=f"{states} {limits}")
