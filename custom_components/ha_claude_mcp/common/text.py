"""What a person reads: a key with typed values, rendered from the catalogue of a language.

    raise RefusedError(Text("value.not_text", value=quote(value)))

A `Text` is also the English `str` that Claude reads, so it passes through errors and replies as it
is. Where a person reads it, a `Reader` words it again. It stays translatable through `str(err)`,
`+`, `joined`, `listed` and `clip`, and as a value of another text. An f-string, a slice or any
other method of `str` gives plain English.

An entry of `catalogues/<language>.json` may hold:

    {name}  {count:,}  {name:capital}   a value, perhaps formatted
    {@above}  {@mode:while}             an argument of the tool, perhaps with its value
    {#state_changed}                    a type of event

The entries under `language.` are settings:

    script       `han` if words have no spaces between them, and otherwise `latin`
    number       how 1,234.5 is written
    label_case   `lower` if a label such as "Door" loses its capital in a sentence, or `kept`
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
import json
from pathlib import Path
from string import Formatter
from typing import Any, Self, override

from homeassistant.core import HomeAssistant
from homeassistant.helpers.translation import async_get_cached_translations

ENGLISH = "en"
# Home Assistant imports an integration in a worker, so this does not block the event loop.
CATALOGUES: Mapping[str, Mapping[str, str]] = {
    path.stem: json.loads(path.read_bytes())
    for path in (Path(__file__).parents[1] / "catalogues").glob("*.json")
}
_WIDE_MARKS = frozenset("，。、：；！？「」（）\n")


@cache
def catalogue_language(tag: str) -> str:
    """Return the language that a home is addressed in: its own, its base, or else English."""
    while tag and tag not in CATALOGUES:
        tag = tag.rpartition("-")[0]
    return tag or ENGLISH


@dataclass(frozen=True)
class Reader:
    """Whom a text is for. The default is Claude, who reads English and knows the arguments."""

    language: str = ENGLISH
    # The entry `<key>.<variant>` is used in place of `<key>`, where there is one.
    variant: str | None = None

    @classmethod
    def of(cls, hass: HomeAssistant, variant: str | None = None) -> Reader:
        """Return a person who reads the home's language."""
        return Reader(catalogue_language(hass.config.language), variant)

    @property
    def catalogue(self) -> Mapping[str, str]:
        """Return the language's entries, or the English ones if it has none."""
        return CATALOGUES[catalogue_language(self.language)]

    def render(self, value: object) -> str:
        """Return a text, an error or any other value in this reader's words."""
        text = str(value)
        return text.words_for(self) if isinstance(text, Typed) else text

    def say(self, key: str, /, **values: object) -> str:
        """Return a catalogue's entry, filled in."""
        entry = self.catalogue.get(f"{key}.{self.variant}") or self.catalogue[key]
        return self.together(self._pieces(entry, values))

    def together(self, pieces: Iterable[str]) -> str:
        """Put pieces of a sentence together, with the spaces that the language wants."""
        is_chinese = self.catalogue["language.script"] == "han"
        return _spaced_as_chinese(pieces) if is_chinese else "".join(pieces)

    def number(self, digits: str) -> str:
        """Return a number that is written as 1,234.5 with the language's own marks."""
        return digits.translate(str.maketrans(",.", self.catalogue["language.number"][1::4]))

    def in_sentence(self, label: str) -> str:
        """Take the capital off one of core's labels, if the language has none there."""
        is_lower = self.catalogue["language.label_case"] == "lower"
        is_word = label[1:2].islower() and label == label.capitalize()
        return label.lower() if is_lower and is_word else label

    def argument(self, name: str, value: str | None) -> str:
        """Return the name of one of the tool's arguments, perhaps with a value."""
        return name if value is None else f"{name}={value}"

    def event_type(self, name: str) -> str:
        """Return a type of event."""
        return name

    def entity(self, entity_id: str) -> str:
        """Return what stands for an entity."""
        return entity_id

    def time(self, iso: str) -> str:
        """Return a local time that is given in ISO 8601."""
        return iso

    def _pieces(self, entry: str, values: Mapping[str, object]) -> Iterator[str]:
        for literal, name, spec in _parsed(entry):
            yield literal
            if name:
                yield self._placeholder(name, spec, values)

    def _placeholder(self, name: str, spec: str, values: Mapping[str, object]) -> str:
        if name.startswith("@"):
            return self.argument(name[1:], "".join(self._pieces(spec, values)) or None)
        if name.startswith("#"):
            return self.event_type(name[1:])
        if isinstance(value := values[name], int | float) and spec:
            return self.number(format(value, spec))
        words = self.render(value)
        return words[:1].upper() + words[1:] if spec == "capital" else words


