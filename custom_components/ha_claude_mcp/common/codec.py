"""The one codec for stored state: dataclasses to JSON data and back.

A field's name is its key, and the samples of each format in the tests fail if one is renamed. A
field at its default is left out, so a new field with a default needs no migration. A class that
stores itself in another way has `as_stored` and `from_stored`.
"""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cache
from operator import attrgetter, methodcaller
from types import NoneType
from typing import Any, TypeAliasType, Union, cast, get_args, get_origin, get_type_hints

from .text import Typed

# The metadata of a field that is not stored: `field(default=0, metadata=NOT_STORED)`.
NOT_STORED = {"stored": False}
# What `decode` raises for data of the wrong shape.
DAMAGE = (AttributeError, KeyError, TypeError, ValueError)

_PLAIN = frozenset((str, float, int, bool, NoneType))


def encode(value: Any) -> Any:
    """Return a value as JSON data that shares nothing with it."""
    kind: Any = type(value)
    return value if kind in _PLAIN else _encoder(kind)(value)


def decode[T](kind: type[T], data: Any) -> T:
    """Return the value that `encode` took. Keys that no field has are ignored."""
    value: T = _decoder(cast("Any", kind))(data)
    return value


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {
        item.name: item.default if item.default_factory is MISSING else item.default_factory()
        for item in fields(kind)
        if item.metadata.get("stored", True)
    }


@cache
def _encoder(kind: Any) -> Callable[[Any], Any]:
    if issubclass(kind, Enum):
        return attrgetter("value")
    if hasattr(kind, "as_stored"):
        return methodcaller("as_stored")
    if is_dataclass(kind):
        defaults = _defaults(cast("Any", kind)).items()
        return lambda value: {
            name: item if type(item) in _PLAIN else encode(item)
            for name, default in defaults
            if (item := getattr(value, name)) != default
        }
    if issubclass(kind, Mapping):
        return lambda value: {key: encode(item) for key, item in value.items()}
    if issubclass(kind, list | tuple | set | frozenset | deque):
        return lambda value: list(map(encode, value))
    return str


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    if isinstance(kind, TypeAliasType):
        return _decoder(kind.__value__)
    if get_origin(kind) is Union:
        return _union_decoder(get_args(kind))
    if get_origin(kind):
        return _collection_decoder(get_origin(kind), get_args(kind))
    if kind is str:
        return lambda data: Typed.from_stored(data if isinstance(data, list) else _plain(str, data))
    if hasattr(kind, "from_stored"):
        return lambda data: kind.from_stored(data)
    if is_dataclass(kind):
        return _record_decoder(kind)
    return lambda data: _plain(kind, data)


def _union_decoder(choices: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Besides plain types, a union may have one other, which comes first."""
    plain = tuple(item for item in choices if item in _PLAIN)
    if float in plain:
        plain += (int,)
    return lambda data: data if isinstance(data, plain) else _decoder(choices[0])(data)


def _collection_decoder(origin: Any, parts: tuple[Any, ...]) -> Callable[[Any], Any]:
    if issubclass(origin, Mapping):
        return lambda data: {key: _decoder(parts[1])(item) for key, item in data.items()}
    if origin is tuple and parts[-1] is not ...:
        return lambda data: tuple(map(decode, parts, _plain(list, data), strict=True))
    return lambda data: origin(map(_decoder(parts[0]), _plain(list, data)))


def _record_decoder(kind: Any) -> Callable[[Any], Any]:
    hints = get_type_hints(kind)
    names = _defaults(kind)
    return lambda data: kind(
        **{name: _decoder(hints[name])(item) for name, item in data.items() if name in names}
    )


def _plain(kind: Any, data: Any) -> Any:
    if kind is Any or isinstance(data, kind) or (kind is float and isinstance(data, int)):
        return data
    if issubclass(kind, Enum):
        return kind(data)
    raise TypeError(f"Expected {kind.__name__}, not {type(data).__name__}")
