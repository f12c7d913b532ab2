"""What a message gives away, and which of this Home Assistant's users may read that."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
import re
from typing import TypedDict

from homeassistant.auth.models import User
from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import HomeAssistant
from homeassistant.helpers.singleton import singleton

from ..alerts.match import Match
from ..common.text import Reader
from ..const import DOMAIN
from ..home.access import Access, AdminAccess
from ..home.redact import ENTITY_ID
from ..subscriptions.kinds import ENTITY_SILENT, TriggerKind
from ..wording.message import plain_message
from ..wording.names import brief_name
from .notification import Notification

_OF_STATES = (EVENT_STATE_CHANGED, ENTITY_SILENT)
# Activity shows these to every user.
_OF_RUNS = ("automation_triggered", "script_started")
_WORD_START = re.compile(r"\b\w")
# Of a longer list, a message names only some.
_SHORT_LIST = 50


class Version(TypedDict):
    """One wording of a message, and what its reader must be allowed."""

    text: str
    about: list[str]
    is_for_admins: bool


def versions_of(hass: HomeAssistant, notification: Notification, text: str) -> list[Version]:
    """Return a message whole, and then, if that can be said, only what its entities did."""
    matches = [item.match for item in notification.batch.items]
    is_sample = notification.is_test and not (matches[0].entity_id or matches[0].details)
    is_open = is_sample or all(match.event_type in (*_OF_STATES, *_OF_RUNS) for match in matches)
    # A model is told the description and the conditions. No permission covers `message`.
    subscription = notification.subscription
    tells_more = notification.written_by or subscription.threshold or subscription.message
    whole = Version(
        text=text,
        about=named_entities(hass, notification),
        is_for_admins=not is_open or bool(tells_more) or any(map(_has_free_text, matches)),
    )
    # A cost tells of prices, which may be other entities.
    if not is_open or subscription.kind is TriggerKind.REMINDER or subscription.measure == "cost":
        return [whole]
    bare = _bare(hass, notification)
    if notification.is_test:
        bare.text = Reader.of(hass).say("message.test")
    bare.text = (bare.text or "") + plain_message(hass, bare)
    return [whole, Version(text=bare.text, about=named_entities(hass, bare), is_for_admins=False)]


def named_entities(hass: HomeAssistant, notification: Notification) -> list[str]:
    """Return the entities that a message tells of, in any role."""
    found = list(notification.batch.others)
    if notification.written_by:
        # A model is told `only_if`, and may repeat it.
        for operand in notification.subscription.operands:
            found += operand.selector.named_ids
    for match in (match for item in notification.batch.items for match in item.matches):
        listed = [*match.listed, *match.alongside]
        if len(listed) > _SHORT_LIST and not notification.written_by:
            listed = [item for item in listed if brief_name(hass, item) in str(notification.text)]
        found += filter(None, (match.entity_id, *listed, *match.values))
        texts = (text for part in (match.details, *match.values.values()) for text in part.values())
        found += _entities_in(hass, " ".join(texts))
        found += match.cause.entity_ids.values() if match.cause else ()
        found += match.briefing.about if match.briefing else ()
    return list(dict.fromkeys(found))


class HiddenNames:
    """Finds hidden entities in a text that was stored with no list of its entities."""

    def __init__(self, access: Access) -> None:
        states = access.hass.states.async_all()
        hidden = [state for state in states if not access.may_read(state.entity_id)]
        self._ids = {state.entity_id for state in hidden}
        # By their first two characters.
        self._names: dict[str, set[str]] = defaultdict(set)
        for state in hidden:
            self._names[str(state.name)[:2]].add(str(state.name))

    def are_in(self, text: str) -> bool:
        """Tell whether a text has the id or the name of a hidden entity."""
        return not self._ids.isdisjoint(ENTITY_ID.findall(text)) or any(self._found(text))

    def _found(self, text: str) -> Iterator[str]:
        for start in (word.start() for word in _WORD_START.finditer(text)):
            for name in self._names.get(text[start : start + 2], ()):
                following = text[start + len(name) : start + len(name) + 1]
                if text.startswith(name, start) and not following.encode().isalnum():
                    yield name


def _has_free_text(match: Match) -> bool:
    """Tell whether a match has a trigger's topic or event, which no permission covers."""
    has_source = match.event_type in _OF_RUNS and "source" in match.details
    return has_source or bool(match.cause and not match.cause.names_only_entities)


def _entities_in(hass: HomeAssistant, text: str) -> list[str]:
    return list(filter(hass.states.get, ENTITY_ID.findall(text)))


def _bare(hass: HomeAssistant, notification: Notification) -> Notification:
    """Return a message with no cause, no bound and no other entity, to be worded anew."""
    subscription = replace(notification.subscription, message=None)
    if subscription.threshold:
        subscription = replace(subscription, above=None, below=None, reset_at=None, for_seconds=0)
    items = []
    for item in notification.batch.items:
        details = {} if item.match.event_type in _OF_RUNS else item.match.details
        details = {key: text for key, text in details.items() if not _entities_in(hass, text)}
        match = replace(item.match, cause=None, alongside={}, details=details, values={})
        items.append(replace(item, match=match, unlike=()))
    batch = replace(notification.batch, items=items)
    return replace(notification, subscription=subscription, batch=batch, text=None, written_by=None)


@singleton(f"{DOMAIN}.users")
def _users(_hass: HomeAssistant) -> dict[str, User]:
    return {}


async def async_load_users(hass: HomeAssistant) -> None:
    """Read the list of users, which core gives only to a coroutine. Their rights are live."""
    users = await hass.auth.async_get_users()
    _users(hass).clear()
    _users(hass).update((user.id, user) for user in users)


def is_deactivated(hass: HomeAssistant, user_id: str) -> bool:
    """Tell whether a user has been shut out."""
    user = _users(hass).get(user_id)
    return user is not None and not user.is_active


def is_admin(hass: HomeAssistant, user_id: str) -> bool:
    """Tell whether a user is an administrator."""
    return Access(hass, _users(hass).get(user_id), exposed_only=False).is_admin


def all_may_read(
    hass: HomeAssistant, entity_ids: Collection[str], *, is_for_admins: bool, exposed_only: bool
) -> bool:
    """Tell whether everyone who can sign in may read a text about some entities."""
    readers = [
        Access(hass, user, exposed_only=False)
        for user in _users(hass).values()
        if user.is_active and not (user.is_admin or user.system_generated)
    ]
    if readers and is_for_admins:
        return False
    readers.append(AdminAccess(hass, None, exposed_only))
    return all(reader.may_read(item) for reader in readers for item in entity_ids)
