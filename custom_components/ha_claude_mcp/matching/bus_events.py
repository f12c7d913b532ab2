"""Matches the events on the bus that are not state changes."""

from collections.abc import Callable

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..home.membership import Membership
from ..home.traits import OWN
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason
from .cause import LiveCauses
from .event import entities_of, match_event
from .feed import Arrival
from .reporter import log_no_match
from .watcher import Report


class BusEvents:
    """Works out what an event names once, for all the subscriptions on its type."""

    def __init__(
        self,
        hass: HomeAssistant,
        membership: Membership,
        causes: LiveCauses,
        *,
        is_visible: Callable[[str], bool],
        report: Report,
    ) -> None:
        self._hass = hass
        self._membership = membership
        self._causes = causes
        self._is_visible = is_visible
        self._report = report

    def match(self, arrival: Arrival, subscriptions: list[Subscription]) -> None:
        """Report the subscriptions that an event matches."""
        event = arrival.event
        event_type = str(event.event_type)
        if arrival.is_own:
            for subscription in subscriptions:
                log_no_match(subscription, None, Reason.OWN_EVENT)
            return
        if not subscriptions:
            return
        named = entities_of(self._hass, event_type, event.data)
        visible = list(filter(self._is_visible, named))
        traits = {item: self._membership.traits(item) for item in visible}
        own = {item for item in visible if OWN in traits[item]}
        for subscription in subscriptions:
            unnamed = own - subscription.entities.named_ids
            allowed = {item: traits[item] for item in visible if item not in unnamed}
            outcome: Match | Reason
            if named and not allowed:
                outcome = Reason.NOT_IN_FILTER if visible else Reason.NOT_EXPOSED
            else:
                outcome = match_event(subscription, event.data, allowed, event.time_fired_timestamp)
            if isinstance(outcome, Match):
                self._report(subscription, self._causes.explain(outcome, event))
            else:
                log_no_match(subscription, None, outcome)
