"""The buttons Done and Snooze. Any user's phone can send any press, so each needs a token."""

from collections import Counter
from functools import partial
import logging
import re
import secrets
from typing import Protocol, TypedDict

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback

from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..common.text import Reader
from ..const import DOMAIN
from .groups import Payload
from .notification import Notification
from .payload import message_key

_LOGGER = logging.getLogger(__name__)

EVENT_PRESSED = "mobile_app_notification_action"
SNOOZE_SECONDS = 3600
MAX_TOKENS = 500
_BUTTONS = ("done", "snooze")
# `scrub` hides what follows "token=", so a subscription to presses never shows it.
_ACTION = DOMAIN + ":{button}:token={token}"
_PRESS = re.compile(_ACTION.format(button="(done|snooze)", token="([0-9a-f]{32})"))


class AlertActions(Protocol):
    """All that a button can do."""

    def acknowledge(self, subscription_id: str, tag: str) -> int:
        """End the reminders of one message's alerts."""

    def snooze(self, subscription_id: str, seconds: float, tag: str) -> None:
        """Pause the reminders of one message's alerts."""


class _Grant(TypedDict):
    """What one message's token allows, and whom."""

    message: str
    created_at: float
    subscription_id: str
    tag: str
    user_ids: list[str]


class Buttons:
    """Gives buttons to what is repeated or escalates, and passes on the genuine presses."""

    def __init__(self, hass: HomeAssistant, checkpoint: Checkpoint) -> None:
        self._hass = hass
        self._checkpoint = checkpoint
        # By token, oldest first.
        self._grants: dict[str, _Grant] = {}

    @callback
    def start(self, alerts: AlertActions) -> CALLBACK_TYPE:
        """Take up the stored tokens, and listen for presses. Returns how to stop."""
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(lambda: {"buttons": dict(self._grants)})
        return self._hass.bus.async_listen(EVENT_PRESSED, partial(self._on_press, alerts))

    def offer(self, notification: Notification, user_id: str | None) -> tuple[Payload, ...]:
        """Return a message's buttons, if it has any, and let a phone's user press them."""
        occurrence = notification.occurrence
        subscription = notification.subscription
        if not (occurrence and user_id and (subscription.repeat_seconds or subscription.escalates)):
            return ()
        if not occurrence.stage.is_repeat:
            self._revoke_before(notification, occurrence.tag)
        if not notification.awaits_done:
            return ()
        token = self._token_of(notification, occurrence.tag)
        grant = self._grants[token]
        if user_id not in grant["user_ids"]:
            grant["user_ids"] = [*grant["user_ids"], user_id]
            self._checkpoint.save_soon()
        return tuple(
            {
                "action": _ACTION.format(button=button, token=token),
                "title": Reader.of(self._hass).say(f"phone.{button}_button"),
            }
            for button in _BUTTONS
        )

    def _revoke_before(self, notification: Notification, tag: str) -> None:
        """Keep an old message's buttons from acting on the next occurrence, which has its tag."""
        for token, grant in list(self._grants.items()):
            is_same = (grant["subscription_id"], grant["tag"]) == (
                notification.subscription.id,
                tag,
            )
            if is_same and grant["created_at"] < notification.created_at:
                del self._grants[token]

    def _token_of(self, notification: Notification, tag: str) -> str:
        message = message_key(notification)
        for token, grant in self._grants.items():
            if grant["message"] == message:
                return token
        if len(self._grants) >= MAX_TOKENS:
            del self._grants[self._least_needed()]
        token = secrets.token_hex(16)
        self._grants[token] = _Grant(
            message=message,
            created_at=notification.created_at,
            subscription_id=notification.subscription.id,
            tag=tag,
            user_ids=[],
        )
        return token

    def _least_needed(self) -> str:
        """Return the oldest token of the subscription with most, so none pushes out another's."""
        counts = Counter(grant["subscription_id"] for grant in self._grants.values())
        [(busiest, _)] = counts.most_common(1)
        return next(key for key in self._grants if self._grants[key]["subscription_id"] == busiest)

    @callback
    def _on_press(self, alerts: AlertActions, event: Event) -> None:
        action = event.data.get("action")
        if not isinstance(action, str) or not (press := _PRESS.fullmatch(action)):
            return
        button, token = press.groups()
        grant = self._grants.get(token)
        if grant is None:
            _LOGGER.debug("A press of %s is ignored: its token is not known", button)
        elif event.context.user_id not in grant["user_ids"]:
            _LOGGER.debug("A press of %s is ignored: its user did not get the message", button)
        elif button == "done":
            alerts.acknowledge(grant["subscription_id"], grant["tag"])
        else:
            alerts.snooze(grant["subscription_id"], SNOOZE_SECONDS, grant["tag"])

    def _restore(self, stored: StoredData) -> None:
        for token, grant in stored.get("buttons", {}).items():
            self._grants[token] = _Grant(
                message=grant["message"],
                created_at=float(grant["created_at"]),
                subscription_id=grant["subscription_id"],
                tag=grant["tag"],
                user_ids=list(grant["user_ids"]),
            )
