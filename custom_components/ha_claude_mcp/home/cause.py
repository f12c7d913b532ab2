"""Who or what is behind a change, in the names that one reader may see."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
import re

from homeassistant.core import State

from ..common.errors import clip, encodable
from ..common.storage import StoredData
from .particulars import changed_by
from .redact import ENTITY_ID, scrub
from .values import Reading

# It took part, but the reader may not know which one it was.
UNNAMED = ""

_NAME_CHARACTERS = 60
_STATE_TRIGGER = re.compile(r"(?:numeric )?state of ([a-z\d_]+\.[a-z\d_]+)")
# Other triggers name topics, events and zones, which no permission covers.
_OPEN_TRIGGER = re.compile(r"time|time pattern|sunrise|sunset|Home Assistant (?:start|stopp)ing")
_ROLES = ("person", "automation", "script", "scene", "trigger")


class Name(str):
    """An entity's name, which knows the entity, so that it can be hidden with it later."""

    __slots__ = ("entity_id",)

    entity_id: str

    @classmethod
    def of(cls, entity_id: str, text: str) -> Name:
        """Return a name that reads as `text`."""
        name = cls(text)
        name.entity_id = entity_id
        return name


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    """Names, each None if no such thing took part. An automation's doing has no person."""

    person: str | None = None
    automation: str | None = None
    script: str | None = None
    scene: str | None = None
    # What set the automation off: an entity's name, or core's words, such as "sunset".
    trigger: str | None = None
    # Whom a lock or an alarm names, in its own words, such as "Keypad Cleaner".
    changed_by: str | None = None

    @property
    def text(self) -> str:
        """Return a few English words, such as `automation "Hall light", set off by Motion`."""
        if (doers := self._doers) and self.changed_by:
            return f'{doers}; the device names "{self.changed_by}"'
        return doers or self.changed_by or ""

    @property
    def _doers(self) -> str:
        kinds = (
            ("automation", "an automation", self.automation),
            ("script", "a script", self.script),
            ("scene", "a scene", self.scene),
        )
        doers = " with ".join(
            f'{kind} "{name}"' if name else unnamed
            for kind, unnamed, name in kinds
            if name is not None
        )
        if self.person is not None:
            person = self.person or "a user"
            return f"{doers}, started by {person}" if doers else person
        if doers and self.trigger:
            return f"{doers}, set off by {self.trigger}"
        return doers or self.trigger or ""

    def __str__(self) -> str:
        return self.text

    @property
    def entity_ids(self) -> dict[str, str]:
        """Return the entities that it names, by their role."""
        names = {role: getattr(self, role) for role in _ROLES}
        return {role: name.entity_id for role, name in names.items() if isinstance(name, Name)}

    @property
    def names_only_entities(self) -> bool:
        """Tell whether permissions on `entity_ids` cover all that it says."""
        texts = (getattr(self, role) for role in _ROLES if role not in self.entity_ids)
        # Whoever may read a lock may read its `changed_by`, but not an entity that this names.
        return not ENTITY_ID.search(self.changed_by or "") and all(
            not text or _OPEN_TRIGGER.fullmatch(text) for text in texts
        )

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        names = {role: getattr(self, role) for role in _ROLES}
        names |= {"changed_by": self.changed_by} if self.changed_by else {}
        return names | ({"entity_ids": self.entity_ids} if self.entity_ids else {})

    @classmethod
    def from_stored(cls, stored: StoredData | None) -> Cause | None:
        """Read the stored form, which is None for a cause that is not known."""
        if stored is None:
            return None
        names = {role: stored[role] for role in _ROLES}
        for role, entity_id in stored.get("entity_ids", {}).items():
            names[role] = Name.of(entity_id, names[role])
        return cls(**names, changed_by=stored.get("changed_by"))


@dataclass(frozen=True, slots=True, kw_only=True)
class CauseNames:
    """Names the parts of a cause for one reader."""

    # Gives None for an entity that is gone, or hidden from the reader.
    visible_state: Callable[[str], State | None]
    sees_everything: bool

    def entity(self, entity_id: str, name_then: str | None = None) -> str:
        """Return an entity's name, or UNNAMED."""
        if state := self.visible_state(entity_id):
            return Name.of(entity_id, short_name(state.name))
        if self.sees_everything:
            return Name.of(entity_id, short_name(name_then or entity_id))
        return UNNAMED

    def may_read(self, entity_id: str) -> bool:
        """Tell whether a text may name an entity."""
        return self.sees_everything or self.visible_state(entity_id) is not None

    def with_changed_by(
        self, cause: Cause | None, entity_id: str, old: Reading | None, new: Reading | None
    ) -> Cause | None:
        """Add whom a lock or an alarm named with a change."""
        # What is exposed now may be hidden later, and a text cannot be hidden with it.
        name = changed_by(entity_id, old, new, lambda _entity_id: self.sees_everything)
        if name is None or (cause and cause.person == name):
            return cause
        return replace(cause or Cause(), changed_by=short_name(name))

    def trigger(self, automation_id: str, source: str | None) -> str | None:
        """Return what set an automation off, given core's description of the trigger."""
        if not source or not self.entity(automation_id):
            return None
        if of_entity := _STATE_TRIGGER.fullmatch(source):
            return self.entity(of_entity[1]) or None
        if self.sees_everything:
            return short_name(ENTITY_ID.sub(lambda hit: self.entity(hit[0]), scrub(source)))
        return source if _OPEN_TRIGGER.fullmatch(source) else None


def short_name(name: object) -> str:
    """Return a name on one short line, with no secret in it."""
    return clip(" ".join(scrub(encodable(str(name))).split()), _NAME_CHARACTERS)


def names_by_user(persons: Iterable[State]) -> dict[str, str]:
    """Return the names of the persons that have an account, by its id."""
    return {
        user_id: Name.of(person.entity_id, short_name(person.name))
        for person in persons
        if isinstance(user_id := person.attributes.get("user_id"), str)
    }


def scene_sets(scene: State | None, entity_id: str | None) -> bool:
    """Tell whether a scene lists an entity. What else a run changes is not the scene's doing."""
    members = scene.attributes.get("entity_id") if scene else None
    return isinstance(members, list | tuple) and entity_id in members