class Typed(str):
    """What Claude reads, as a `str` that can word itself again for another reader."""

    def words_for(self, reader: Reader) -> str:
        """Return the words, as a plain `str`."""
        raise NotImplementedError

    def as_stored(self) -> Any:
        """Return JSON data: the English, or a list of an English pattern and its values.

        No key is stored, so what is stored still reads well after its entry has gone.
        """
        return self.words_for(CLAUDE)

    @staticmethod
    def from_stored(stored: Any) -> str:
        """Return the text that was stored. Raises ValueError or TypeError on damage."""
        if isinstance(stored, str):
            return stored
        pattern, *values = map(Typed.from_stored, stored)
        pieces: list[str] = []
        for literal, number, _ in _parsed(pattern):
            if number and int(number) >= len(values):
                raise ValueError("A text lacks a value")
            pieces += filter(None, (literal, values[int(number)] if number else ""))
        if (key := _keys_by_pattern().get(pattern)) is None:
            return Joined(*pieces)
        return Text(key, **dict(zip(_names_in(CLAUDE.catalogue[key]), values, strict=True)))

    @override
    def __str__(self) -> str:
        return self

    @override
    def __add__(self, other: str) -> str:
        return Joined(self, other)

    def __radd__(self, other: str) -> str:
        return Joined(other, self)

    def __deepcopy__(self, _memo: object) -> Self:
        return self


class Text(Typed):
    """An entry of the catalogues, with its values."""

    key: str
    values: Mapping[str, object]

    def __new__(cls, key: str, /, **values: object) -> Self:
        """Return the English for a key."""
        text = super().__new__(cls, CLAUDE.say(key, **values))
        # An error would keep its traceback alive.
        text.key = key
        text.values = {
            name: str(value) if isinstance(value, Exception) else value
            for name, value in values.items()
        }
        return text

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.say(self.key, **self.values)

    @override
    def as_stored(self) -> Any:
        entry = CLAUDE.catalogue[self.key]
        if (pattern := _numbered(entry)) is None:
            return super().as_stored()
        return [pattern, *(_stored(self.values[name]) for name in _names_in(entry))]


class Joined(Typed):
    """Texts, one after another."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        """Return the English of them all."""
        text = super().__new__(cls, "".join(parts))
        text.parts = parts
        return text

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.together(map(reader.render, self.parts))

    @override
    def as_stored(self) -> Any:
        pattern = "".join(f"{{{number}}}" for number in range(len(self.parts)))
        return [pattern, *map(_stored, self.parts)]


class Clipped(Typed):
    """A text that is cut to a length, in any language."""

    whole: str

    def __new__(cls, whole: str, length: int) -> Self:
        """Return the English, which is longer than `length`, cut."""
        text = super().__new__(cls, whole[: length - 1] + "…")
        text.whole = whole
        return text

    @override
    def words_for(self, reader: Reader) -> str:
        words = reader.render(self.whole)
        return words if len(words) <= len(self) else words[: len(self) - 1] + "…"


class Term(Typed):
    """English from Python or Home Assistant, which a group of the catalogue may translate."""

    group: str

    def __new__(cls, group: str, english: str) -> Self:
        """Return the English as it is."""
        text = super().__new__(cls, english)
        text.group = group
        return text

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.catalogue.get(f"{self.group}.{self}", self[:])


class Argument(Typed):
    """The name of a tool's argument, or `name=value`. The form shows its labels."""

    @override
    def words_for(self, reader: Reader) -> str:
        name, _, value = self[:].partition("=")
        return reader.argument(name, value or None)


class EventType(Typed):
    """A type of event. The form shows its label."""

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.event_type(self[:])


class EntityId(Typed):
    """An entity's id. The form shows its name."""

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.entity(self[:])


