"""Posts Home Assistant's own notifications, and puts the unread ones back after a restart.

Every user can read them. So each shows the fullest of its versions that all may read, and is
posted again when the users or the exposed entities change.
"""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from homeassistant.auth import EVENT_USER_ADDED, EVENT_USER_REMOVED, EVENT_USER_UPDATED
from homeassistant.components import persistent_notification
from homeassistant.components.homeassistant.exposed_entities import async_listen_entity_updates
from homeassistant.components.persistent_notification import UpdateType
from homeassistant.const import EVENT_CALL_SERVICE, EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers.singleton import singleton

from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..common.text import Reader
from ..const import DOMAIN
from ..home.access import ASSIST
from ..wording.markup import clean_title, escape_markdown
from ..wording.message import with_age
from .buttons import AlertActions
from .disclosure import Version, all_may_read, async_load_users, is_admin, versions_of
from .notification import Notification
from .payload import message_key, occurrence_key

# They stay until someone dismisses them, so each subscription reuses a few.
_SHOWN_PER_SUBSCRIPTION = 20
_MAX_STORED = 200
_REVIEW_EVENTS = (
    EVENT_USER_ADDED,
    EVENT_USER_UPDATED,
    EVENT_USER_REMOVED,
    EVENT_HOMEASSISTANT_STARTED,
)


class _Unread(TypedDict):
    title: str
    time: float
    versions: list[Version]
    # The index of the version that is posted. Past the last, none is.
    shown: int
    tag: NotRequired[str]
    # It stands in for a message that has not arrived.
    is_fallback: NotRequired[bool]
    # The subscription's id and the alert's tag, if reminders or an escalation follow.
    alert: NotRequired[list[str]]


@singleton(f"{DOMAIN}.sidebar")
def _posted_since_start(hass: HomeAssistant) -> dict[str, bool]:
    """Return whether each is still shown. This outlives a reload, as the notifications do."""
    posted: dict[str, bool] = {}

    @callback
    def on_update(update: UpdateType, notifications: Mapping[str, object]) -> None:
        for notification_id in notifications:
            if notification_id.startswith(f"{DOMAIN}_"):
                posted[notification_id] = update is not UpdateType.REMOVED

    persistent_notification.async_register_callback(hass, on_update)
    return posted


