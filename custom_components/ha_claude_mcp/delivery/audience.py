"""The users of this Home Assistant, and what all of them may read."""

from collections.abc import Collection

from homeassistant.auth.models import User
from homeassistant.core import HomeAssistant
from homeassistant.helpers.singleton import singleton

from ..const import DOMAIN
from ..home.access import Access, AdminAccess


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
