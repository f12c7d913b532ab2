"""Repairs issues. Every user can read the list, so details wait for an administrator's flow."""

from collections.abc import Iterable, Mapping
import time

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.util.hass_dict import HassKey

from ..common.errors import clip
from ..const import DOMAIN
from ..wording.markup import bullets
from ..wording.names import NameReader

SHOWN_ITEMS = 10
# A reload or a restart can hide a cause for a while. If it is back by then, it is still ignored.
_LAPSE_SECONDS = 600


_ITEMS: HassKey[dict[str, tuple[str, ...]]] = HassKey(f"{DOMAIN}.issue_items")
# When each ignored issue was cleared.
_LAPSED: HassKey[dict[str, float]] = HassKey(f"{DOMAIN}.lapsed_issues")


@callback
def async_raise_issue(
    hass: HomeAssistant,
    translation_key: str,
    *,
    issue_id: str | None = None,
    public: Mapping[str, str] | None = None,
    private: Iterable[str] = (),
    counts_each: bool = False,
    severity: ir.IssueSeverity = ir.IssueSeverity.ERROR,
) -> None:
    """Raise or update an issue. `public` fills its title, and `private` is listed in its flow.

    With `counts_each`, a new item ends its being ignored: one lost sensor is not the next.
    """
    issue_id, items = issue_id or translation_key, tuple(private)
    known = hass.data.setdefault(_ITEMS, {})
    before, known[issue_id] = known.get(issue_id, items), items
    ir.async_create_issue(
        hass,
        DOMAIN,
        issue_id,
        is_fixable=True,
        severity=severity,
        translation_key=translation_key,
        translation_placeholders=dict(public or {}),
    )
    lapsed_at = hass.data.get(_LAPSED, {}).pop(issue_id, None)
    if counts_each and not set(items) <= set(before):
        ir.async_ignore_issue(hass, DOMAIN, issue_id, ignore=False)
    elif lapsed_at is not None and time.monotonic() - lapsed_at < _LAPSE_SECONDS:
        ir.async_ignore_issue(hass, DOMAIN, issue_id, ignore=True)


@callback
def async_clear_issue(hass: HomeAssistant, issue_id: str) -> None:
    """Delete an issue, if there is one."""
    issue = ir.async_get(hass).async_get_issue(DOMAIN, issue_id)
    if issue and issue.dismissed_version:
        hass.data.setdefault(_LAPSED, {})[issue_id] = time.monotonic()
    else:
        hass.data.get(_ITEMS, {}).pop(issue_id, None)
    ir.async_delete_issue(hass, DOMAIN, issue_id)


@callback
def async_clear_issues(hass: HomeAssistant, but: str | None = None) -> None:
    """Delete every issue of ours, or all but one."""
    for issue in own_issues(hass):
        if issue.issue_id != but:
            ir.async_delete_issue(hass, DOMAIN, issue.issue_id)


def own_issues(hass: HomeAssistant) -> list[ir.IssueEntry]:
    """Return our issues. An inactive one is from before a restart, and may have been ignored."""
    return [issue for issue in ir.async_get(hass).issues.values() if issue.domain == DOMAIN]


def items_of(hass: HomeAssistant, issue_id: str) -> str:
    """Return an issue's private items by their names, as a Markdown list."""
    reader = NameReader.at(hass)
    items = hass.data.get(_ITEMS, {}).get(issue_id, ())[:SHOWN_ITEMS]
    return bullets(clip(reader.render(item), 400) for item in items)
