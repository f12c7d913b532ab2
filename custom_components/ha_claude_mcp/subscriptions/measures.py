"""`measure` and `window`: a figure of history that the bounds judge in place of the state."""

import voluptuous as vol

from ..common.errors import quote
from ..common.text import Text
from ..common.times import seconds_in, span_text

MEASURES = ("change", "energy_kwh", "cost", "mean", "min", "max", "count", "seconds")
CALENDAR_WINDOWS = ("today", "this week", "this month")


def stored_window(text: str) -> str:
    """Validate `window`."""
    words = " ".join(text.lower().replace("_", " ").split())
    if words in CALENDAR_WINDOWS:
        return words
    if not (seconds := seconds_in(words)):
        raise vol.Invalid(Text("field.not_window", value=quote(text)))
    return span_text(seconds)
