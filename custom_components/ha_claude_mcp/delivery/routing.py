"""Where a subscription's messages go."""

from dataclasses import replace
import time

from homeassistant.core import HomeAssistant

from ..alerts.message import FIRST, FIRST_TOLD, Audience, Message, Stage
from ..home.access import Access
from ..options import Options
from ..subscriptions.models import Subscription
from ..subscriptions.recipients import EVERYONE, HOME, Recipient, stands_for_people
from ..subscriptions.store import EventSubscriptionStore
from .groups import expand
from .notification import HANDED_OVER, SENT, Notification, Route
from .people import own_phones, people_behind, people_of
from .targets import BUILT_IN, ENTITY_SERVICE, phone_key


def named_targets(subscription: Subscription, options: Options) -> list[str]:
    """Return the targets that somebody has chosen for a subscription's first message."""
    return [item.target for item in subscription.recipients if not item.after] or options.notify


def recipients_of(
    hass: HomeAssistant, subscription: Subscription, options: Options
) -> list[Recipient]:
    """Return who is told, in their order. By default, the first is whoever asked."""
    first = named_targets(subscription, options) or own_phones(hass, subscription.created_by)
    later = (item for item in subscription.recipients if item.after)
    return [*map(Recipient, first or [BUILT_IN]), *sorted(later, key=lambda item: item.after)]


def targets_of(hass: HomeAssistant, subscription: Subscription, options: Options) -> list[str]:
    """Return the targets of all of a subscription's recipients. People stay people."""
    return list(dict.fromkeys(item.target for item in recipients_of(hass, subscription, options)))


def usable_targets(access: Access, options: Options) -> list[str]:
    """Return the notify services, and the notify entities and people that a caller may use."""
    entities = (
        entity_id
        for entity_id in access.hass.states.async_entity_ids("notify")
        if entity_id in options.notify or access.may_read(entity_id)
    )
    people = (person.entity_id for person in people_of(access.hass) if person.phones)
    asker = access.user.id if access.user else None
    groups = (EVERYONE, HOME) if people_behind(access.hass, EVERYONE, asker) else ()
    readable = filter(access.may_read, people)
    return sorted({*notify_services(access.hass), *entities, *readable, *groups})


def notify_services(hass: HomeAssistant) -> list[str]:
    """Return the notify services that take a message."""
    names = hass.services.async_services_for_domain("notify")
    return sorted({BUILT_IN, *(f"notify.{name}" for name in names if name != ENTITY_SERVICE)})


class Routing:
    """Answers for how things are now, which a retry may find changed."""

    def __init__(
        self, hass: HomeAssistant, options: Options, store: EventSubscriptionStore
    ) -> None:
        self._hass = hass
        self._options = options
        self._store = store

    def notification_of(self, message: Message) -> Notification:
        """Address a message. Whom it finds at home stays its audience, wherever they go."""
        named = self._named(message.subscription, message.audience)
        # By name too, so that who was told first gets the all-clear if an edit gives them `after`.
        audience = message.audience | Audience(tuple(named))
        # An all-clear is for those who were told.
        is_closed = message.stage is Stage.RESOLVED and audience.at_home
        if HOME in named and not is_closed:
            found = people_behind(self._hass, HOME, message.subscription.created_by)
            users = tuple(str(person.user_id) for person in found)
            # With no phone yet, it is for all who turn up.
            audience |= Audience((), users or (EVERYONE,))
        route = self._route(message.subscription, audience)
        return Notification.of(replace(message, audience=audience), route)

    def members_of(self, subscription: Subscription, audience: Audience = FIRST_TOLD) -> list[str]:
        """Return the targets of an audience, with each group's members in its place."""
        route = self._route(subscription, audience)
        return [member for target in route for member in expand(self._hass, target)]

    def phones_of(self, subscription: Subscription, audience: Audience) -> set[str]:
        """Return a key for each phone of an audience."""
        members = self.members_of(subscription, audience)
        return set(filter(None, (phone_key(self._hass, member) for member in members)))

    def has_named_targets(self, message: Message) -> bool:
        """Tell whether somebody has chosen all of a message's targets."""
        is_later = FIRST not in message.audience.targets
        return is_later or bool(named_targets(message.subscription, self._options))

    def route_now(self, notification: Notification) -> Route:
        """Return where a message would go now. One that has finished by itself still sends."""
        stored = self._store.subscriptions.get(notification.subscription.id)
        if stored is None or not (stored.enabled or stored.once or stored.has_expired(time.time())):
            return {}
        return self._route(stored, notification.audience)

    def has_arrived(self, notification: Notification) -> bool:
        """Tell whether each target has a message. Of one person's phones, one is enough."""
        outcomes, route = notification.outcomes, self.route_now(notification)
        targets = [item for item in route if item in outcomes] or outcomes
        owners = {item: route.get(item) or item for item in targets}
        reached = {owners[item] for item in targets if outcomes[item] in (SENT, HANDED_OVER)}
        if self.has_named_targets(notification):
            return reached == set(owners.values())
        return bool(reached)

    def _named(self, subscription: Subscription, audience: Audience) -> list[str]:
        recipients = recipients_of(self._hass, subscription, self._options)
        has_first = FIRST in audience.targets
        return [
            item.target
            for item in recipients
            if item.target in audience.targets or (has_first and not item.after)
        ]

    def _route(self, subscription: Subscription, audience: Audience) -> Route:
        named = self._named(subscription, audience)
        route: Route = dict.fromkeys(item for item in named if not stands_for_people(item))
        if not (people := list(filter(stands_for_people, named))):
            return route
        # A phone may be named too, as its entity or in a group.
        hass = self._hass
        taken = {phone_key(hass, it) for target in route for it in expand(hass, target)}
        for target in people:
            # With no phone it stays a target that fails, and so is retried and falls back.
            found = people_behind(hass, target, subscription.created_by, audience.at_home)
            if not found:
                route[target] = target
            for person in found:
                phones = (it for it in person.phones if (phone_key(hass, it) or it) not in taken)
                route |= dict.fromkeys(phones, person.entity_id)
        return route
