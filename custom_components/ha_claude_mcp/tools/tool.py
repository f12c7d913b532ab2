"""What a tool is, and what every call to one goes through."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
import logging
from typing import Any

import voluptuous as vol

from homeassistant.auth.models import User
from homeassistant.core import HomeAssistant

from ..common.errors import RefusedError
from ..common.replies import Reply, failure
from ..common.text import Text
from ..const import DOMAIN, TITLE
from ..home.access import Access
from ..runtime import Runtime
from .arguments import Arguments, input_schema, read_arguments

_LOGGER = logging.getLogger(__name__)

NOT_RUNNING = f"{TITLE} is not running. Add or enable it under Settings > Devices & services."


@dataclass(frozen=True, slots=True)
class Call:
    """Who is calling, and what the tools work on."""

    hass: HomeAssistant
    runtime: Runtime
    access: Access
    # A script reads no notes, so it gets a refusal where Claude would get a guess.
    is_scripted: bool = False

    @classmethod
    def of(cls, hass: HomeAssistant, user: User | None) -> Call | None:
        """Return the call of a user, or None while the entry is not loaded."""
        if not (entries := hass.config_entries.async_loaded_entries(DOMAIN)):
            return None
        runtime: Runtime = entries[0].runtime_data
        return cls(hass, runtime, Access(hass, user, runtime.options.exposed_only))


@dataclass(frozen=True, slots=True)
class Outcome:
    """A tool's reply, and perhaps a picture."""

    reply: Reply
    png: bytes | None = None


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool, whichever way it is reached."""

    name: str
    title: str
    description: str
    arguments: vol.Schema
    run: Callable[[Call, Arguments], Awaitable[Outcome]]
    read_only: bool

    @property
    def listing(self) -> dict[str, Any]:
        """Return the tool's entry in tools/list."""
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": input_schema(self.arguments),
            "annotations": {"readOnlyHint": self.read_only, "openWorldHint": not self.read_only},
        }

    async def async_call(self, call: Call, given: Any) -> Outcome:
        """Run the tool. A failure is a reply too, so that the model can read it."""
        try:
            outcome = await self.run(call, read_arguments(self.arguments, given))
        except RefusedError as err:
            return Outcome(failure(str(err), **err.details))
        except Exception:
            _LOGGER.exception("Unexpected error in %s", self.name)
            return Outcome(failure(Text("arguments.unexpected_error")))
        reply = {"success": True, **outcome.reply}
        reply.setdefault("notes", [])
        return Outcome(reply, outcome.png)
