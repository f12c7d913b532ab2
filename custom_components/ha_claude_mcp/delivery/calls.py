"""Calls into other integrations, which may fail in any way or never return."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
import logging
from typing import Any

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import Context, HomeAssistant, ServiceResponse
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er

from ..common.text import Text, core_text
from ..const import DOMAIN
from ..home.redact import scrub_error
from ..wording.markup import one_line

_LOGGED_ERRORS: ContextVar[list[str]] = ContextVar("logged_errors")


class CallFailedError(Exception):
    """A call did not work. The text is safe to show."""


class RateLimitedError(CallFailedError):
    """The target takes no more for now, so another attempt would not help."""


def why_unavailable(hass: HomeAssistant, entity_id: str) -> str | None:
    """Return why Home Assistant would skip an entity, which it does without an error."""
    if state := hass.states.get(entity_id):
        return Text("delivery.unavailable") if state.state == STATE_UNAVAILABLE else None
    entry = er.async_get(hass).async_get(entity_id)
    return Text("delivery.entity_disabled" if entry and entry.disabled else "delivery.missing")


def require_available(hass: HomeAssistant, entity_id: str) -> None:
    """Raise CallFailedError for such an entity."""
    if cause := why_unavailable(hass, entity_id):
        raise CallFailedError(cause)


async def async_call(
    hass: HomeAssistant,
    action: str,
    data: dict[str, Any],
    *,
    context: Context,
    seconds: float,
    return_response: bool = False,
) -> ServiceResponse:
    """Call a service with a time limit. Raises CallFailedError."""
    domain, _, service = action.partition(".")
    call = partial(
        hass.services.async_call,
        domain,
        service,
        data,
        blocking=True,
        context=context,
        return_response=return_response,
    )
    return await async_attempt(hass, action, call, seconds=seconds)


async def async_attempt[T](
    hass: HomeAssistant, name: str, call: Callable[[], Awaitable[T]], *, seconds: float
) -> T:
    """Run another integration's code with a time limit. Raises CallFailedError."""

    async def attempt() -> T | CallFailedError:
        try:
            return await call()
        except RateLimitedError as err:
            return err
        except Exception as err:  # noqa: BLE001 - Another integration's code may raise anything.
            return CallFailedError(_safe_to_show(cause_of(hass, err)) or type(err).__name__)

    # A task of its own, because a call that is slow to cancel must not hold the message up.
    task = hass.async_create_background_task(attempt(), f"{DOMAIN} {name}")
    try:
        await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
    if not task.done() or task.cancelled():
        raise CallFailedError(Text("delivery.timed_out", seconds=seconds))
    if isinstance(result := task.result(), CallFailedError):
        raise result
    return result


def cause_of(hass: HomeAssistant, err: Exception) -> str:
    """Return an error's text, in the home's language if its integration has it in that."""
    if isinstance(err, HomeAssistantError) and err.translation_domain:
        key = f"{err.translation_key}.message"
        if text := core_text(hass, err.translation_domain, "exceptions", key):
            with suppress(LookupError, ValueError):
                return text.format_map(err.translation_placeholders or {})
    return str(err)


@contextmanager
def failing_on_logged_error(logger_name: str) -> Iterator[None]:
    """Raise CallFailedError if the calls made inside log an error instead of raising it."""
    errors: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        # Another task may be using the same integration.
        if record.levelno >= logging.ERROR and _LOGGED_ERRORS.get(None) is errors:
            errors.append(record.getMessage())
        return True

    logger = logging.getLogger(logger_name)
    logger.addFilter(note)
    try:
        with _LOGGED_ERRORS.set(errors):
            yield
    finally:
        logger.removeFilter(note)
    if errors:
        raise CallFailedError(_safe_to_show(errors[0]))


def _safe_to_show(error: str) -> str:
    safe = one_line(scrub_error(error[:1000]), 200)
    # One of our own stays translatable.
    return error if safe == error else safe
