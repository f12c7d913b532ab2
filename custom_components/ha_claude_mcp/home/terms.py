"""Reads an item against a home, whose names may hold the grammar's own signs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .catalog import Catalog
from .items import Facet, split_facet

_MOST_NAME_PARTS = 8


@dataclass(frozen=True, slots=True)
class Value:
    """One alternative of a term, as it was typed."""

    facet: Facet | None
    text: str

    def __str__(self) -> str:
        return f"{self.facet}:{self.text}" if self.facet else self.text


@dataclass(frozen=True, slots=True)
class TypedItem:
    """Terms that must all hold, each with its alternatives."""

    text: str
    terms: list[list[Value]]
    excludes: bool = False
    # None of these may hold.
    negated: list[Value] = field(default_factory=list)

    @property
    def values(self) -> list[Value]:
        """Return the values of all terms."""
        return [value for term in (*self.terms, self.negated) for value in term]


def read_items(catalog: Catalog, parts: list[str]) -> list[TypedItem]:
    """Read items that were split at every comma, also inside names."""

    def has_commas_in_names(text: str) -> bool:
        values = read_item(catalog, text).values
        return all(is_known(catalog, value) for value in values if "," in value.text)

    texts = dict.fromkeys(_rejoined(parts, ", ", has_commas_in_names))
    return [read_item(catalog, text) for text in texts]


def read_item(catalog: Catalog, text: str) -> TypedItem:
    """Read one item. An existing id or name wins over the grammar."""
    text = text.strip()
    excludes = text.startswith("!") and not catalog.named(text)
    body = text[1:] if excludes else text

    def is_one_term(part: str) -> bool:
        values = _read_term(catalog, part)
        return all(is_known(catalog, value) for value in values if "&" in value.text)

    first, *others = map(str.strip, _rejoined(body.split("&"), "&", is_one_term))
    terms, negated = [_read_term(catalog, first)], []
    for part in others:
        if part.startswith("!") and not catalog.named(part):
            negated += _read_term(catalog, part[1:])
        else:
            terms.append(_read_term(catalog, part))
    return TypedItem(text, terms, excludes, negated)


def _read_term(catalog: Catalog, text: str) -> list[Value]:
    """Read alternatives. A facet holds for those that follow it, until the next facet."""
    values: list[Value] = []

    def read(part: str) -> Value:
        return _read_value(catalog, part.strip(), values[-1].facet if values else None)

    for part in _rejoined(text.split("|"), "|", lambda part: is_known(catalog, read(part))):
        values.append(read(part))  # noqa: PERF401 - each value depends on the one before
    return values


def _read_value(catalog: Catalog, text: str, earlier_facet: Facet | None) -> Value:
    if text.lower() in catalog.listings:
        return Value(None, text)
    facet, rest = split_facet(text)
    if facet is None:
        return Value(earlier_facet, text)
    is_area = facet is Facet.AREA and catalog.groups_called(facet, rest)
    return Value(None, text) if not is_area and catalog.named(text) else Value(facet, rest)


def is_known(catalog: Catalog, value: Value) -> bool:
    """Tell whether a value is the very name of something."""
    if value.facet:
        return bool(catalog.groups_called(value.facet, value.text))
    return bool(catalog.named(value.text))


def _rejoined(parts: list[str], sign: str, is_whole: Callable[[str], bool]) -> Iterator[str]:
    """Put back together the names that were split at a sign. The longest wins."""
    while parts:
        lengths = range(min(len(parts), _MOST_NAME_PARTS), 1, -1)
        length = next((n for n in lengths if is_whole(sign.join(parts[:n]))), 1)
        yield sign.join(parts[:length])
        parts = parts[length:]
