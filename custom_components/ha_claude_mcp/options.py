"""The entry's options, typed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .const import (
    CONF_AI_TASK_ENTITY,
    CONF_EXPOSED_ONLY,
    CONF_KEEP_YEARS,
    CONF_MODEL_CALLS_PER_HOUR,
    CONF_NOTIFY,
    DEFAULT_MODEL_CALLS_PER_HOUR,
)


@dataclass(frozen=True, slots=True)
class Options:
    """What the options form sets."""

    ai_task_entity: str | None
    notify: list[str]
    model_calls_per_hour: int
    exposed_only: bool
    keep_years: int

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Options:
        """Read a config entry's options, filling in the defaults."""
        return cls(
            options.get(CONF_AI_TASK_ENTITY) or None,
            list(options.get(CONF_NOTIFY) or ()),
            int(options.get(CONF_MODEL_CALLS_PER_HOUR, DEFAULT_MODEL_CALLS_PER_HOUR)),
            bool(options.get(CONF_EXPOSED_ONLY)),
            int(options.get(CONF_KEEP_YEARS, 0)),
        )
