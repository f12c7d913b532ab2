"""Turns `camera` as it was typed into an id. Runs off the event loop."""

from ..common.errors import RefusedError, quote
from ..common.text import Text, listed
from ..home.catalog import Catalog
from .filters import short_names, with_name

_DOMAINS = ("camera.", "image.")
_MOST_SUGGESTIONS = 5


def stored_camera(catalog: Catalog, typed: str) -> str:
    """Return the one readable camera or image that an id, a name or some words stand for."""
    cameras = sorted(item for item in catalog.listings if item.startswith(_DOMAINS))
    if typed.lower() in cameras:
        return typed.lower()
    found = []
    if not typed.lower().startswith(_DOMAINS):
        found = [item for item in catalog.named(typed) if item in cameras]
        holders = catalog.holding(catalog.words_of(typed))
        found = found or [item.id for item in holders if item.id in cameras]
    if len(found) == 1:
        return found[0]
    close = [item for item in catalog.suggest(typed) if item in cameras]
    offered = (found or list(dict.fromkeys(close + cameras)))[:_MOST_SUGGESTIONS]
    cause = Text("picture.ambiguous") if found else Text("picture.unknown")
    choices = listed(with_name(item, catalog) for item in offered)
    advice = Text("picture.choose_from", choices=choices) if offered else Text("picture.none")
    raise RefusedError(
        Text("picture.refused", value=quote(typed), cause=cause, advice=advice),
        suggestions=offered,
        names=short_names(offered, catalog),
    )
