"""Finds the condition at which a traced run ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from homeassistant.core import State, valid_entity_id

from ...home.access import Access
from ...home.conditions import attribute_as_state
from ...home.redact import holds_a_secret, is_secret, scrub

# By path, such as `condition/0/entity_id/0`, in the order in which they began.
type Steps = Mapping[str, Sequence[Mapping[str, Any]]]

_WANTED = ("state", "above", "below", "after", "before", "weekday", "zone", "for")
# What these hold did not fail by itself: it is the whole that did.
_COMBINING = ("or", "not")


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedCondition:
    """A condition that did not hold, as far as the caller may see it."""

    # Such as `state`, `sun` or `template`.
    kind: str | None
    alias: str | None = None
    entity_id: str | None = None
    attribute: str | None = None
    found: str | None = None
    wanted: Mapping[str, str] = field(default_factory=dict)
    # It could not be judged at all.
    has_error: bool = False


def failed_condition(access: Access, steps: Steps, config: object) -> FailedCondition | None:
    """Return the condition that ended a run, if one did."""
    if not (path := _failed_path(steps, config)):
        return None
    own_path, _, index = path.partition("/entity_id/")
    condition = _config_at(config, own_path)
    if not isinstance(condition, Mapping):
        return FailedCondition(kind="template" if isinstance(condition, str) else None)
    kind = _kind_of(condition)
    entity_id = _entity_of(condition, int(index or 0))
    if not access.reads_everything and not (entity_id and access.may_read(entity_id)):
        return FailedCondition(kind=kind)
    step, attribute = steps[path][-1], _text(condition.get("attribute"))
    found = step.get("result", {}).get("state")
    wanted = {key: _text(condition[key]) or "" for key in _WANTED if key in condition}
    if not access.reads_everything:
        # A bound may be another entity.
        wanted = {key: text for key, text in wanted.items() if _may_see(access, text)}
    if _is_secret(access, entity_id, attribute):
        found, wanted = None, {}
    return FailedCondition(
        kind=kind,
        alias=_text(condition.get("alias")),
        entity_id=entity_id,
        attribute=attribute,
        found=_text(found),
        wanted=wanted,
        has_error="error" in step,
    )


def _failed_path(steps: Steps, config: object) -> str | None:
    """Return the innermost step that failed, of those that the last step lies in."""
    last = next(reversed(list(steps)), "")
    failed = None
    for path, runs in steps.items():
        has_failed = runs[-1].get("result", {}).get("result") is False or "error" in runs[-1]
        if has_failed and f"{last}/".startswith(f"{path}/"):
            failed = path
            condition = _config_at(config, path)
            if isinstance(condition, Mapping) and _kind_of(condition) in _COMBINING:
                break
    return failed


def _config_at(config: Any, path: str) -> Any:
    for part in path.split("/"):
        if part.isdecimal():
            # A list of one may be written as its item.
            items = config if isinstance(config, list) else [config]
            config = items[int(part)] if int(part) < len(items) else None
        elif isinstance(config, Mapping):
            keys = (f"{part}s", part, *(("and", *_COMBINING) if part == "conditions" else ()))
            config = next((config[key] for key in keys if key in config), None)
        else:
            return None
    return config


def _kind_of(condition: Mapping[str, Any]) -> str | None:
    kind = condition.get("condition")
    if isinstance(kind, str):
        return "template" if "{" in kind else kind
    return next((key for key in _COMBINING if key in condition), None)


def _entity_of(condition: Mapping[str, Any], index: int) -> str | None:
    listed = condition.get("entity_id") or []
    ids = listed.split(",") if isinstance(listed, str) else listed
    entity_id = str(ids[index]).strip().lower() if index < len(ids) else ""
    return entity_id if valid_entity_id(entity_id) else None


def _may_see(access: Access, text: str) -> bool:
    return access.hass.states.get(text) is None or access.may_read(text)


def _is_secret(access: Access, entity_id: str | None, attribute: str | None) -> bool:
    if entity_id is None:
        return False
    state = access.hass.states.get(entity_id) or State(entity_id, "")
    return holds_a_secret(state) or is_secret(attribute or "")


def _text(value: object) -> str | None:
    return None if value is None else scrub(attribute_as_state(value))
