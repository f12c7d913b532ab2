"""What a person reads: a key with typed values, rendered from the catalogue of a language.

    raise RefusedError(Text("value.not_text", value=quote(value)))

A `Text` is also the English `str` that Claude reads, so it passes through errors and replies as it
is. Where a person reads it, `Reader.render` words it again.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
import json
from pathlib import Path
from typing import Self, override

ENGLISH = "en"
# Home Assistant imports an integration in a worker, so this does not block the event loop.
CATALOGUES: Mapping[str, Mapping[str, str]] = {
    path.stem: json.loads(path.read_bytes())
    for path in (Path(__file__).parents[1] / "catalogues").glob("*.json")
}


class Typed(ABC):
    """A value whose words depend on who reads it."""

    @abstractmethod
    def words_for(self, reader: Reader) -> str:
        """Return the words."""


@dataclass(frozen=True, slots=True)
class Reader:
    """Whom a text is for. The default is Claude, who reads English and knows the arguments."""

    language: str = ENGLISH
    # For someone who sees the form: each argument's label there.
    labels: Mapping[str, str] = field(default_factory=dict)

    def render(self, value: object) -> str:
        """Return a text or a value in this reader's words."""
        if isinstance(value, Text):
            return self.say(value.key, **value.values)
        return value.words_for(self) if isinstance(value, Typed) else str(value)

    def say(self, key: str, /, **values: object) -> str:
        """Return a catalogue's entry, filled in."""
        pattern = CATALOGUES.get(self.language, CATALOGUES[ENGLISH])[key]
        return pattern.format_map({name: self.render(value) for name, value in values.items()})


class Text(str):
    """An English text that knows its key and its values."""

    __slots__ = ("key", "values")

    key: str
    values: Mapping[str, object]

    def __new__(cls, key: str, /, **values: object) -> Self:
        """Return the English for a key."""
        text = super().__new__(cls, Reader().say(key, **values))
        text.key, text.values = key, values
        return text

    @override
    def __str__(self) -> str:
        return self


@dataclass(frozen=True, slots=True)
class Argument(Typed):
    """The name of a tool's argument, which the form shows as its label."""

    name: str

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.labels.get(self.name, self.name)
