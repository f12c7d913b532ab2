"""`message`: the asker's own text. Its placeholders are looked up, and never evaluated."""

from collections.abc import Iterator
from dataclasses import dataclass
import re
from typing import NamedTuple

import voluptuous as vol

from homeassistant.core import valid_entity_id

from ..common.errors import quote
from ..common.text import Text

ATTRIBUTE = "attribute"
DATA = "data"
_WORDS = ("name", "area", "state", "from", "by", "time", "duration")
PLACEHOLDERS = ", ".join(
    f"{{{name}}}" for name in (*_WORDS, "attribute.NAME", "data.PATH", "sensor.some_id")
)
# Double braces are what people know from templates.
_BRACES = re.compile(r"\{\{?([^{}]*)\}\}?")
_PATH = re.compile(r"[\w -]+(?:\.[\w -]+)*")


class Placeholder(NamedTuple):
    """What stands in one pair of braces."""

    # A word such as `state`, `attribute` or `data`, or an entity's id.
    source: str
    # An attribute's name, or keys of the event's data.
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Placeholder:
        """Read what is between the braces. Raises vol.Invalid."""
        first, _, rest = text.strip().partition(".")
        first = first.lower()
        if first in _WORDS and not rest:
            return cls(first)
        if _PATH.fullmatch(rest):
            if first in (ATTRIBUTE, "attributes", DATA):
                return cls(first.removesuffix("s"), rest)
            object_id, _, attribute = rest.partition(".")
            if valid_entity_id(entity_id := f"{first}.{object_id.lower()}"):
                attribute = attribute.removeprefix("attributes.")
                return cls(entity_id, "" if attribute == "state" else attribute)
        raise vol.Invalid(
            Text("field.not_placeholder", value=quote(f"{{{text}}}"), known=PLACEHOLDERS)
        )

    @property
    def entity_id(self) -> str | None:
        """Return the entity that it names."""
        return self.source if "." in self.source else None

    def __str__(self) -> str:
        return f"{{{self.source}.{self.path}}}" if self.path else f"{{{self.source}}}"


@dataclass(frozen=True, slots=True)
class Template:
    """Text and placeholders in turn. It begins and ends with text, which may be empty."""

    parts: tuple[str | Placeholder, ...]

    @classmethod
    def parse(cls, text: str) -> Template:
        """Read a message. Raises vol.Invalid."""
        pieces = enumerate(_BRACES.split(text))
        return cls(tuple(Placeholder.parse(it) if at % 2 else it for at, it in pieces))

    @property
    def placeholders(self) -> Iterator[Placeholder]:
        """Yield the placeholders."""
        return (part for part in self.parts if isinstance(part, Placeholder))

    @property
    def entity_ids(self) -> list[str]:
        """Return the entities that it names."""
        return list(dict.fromkeys(it.source for it in self.placeholders if it.entity_id))

    def paths(self, source: str) -> list[str]:
        """Return all that it asks of one source. It is empty if no placeholder has that."""
        return [it.path for it in self.placeholders if it.source == source]

    def renamed(self, old_id: str, new_id: str) -> Template:
        """Return this with an entity under its new id."""
        moved = {it: it._replace(source=new_id) for it in self.placeholders if it.source == old_id}
        return Template(
            tuple(moved.get(it, it) if isinstance(it, tuple) else it for it in self.parts)
        )

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


def stored_message(text: str) -> str:
    """Validate `message`."""
    return str(Template.parse(text))
