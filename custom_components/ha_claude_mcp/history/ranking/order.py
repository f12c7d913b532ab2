"""Reads the text of `sort`."""

from dataclasses import dataclass
import re

from ...common.errors import RefusedError
from ...common.text import Text

_DIRECTION = re.compile(r"[\s:,]+(asc|desc)(?:ending)?$")


@dataclass(frozen=True, slots=True)
class Order:
    """What to rank by, in lower case, and which end comes first."""

    name: str
    is_descending: bool

    @classmethod
    def parse(cls, text: str) -> Order:
        """Read `-change`, `+min` or `change desc`."""
        text = text.strip().lower()
        is_descending = text.startswith(("-", "\N{MINUS SIGN}", "\N{EN DASH}"))
        name = text.lstrip("+-\N{MINUS SIGN}\N{EN DASH} ")
        if direction := _DIRECTION.search(name):
            name = name[: direction.start()]
            is_descending |= direction[1] == "desc"
        if not name or "," in name:
            raise RefusedError(Text("sort.needs_one_key"))
        return cls(name, is_descending)

    @property
    def sign(self) -> int:
        """Return the factor that makes the first value the lowest."""
        return -1 if self.is_descending else 1

    def spelled(self, name: str) -> str:
        """Return the `sort` that ranks by a name in this direction."""
        return f"-{name}" if self.is_descending else name
