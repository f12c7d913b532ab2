"""Where a subscription's messages go."""

import time

from homeassistant.core import HomeAssistant

from ..home.access import Access
from ..home.phones import PHONE_SERVICE
from ..options import Options
from ..subscriptions.models import Subscription
from ..subscriptions.store import EventSubscriptionStore
from .disclosure import is_deactivated
from .notification import HANDED_OVER, SENT, Notification
from .phone import phone_targets
from .targets import BUILT_IN, ENTITY_SERVICE, Targets


def named_targets(subscription: Subscription, options: Options) -> list[str]:
    """Return the targets that somebody has chosen for a subscription."""
    return list(subscription.notify) or options.notify


def targets_of(hass: HomeAssistant, subscription: Subscription, options: Options) -> list[str]:
    """Return where a subscription's messages go now. By default, to whoever asked for it."""
    if named := named_targets(subscription, options):
        return named
    user_id = subscription.created_by
    phones = phone_targets(hass, user_id) if user_id and not is_deactivated(hass, user_id) else []
    return phones or [BUILT_IN]


def usable_targets(access: Access, options: Options) -> list[str]:
    """Return the notify services, and the notify entities that a caller may use."""
    entities = (
        entity_id
        for entity_id in access.hass.states.async_entity_ids("notify")
        if entity_id in options.notify or access.may_read(entity_id)
    )
    return sorted({*notify_services(access.hass), *entities})


def notify_services(hass: HomeAssistant) -> list[str]:
    """Return the notify services that take a message."""
    names = hass.services.async_services_for_domain("notify")
    return sorted({BUILT_IN, *(f"notify.{name}" for name in names if name != ENTITY_SERVICE)})


class Routing:
    """Answers for how things are now, which a retry may find changed."""

    def __init__(
        self, hass: HomeAssistant, options: Options, store: EventSubscriptionStore, targets: Targets
    ) -> None:
        self._hass = hass
        self._options = options
        self._store = store
        self._targets = targets

    def targets_of(self, subscription: Subscription) -> list[str]:
        """Return a subscription's targets."""
        return targets_of(self._hass, subscription, self._options)

    def members_of(self, subscription: Subscription) -> list[str]:
        """Return a subscription's targets, with each group's members in its place."""
        return [
            it for target in self.targets_of(subscription) for it in self._targets.expand(target)
        ]

    def phones_of(self, subscription: Subscription) -> set[str]:
        """Return a key for each phone that a subscription pushes to."""
        phones = set()
        for member in self.members_of(subscription):
            # A phone's service is known by its name before the companion app has loaded.
            if (phone := self._targets.phone_of(member)) or member.startswith(PHONE_SERVICE):
                phones.add(phone or member)
        return phones

    def has_named_targets(self, subscription: Subscription) -> bool:
        """Tell whether somebody has chosen a subscription's targets."""
        return bool(named_targets(subscription, self._options))

    def targets_now(self, notification: Notification) -> list[str]:
        """Return where a message would go now. One that has finished by itself still sends."""
        stored = self._store.subscriptions.get(notification.subscription.id)
        if stored is None or not (stored.enabled or stored.once or stored.has_expired(time.time())):
            return []
        return self.targets_of(stored)

    def has_arrived(self, notification: Notification) -> bool:
        """Tell whether each target has a message. Of a user's own phones, one is enough."""
        outcomes = notification.outcomes
        targets = [item for item in self.targets_now(notification) if item in outcomes]
        arrived = [outcomes[item] in (SENT, HANDED_OVER) for item in targets or outcomes]
        return all(arrived) if self.has_named_targets(notification.subscription) else any(arrived)
