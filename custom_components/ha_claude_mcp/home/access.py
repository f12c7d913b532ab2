"""What a caller may see and do."""

from dataclasses import dataclass
from typing import override

from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_READ
from homeassistant.components.homeassistant.exposed_entities import async_should_expose
from homeassistant.core import HomeAssistant, valid_entity_id
from homeassistant.helpers import entity_registry as er

from ..common.errors import RefusedError
from ..common.text import Text
from .energy_items import METER_SOURCES, METERS

ASSIST = "conversation"


def is_exposed(hass: HomeAssistant, entity_id: str) -> bool:
    """Tell whether an entity is exposed to Assist, or all that are behind an `energy:` meter."""
    if sources := _sources_of(hass, entity_id):
        return all(is_exposed(hass, source) for source in sources)
    # Core stores a setting for any id that it is asked about, so ask only about real ones.
    return hass.states.get(entity_id) is not None and async_should_expose(hass, ASSIST, entity_id)


def is_hidden(hass: HomeAssistant, entity_id: str) -> bool:
    """Tell whether an entity is known not to be exposed. One that has yet to load may be."""
    if sources := _sources_of(hass, entity_id):
        return any(is_hidden(hass, source) for source in sources)
    is_real = hass.states.get(entity_id) or er.async_get(hass).async_is_registered(entity_id)
    return bool(is_real) and not async_should_expose(hass, ASSIST, entity_id)


def _sources_of(hass: HomeAssistant, item_id: str) -> list[str] | None:
    return hass.data.get(METER_SOURCES, {}).get(item_id) if item_id in METERS else None


@dataclass(frozen=True, slots=True)
class Access:
    """One caller's rights. A caller with no user, such as a voice, sees what Assist sees."""

    hass: HomeAssistant
    user: User | None
    exposed_only: bool

    @property
    def reads_everything(self) -> bool:
        """Tell whether nothing is hidden from the caller."""
        return (
            not self.exposed_only
            and self.user is not None
            and self.user.is_active
            and self.user.permissions.access_all_entities(POLICY_READ)
        )

    def may_read(self, item_id: str) -> bool:
        """Tell whether the caller may read an entity or a statistic."""
        if not valid_entity_id(item_id):
            if sources := _sources_of(self.hass, item_id):
                return all(map(self.may_read, sources))
            return self.reads_everything
        if self.user and not (
            self.user.is_active and self.user.permissions.check_entity(item_id, POLICY_READ)
        ):
            return False
        return bool(self.user and not self.exposed_only) or is_exposed(self.hass, item_id)

    @property
    def is_admin(self) -> bool:
        """Tell whether the caller is an administrator right now."""
        return self.user is not None and self.user.is_active and self.user.is_admin

    def require_admin(self) -> None:
        """Refuse anyone but an administrator."""
        if not self.is_admin:
            raise RefusedError(Text("access.admins_only"))


@dataclass(frozen=True, slots=True)
class AdminAccess(Access):
    """An administrator's rights under `exposed_only`, for work that only they can set up."""

    @property
    @override
    def reads_everything(self) -> bool:
        return not self.exposed_only

    @override
    def may_read(self, item_id: str) -> bool:
        return self.reads_everything or Access.may_read(self, item_id)

    @property
    @override
    def is_admin(self) -> bool:
        return True
