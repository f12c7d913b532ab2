"""The grammar of a selector's items, such as `!class:door|window & floor:upstairs`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
import re
import unicodedata

from .things import KINDS, KNOWN_CLASSES, KNOWN_DOMAINS, Kind

_AND = re.compile(r"\s*&\s*")


class Facet(StrEnum):
    """What an item can select by, other than ids and names."""

    AREA = "area"
    FLOOR = "floor"
    LABEL = "label"
    DEVICE = "device"
    CLASS = "class"
    DOMAIN = "domain"
    KIND = "kind"


GROUP_FACETS = (Facet.AREA, Facet.FLOOR, Facet.LABEL, Facet.DEVICE)
KNOWN_VALUES = {
    Facet.CLASS: KNOWN_CLASSES,
    Facet.DOMAIN: KNOWN_DOMAINS,
    Facet.KIND: KINDS,
}
# The kind of a battery's flag or word for which another entity stands. Nobody can type it.
BATTERY_FLAG = "battery flag"


def split_facet(text: str) -> tuple[Facet | None, str]:
    """Return the facet that a text begins with, if any, and the rest."""
    # A full-width colon is what a Chinese keyboard types.
    prefix, colon, rest = text.replace("\N{FULLWIDTH COLON}", ":").partition(":")
    word = unicodedata.normalize("NFKC", prefix).strip().lower()
    return (Facet(word), rest.strip()) if colon and word in Facet else (None, text)


@dataclass(frozen=True, slots=True)
class Term:
    """Some values, of which an entity must have one. With no facet: ids, patterns or words."""

    facet: Facet | None
    values: tuple[str, ...]
    # An entity must have none of them.
    is_negated: bool = False

    @classmethod
    def parse(cls, text: str) -> Term:
        """Read `class:door|window`, `class:door|class:window`, `light.*` or `hall lamp`."""
        facet, rest = split_facet(text.removeprefix("!"))
        values = [value.strip() for value in rest.split("|")]
        if facet:
            repeated = re.compile(rf"^{facet}\s*:\s*", re.IGNORECASE)
            values = [repeated.sub("", value) for value in values]
        return cls(facet, tuple(values), is_negated=text.startswith("!"))

    def __str__(self) -> str:
        values = "|".join(self.values)
        return "!" * self.is_negated + (f"{self.facet}:{values}" if self.facet else values)


@dataclass(frozen=True, slots=True)
class Item:
    """Terms that must all hold."""

    terms: tuple[Term, ...]
    excludes: bool = False

    @classmethod
    def parse(cls, text: str) -> Item:
        """Read any text. Whether it stands for anything is for the home to say."""
        body = text.strip().removeprefix("!")
        terms = tuple(map(Term.parse, _AND.split(body.strip())))
        return cls(terms, excludes=body != text.strip())

    @property
    def is_plain(self) -> bool:
        """Tell whether this is one id, pattern or name."""
        return len(self.terms) == 1 and not self.terms[0].facet and len(self.terms[0].values) == 1

    @property
    def required(self) -> list[Term]:
        """Return the terms that are not negated."""
        return [term for term in self.terms if not term.is_negated]

    @property
    def ids(self) -> list[str]:
        """Return the entities that this names exactly."""
        values = (value for term in self.terms if not term.facet for value in term.values)
        return [value for value in values if "*" not in value]

    def __str__(self) -> str:
        return "!" * self.excludes + " & ".join(map(str, self.terms))


def both_contacts(texts: Collection[str]) -> list[str]:
    """Return, where items ask for doors and others for windows, items that ask for both.

    Those also take a contact of which it is not known which of the two it is on.
    """
    door, window = (f"{Facet.KIND}:{kind}" for kind in (Kind.DOOR, Kind.WINDOW))
    twins = (text for text in texts if door in text and text.replace(door, window) in texts)
    return [text.replace(door, f"{door}|{Kind.WINDOW}") for text in twins]


def with_battery_flags(text: str) -> str:
    """Return an item that also takes, or leaves out, the flags of the batteries that it does."""
    item = Item.parse(text)
    terms = tuple(
        replace(term, values=(*term.values, BATTERY_FLAG))
        if term.facet is Facet.KIND and Kind.BATTERY in term.values
        else term
        for term in item.terms
    )
    return text if terms == item.terms else str(replace(item, terms=terms))
