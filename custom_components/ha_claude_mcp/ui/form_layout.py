"""Which fields a form has, and where each stands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .form_values import Values, is_set
from .goals import Goal

# Where a field stands that its goal does not lead with. One that is in none stands at the top.
_SECTIONS = {
    "watching": ("selectors", "attribute", "from_state", "event_type", "event_data"),
    "figures": ("measure", "window", "to_state"),
    "conditions": (
        *("for_seconds", "only_if", "between_start", "between_end", "days", "mode", "reset_at"),
    ),
    "messages": (
        *("priority", "repeat_seconds", "notify_resolved", "camera", "description"),
        *("quiet_start", "quiet_end", "once_per", "cooldown_seconds"),
    ),
    "ending": ("once", "expires_at"),
}


@dataclass(frozen=True, slots=True)
class Layout:
    """A goal's fields, and any other that holds something: nothing that is stored is hidden."""

    goal: Goal
    leading: tuple[str, ...]
    sections: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, goal: Goal, values: Values) -> Layout:
        """Return the form of a goal that begins with these values."""
        leading = ("name", *goal.leading)
        in_use = (name for name in values if is_set(name, values))
        further = dict.fromkeys(name for name in (*goal.further, *in_use) if name not in leading)
        sections = {
            key: shown
            for key, names in _SECTIONS.items()
            if (shown := tuple(name for name in names if name in further))
        }
        placed = {name for names in sections.values() for name in names}
        return cls(goal, (*leading, *(name for name in further if name not in placed)), sections)

    @property
    def fields(self) -> set[str]:
        """Return the name of every field."""
        return {*self.leading, *(name for names in self.sections.values() for name in names)}

    def submitted(self, user_input: Mapping[str, Any], shown: Values) -> Values:
        """Return a submitted form's values. What was not on it, or not sent, stays as it was."""
        parts = [(self.leading, user_input)]
        parts += ((names, user_input.get(key, shown)) for key, names in self.sections.items())
        values = {name: value for name, value in shown.items() if name not in self.fields}
        return values | {
            name: given[name] for names, given in parts for name in names if name in given
        }
