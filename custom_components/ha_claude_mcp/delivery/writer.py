"""Has the model write a message, within a time limit and an hourly budget."""

from collections import deque
import re
import time

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er

from ..alerts.loop_guard import LoopGuard
from ..common.errors import clip, encodable
from ..const import TITLE
from ..home.access import is_exposed
from ..options import Options
from ..wording.markup import strip_controls
from ..wording.prompt import build_prompt
from .calls import CallFailedError, async_call, require_available
from .notification import Notification

MODEL_SECONDS = 10
MAX_MESSAGE_CHARACTERS = 1000
# A model would leave out some of a longer list.
_MAX_LISTED = 8
# The companion app runs a message such as clear_notification or TTS as a command.
_APP_COMMAND = re.compile(r"[a-z]+(?:_[a-z]+)+|TTS")
# Anthropic, OpenAI and OpenRouter share the first. The last is Google's.
_WEB_SETTINGS = ("web_search", "web_fetch", "enable_google_search_tool")
# Home Assistant Cloud adds web search to every request.
_ALWAYS_SEARCHES = "cloud"


class AiTaskClient:
    """Calls the AI Task entity, and gives it none of Home Assistant's tools."""

    def __init__(self, hass: HomeAssistant, options: Options, guard: LoopGuard) -> None:
        self._hass = hass
        self._options = options
        self._guard = guard
        self.calls: deque[float] = deque()

    @property
    def calls_left(self) -> int:
        """Return what is left of the last hour's budget."""
        while self.calls and self.calls[0] <= time.time() - 3600:
            self.calls.popleft()
        return max(0, self._options.model_calls_per_hour - len(self.calls))

    async def async_write(self, notification: Notification) -> str | None:
        """Return the message, or None when it is to be plain. Raises CallFailedError."""
        entity_id = self._options.ai_task_entity
        match = notification.batch.first_match
        briefed = match.briefing.about if match.briefing else ()
        causes = match.cause.entity_ids.values() if match.cause else ()
        about = filter(None, (match.entity_id, *match.listed, *match.alongside, *briefed, *causes))
        # A model would shorten a digest, and so drop alerts.
        if not entity_id or not self.calls_left or notification.batch.is_digest:
            return None
        if len(match.listed) > _MAX_LISTED:
            return None
        # A model could make good news of having no facts.
        if match.briefing and (
            match.briefing.blind.unanswered or match.briefing.blind.selects_nothing
        ):
            return None
        # An entity may have been hidden while its message was held back.
        if self._options.exposed_only and not all(is_exposed(self._hass, item) for item in about):
            return None
        require_available(self._hass, entity_id)
        self.calls.append(time.time())
        data = {
            "task_name": f"{TITLE} notification",
            "entity_id": entity_id,
            "instructions": build_prompt(self._hass, notification),
        }
        with self._guard.calling(notification.subscription.id, entity_id) as context:
            response = await async_call(
                self._hass,
                "ai_task.generate_data",
                data,
                context=context,
                seconds=MODEL_SECONDS,
                return_response=True,
            )
        answer = response.get("data") if response else None
        if not isinstance(answer, str) or not (text := strip_controls(answer).strip()):
            raise CallFailedError("it answered nothing")
        if _APP_COMMAND.fullmatch(text):
            raise CallFailedError("its answer was not a sentence")
        return clip(encodable(text), MAX_MESSAGE_CHARACTERS)


def has_web_access(hass: HomeAssistant, entity_id: str | None) -> bool:
    """Tell whether an AI Task entity's own settings give its model a web tool."""
    entity = er.async_get(hass).async_get(entity_id or "")
    if entity is None:
        return False
    if entity.platform == _ALWAYS_SEARCHES:
        return True
    entry = hass.config_entries.async_get_entry(entity.config_entry_id or "")
    if entry is None:
        return False
    subentry = entry.subentries.get(entity.config_subentry_id or "")
    settings = subentry.data if subentry else entry.options
    return any(settings.get(name) not in (None, False, "off") for name in _WEB_SETTINGS)