class IsoTime(Typed):
    """A local time in ISO 8601. The form shows it to the minute."""

    @override
    def words_for(self, reader: Reader) -> str:
        return reader.time(self[:])


CLAUDE = Reader()


def in_language(hass: HomeAssistant, text: str | Exception) -> str:
    """Return a text or an error in the home's language. A plain `str` is unchanged."""
    return Reader.of(hass).render(text)


def joined(separator: str, texts: Iterable[str]) -> str:
    """Return `separator.join(texts)`, with the separator and each text still translatable."""
    return Joined(*[piece for text in texts for piece in (separator, text)][1:])


def listed(
    entries: Iterable[str],
    *,
    limit: int | None = None,
    room: int | None = None,
    total: int | None = None,
    style: str = "list",
) -> str:
    """Name the first entries, and count the rest: "a, b and 3 more".

    At most `limit` are named, and only those that fit in `room` bytes, but at least one. With
    `total`, the entries after those are never made. `style` is a group of the catalogue.
    """
    if total is None:
        entries = list(entries)
        total = len(entries)
    shown: list[str] = []
    used = 0
    for entry in entries:
        used += len(entry.encode(errors="replace")) + len(", ")
        if shown and room is not None and used > room:
            break
        shown.append(entry)
        if len(shown) == limit:
            break
    separator = Text(f"{style}.separator")
    if rest := total - len(shown):
        return Text(f"{style}.and_more", items=joined(separator, shown), count=rest)
    if len(shown) > 1:
        return Text(f"{style}.last", items=joined(separator, shown[:-1]), last=shown[-1])
    return shown[0] if shown else ""


def pack_values(mapping: Mapping[str, object]) -> dict[str, Any]:
    """Return the translatable values as JSON data, to be stored beside their English."""
    return {key: text.as_stored() for key, text in mapping.items() if isinstance(text, Typed)}


def unpack_values(packed: Mapping[str, Any]) -> dict[str, str]:
    """Return the texts that `pack_values` took. Raises ValueError or TypeError on damage."""
    return {key: Typed.from_stored(data) for key, data in packed.items()}


def _stored(value: object) -> Any:
    return value.as_stored() if isinstance(value, Typed) else str(value)


@cache
def _parsed(entry: str) -> list[tuple[str, str | None, str]]:
    """Return each literal part of an entry, with the placeholder and the format that follow."""
    return [(literal, name, spec or "") for literal, name, spec, _ in Formatter().parse(entry)]


def _names_in(entry: str) -> list[str]:
    return [name for _, name, _ in _parsed(entry) if name]


def _numbered(entry: str) -> str | None:
    """Return an entry with {0}, {1} for its values, or None if it holds more than plain values."""
    names = _names_in(entry)
    if any(mark in entry for mark in ("{@", "{#", "{{")) or any(
        spec for *_, spec in _parsed(entry)
    ):
        return None
    return entry.format_map({name: f"{{{names.index(name)}}}" for name in names})


@cache
def _keys_by_pattern() -> dict[str | None, str]:
    # An entry with no words of its own would be taken for a `Joined`.
    return {
        _numbered(entry): key
        for key, entry in CLAUDE.catalogue.items()
        if any(literal for literal, *_ in _parsed(entry))
    }


def _spaced_as_chinese(pieces: Iterable[str]) -> str:
    """Chinese has a space only where it meets Latin letters or digits."""
    text = ""
    for piece in pieces:
        before, after = text.rstrip(" "), piece.lstrip(" ")
        ends = before[-1:] + after[:1]
        if not (before and after):
            text += piece
        elif all(map(_is_han, ends)) or not _WIDE_MARKS.isdisjoint(ends):
            text = before + after
        elif any(map(_is_han, ends)):
            text = f"{before} {after}"
        else:
            text += piece
    return text


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


def core_text(
    hass: HomeAssistant, integration: str, category: str, key: str, language: str | None = None
) -> str | None:
    """Return one of an integration's texts, by default in the language of our own sentences."""
    if integration not in hass.config.top_level_components:
        return None
    language = language or catalogue_language(hass.config.language)
    texts = async_get_cached_translations(hass, language, category, integration)
    return texts.get(f"component.{integration}.{category}.{key}")
