"""An item of `notify`: who is told, and after how long."""

import re
from typing import NamedTuple

import voluptuous as vol

from homeassistant.util import slugify

from ..common.clock import DAY
from ..common.errors import quote
from ..common.text import Text
from ..common.times import seconds_in, span_text

EVERYONE = "everyone"
# Whoever is at home. If nobody is, everyone.
HOME = "home"
_MOST_DAYS = 31
_TARGET = re.compile(rf"(?:notify|person)\.[a-z0-9_]+|{EVERYONE}|{HOME}")
# Somebody's name, as in `Anna Müller` or `person.Zoë`. A digit may be of a mistyped `after`.
_NAME = re.compile(r"(person\.)?([^\W\d_]+(?:[ '’-][^\W\d_]+)*)")


class Recipient(NamedTuple):
    """A notify entity or action, a person, `home` or `everyone`."""

    target: str
    # It is told only if the alert is still active and unacknowledged after this many seconds.
    after: int = 0

    @classmethod
    def parse(cls, text: str) -> Recipient:
        """Read an item such as `person.anna after 10m`. Raises vol.Invalid."""
        target, has_delay, delay = " ".join(text.lower().split()).partition(" after ")
        if name := _NAME.fullmatch(target):
            target = f"{name[1] or ''}{slugify(name[2])}"
        if "." not in target and target not in (EVERYONE, HOME):
            target = f"notify.{target}"
        if not _TARGET.fullmatch(target):
            raise vol.Invalid(Text("field.not_target", name=quote(text)))
        after = seconds_in(delay) if has_delay else 0
        if after is None:
            raise vol.Invalid(Text("field.not_span", value=quote(delay)))
        if after > _MOST_DAYS * DAY:
            raise vol.Invalid(Text("field.after_too_long", value=quote(delay), days=_MOST_DAYS))
        return cls(target, after)

    def __str__(self) -> str:
        return f"{self.target} after {span_text(self.after)}" if self.after else self.target


def stands_for_people(target: str) -> bool:
    """Tell whether a target is a person, `home` or `everyone`."""
    return not target.startswith("notify.")


def stored_recipient(text: str) -> str:
    """Validate one item of `notify`."""
    return str(Recipient.parse(text))
