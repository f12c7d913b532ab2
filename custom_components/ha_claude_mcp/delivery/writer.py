"""Gives each message its text: the model's, within a time limit and a budget, or a plain one."""

import asyncio
from collections import deque
import math
import time

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er

from ..alerts.loop_guard import LoopGuard
from ..common.clock import HOUR
from ..common.errors import clip, encodable
from ..common.text import EntityId, Reader, Text
from ..const import DOMAIN, TITLE
from ..home.access import is_exposed
from ..options import Options
from ..wording.briefing import BriefingText
from ..wording.markup import strip_controls
from ..wording.message import plain_message
from ..wording.outages import may_be_gathered
from ..wording.own_words import APP_COMMAND
from ..wording.prompt import build_prompt
from .calls import CallFailedError, async_call, require_available
from .notification import Notification
from .progress import Progress

MODEL_SECONDS = 10
MAX_MESSAGE_CHARACTERS = 1000
# A model would leave out some of a longer list.
_MAX_LISTED = 8
# Drop-outs that are this close are one wave.
_WAVE_SECONDS = 5
# Anthropic, OpenAI and OpenRouter share the first. The last is Google's.
_WEB_SETTINGS = ("web_search", "web_fetch", "enable_google_search_tool")
# Home Assistant Cloud adds web search to every request.
_ALWAYS_SEARCHES = "cloud"


class Writer:
    """Calls the AI Task entity, and gives it none of Home Assistant's tools."""

    def __init__(
        self, hass: HomeAssistant, options: Options, guard: LoopGuard, progress: Progress
    ) -> None:
        self._hass = hass
        self._options = options
        self._guard = guard
        self._progress = progress
        # When the model was called in the last hour.
        self.calls: deque[float] = deque()
        # The calls that are under way, each with its subscription's id.
        self._asking: dict[asyncio.Task[str | None], str] = {}
        self._last_outage = -math.inf

    @property
    def calls_left(self) -> int:
        """Return what is left of the last hour's budget."""
        while self.calls and self.calls[0] <= time.time() - HOUR:
            self.calls.popleft()
        return max(0, self._options.model_calls_per_hour - len(self.calls))

    async def async_write(self, notification: Notification) -> None:
        """Give a notification its text, if it has none yet."""
        if notification.text is not None:
            return
        match = notification.batch.first_match
        if is_critical := notification.is_critical:
            # The messages before it go plain too, because it must neither wait nor overtake.
            for task, subscription_id in self._asking.items():
                if subscription_id == notification.subscription.id:
                    task.cancel()
        is_off_time = match.notice or match.due_at is not None
        is_set = is_critical or is_off_time or notification.subscription.message
        is_plain = is_set or self._joins_a_wave(notification)
        text = None if is_plain else await self._async_ask(notification)
        if text and (briefing := match.briefing):
            # What could not be seen is never left to the model.
            doubts = BriefingText(self._hass, briefing, skipped=notification.batch.count - 1).doubts
            text = f"{text}\n{doubts}".strip()
        text = text or plain_message(self._hass, notification)
        if notification.is_test:
            text = Reader.of(self._hass).say("message.test") + text
        if notification.batch.is_slowed:
            text += "\n" + Reader.of(self._hass).say("message.slowed")
        notification.text = text
        self._progress.record_change(notification)

    def _joins_a_wave(self, notification: Notification) -> bool:
        """Tell whether a drop-out follows another, so that its own text would not be pushed."""
        if notification.is_test or not may_be_gathered(notification):
            return False
        previous, self._last_outage = self._last_outage, time.monotonic()
        return self._last_outage - previous < _WAVE_SECONDS

    async def _async_ask(self, notification: Notification) -> str | None:
        model = str(self._options.ai_task_entity)
        if not self._options.ai_task_entity:
            return None
        task = self._hass.async_create_background_task(
            self._async_call_model(notification), f"{DOMAIN} writer"
        )
        self._asking[task] = notification.subscription.id
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            del self._asking[task]
        try:
            text = None if task.cancelled() else task.result()
        except CallFailedError as err:
            notification.writer_error = str(err)
            error = Text("delivery.writer_failed", model=EntityId(model), cause=err)
            self._progress.record_error(notification, model, error)
            return None
        if text:
            notification.written_by = model
            self._progress.record_working(model)
        return text

    async def _async_call_model(self, notification: Notification) -> str | None:
        """Return the message, or None when it is to be plain. Raises CallFailedError."""
        entity_id = self._options.ai_task_entity
        match = notification.batch.first_match
        briefed = match.briefing.about if match.briefing else ()
        causes = match.cause.entity_ids.values() if match.cause else ()
        about = filter(None, (match.entity_id, *match.listed, *match.alongside, *briefed, *causes))
        # A model would shorten a digest, and so drop alerts.
        if not entity_id or notification.batch.is_digest:
            return None
        if len(match.listed) > _MAX_LISTED or notification.batch.items[0].unlike:
            return None
        # A model could make good news of having no facts.
        if match.briefing and (
            match.briefing.blind.unanswered or match.briefing.blind.selects_nothing
        ):
            return None
        # An entity may have been hidden while its message was held back.
        if self._options.exposed_only and not all(is_exposed(self._hass, item) for item in about):
            return None
        if not self.calls_left:
            is_paused = not self._options.model_calls_per_hour
            notification.writer_error = Text("writer.paused" if is_paused else "writer.spent")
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
            raise CallFailedError(Text("writer.no_answer"))
        if APP_COMMAND.fullmatch(text):
            raise CallFailedError(Text("writer.no_sentence"))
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