class Sidebar:
    """Keeps what nobody has dismissed in the checkpoint, because core keeps it only in memory."""

    def __init__(self, hass: HomeAssistant, checkpoint: Checkpoint, *, exposed_only: bool) -> None:
        self._hass = hass
        self._exposed_only = exposed_only
        self._checkpoint = checkpoint
        self._posted = _posted_since_start(hass)
        # By notification id, oldest first.
        self._unread: dict[str, _Unread] = {}

    async def async_start(self) -> list[CALLBACK_TYPE]:
        """Show what a restart took away, and follow dismissals and users. Returns how to stop."""
        hass = self._hass
        await async_load_users(hass)
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(self._as_stored)
        stops = [hass.bus.async_listen(item, self._async_on_event) for item in _REVIEW_EVENTS]
        if self._exposed_only:
            stops.append(async_listen_entity_updates(hass, ASSIST, self._review))
        return [*stops, persistent_notification.async_register_callback(hass, self._on_update)]

    @callback
    def follow_dismissals(self, alerts: AlertActions) -> CALLBACK_TYPE:
        """Take a person's Dismiss for Done. Returns how to stop."""

        @callback
        def on_call(event: Event) -> None:
            # Only the call tells who it is. A script that tidies up has read nothing, and it has
            # the user of whoever started it.
            user_id, is_direct = event.context.user_id, event.context.origin_event is event
            if not (user_id and is_direct and _is_dismissal(event.data)):
                return
            is_all = event.data["service"] == "dismiss_all"
            dismissed = event.data["service_data"].get("notification_id")
            for notification_id, unread in list(self._unread.items()):
                may_answer = _is_for_every_user(unread) or is_admin(self._hass, user_id)
                if "alert" in unread and may_answer and (is_all or notification_id == dismissed):
                    alerts.acknowledge(*unread["alert"])

        # With no filter: a call that nobody listens to, such as a script's start, is no origin.
        return self._hass.bus.async_listen(EVENT_CALL_SERVICE, on_call)

    @callback
    def show(
        self, notification: Notification, text: str, *, is_named: bool, is_fallback: bool = False
    ) -> None:
        """Post a message in place of any with its tag. Whoever names this target gets it whole."""
        tag = _fallback_tag(notification) if is_fallback else occurrence_key(notification)
        unread = _Unread(
            title=notification.subscription.name,
            time=notification.time,
            versions=[_for_all(text)] if is_named else versions_of(self._hass, notification, text),
            shown=0,
        )
        notification_id = self._id_with(tag) or self._free_id(notification.subscription.id)
        if tag:
            unread["tag"] = tag
        if is_fallback:
            unread["is_fallback"] = True
        if (occurrence := notification.occurrence) and notification.awaits_done:
            unread["alert"] = [notification.subscription.id, occurrence.tag]
        self._unread.pop(notification_id, None)
        self._unread[notification_id] = unread
        self._post(notification_id, unread, is_new=True)

    @callback
    def take_back_fallback(self, notification: Notification) -> None:
        """Dismiss what stood in for a message, or for an earlier one of its alert."""
        notification_id = self._id_with(_fallback_tag(notification))
        if notification_id and self._unread[notification_id].get("is_fallback"):
            persistent_notification.async_dismiss(self._hass, notification_id)

    @callback
    def dismiss(self, tag: str) -> None:
        """Dismiss the message with a tag, if it shows."""
        if notification_id := self._id_with(tag):
            persistent_notification.async_dismiss(self._hass, notification_id)

    def _id_with(self, tag: str | None) -> str | None:
        if tag is None:
            return None
        return next((key for key, item in self._unread.items() if item.get("tag") == tag), None)

    def _free_id(self, subscription_id: str) -> str:
        """Return an id that is not in use, or else the subscription's oldest."""
        slots = range(1, _SHOWN_PER_SUBSCRIPTION + 1)
        ids = [f"{DOMAIN}_{subscription_id}_{slot}" for slot in slots]
        if free := [item for item in ids if item not in self._unread]:
            return free[0]
        return next(filter(set(ids).__contains__, self._unread))

    def _readable(self, unread: _Unread) -> int:
        """Return the index of the first version that all may read."""
        for index, version in enumerate(unread["versions"]):
            if all_may_read(
                self._hass,
                version["about"],
                is_for_admins=version["is_for_admins"],
                exposed_only=self._exposed_only,
            ):
                return index
        return len(unread["versions"])

    def _post(self, notification_id: str, unread: _Unread, *, is_new: bool = False) -> None:
        hass, say = self._hass, Reader.of(self._hass).say
        shown = unread["shown"] = self._readable(unread)
        versions = unread["versions"]
        text = versions[shown]["text"] if shown < len(versions) else say("sidebar.withheld")
        if not is_new:  # Core dates it from now.
            text = with_age(hass, text, unread["time"])
        if unread.get("is_fallback"):
            text += "\n\n" + say("sidebar.undelivered")
        if shown:
            text += "\n\n" + say("sidebar.read_it_whole")
        text = escape_markdown(text)
        if "alert" in unread:
            key = "sidebar.dismiss" if _is_for_every_user(unread) else "sidebar.admin_dismisses"
            text += "\n\n" + say(key, url=f"/config/integrations/integration/{DOMAIN}")
        # Its title is never read as markup.
        persistent_notification.async_create(
            hass, text, clean_title(unread["title"]), notification_id
        )

    async def _async_on_event(self, _event: Event) -> None:
        await async_load_users(self._hass)
        self._review()

    @callback
    def _review(self) -> None:
        for notification_id, unread in list(self._unread.items()):
            if self._readable(unread) != unread["shown"]:
                self._post(notification_id, unread)
                self._checkpoint.save_soon()

    @callback
    def _on_update(self, update: UpdateType, notifications: Mapping[str, object]) -> None:
        if update is UpdateType.REMOVED:
            for notification_id in notifications:
                if self._unread.pop(notification_id, None):
                    self._checkpoint.save_soon()

    def _as_stored(self) -> StoredData:
        return {"unread": dict(list(self._unread.items())[-_MAX_STORED:])}

    def _restore(self, stored: StoredData) -> None:
        for notification_id, saved in stored.get("unread", {}).items():
            unread = saved.copy()
            if notification_id not in self._posted:
                self._post(notification_id, unread)
            if self._posted[notification_id]:
                self._unread[notification_id] = unread
            else:
                self._checkpoint.save_soon()
        self._review()


def _is_dismissal(call: Mapping[str, Any]) -> bool:
    is_of_sidebar = call.get("domain") == persistent_notification.DOMAIN and "service_data" in call
    return is_of_sidebar and call.get("service") in ("dismiss", "dismiss_all")


def _is_for_every_user(unread: _Unread) -> bool:
    """Tell whether a message was sent to the sidebar, and can be read there."""
    return not unread.get("is_fallback") and unread["shown"] < len(unread["versions"])


def _for_all(text: str) -> Version:
    return Version(text=text, about=[], is_for_admins=False)


def _fallback_tag(notification: Notification) -> str:
    return occurrence_key(notification) or message_key(notification)
