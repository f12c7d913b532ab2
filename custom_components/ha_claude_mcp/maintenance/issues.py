"""Repairs issues. Every user can read the list, so details wait for an administrator's flow."""

from collections.abc import Iterable, Mapping
from itertools import islice

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.util.hass_dict import HassKey

from ..common.errors import clip
from ..common.text import in_language
from ..const import DOMAIN
from ..wording.markup import escape_markdown

_DETAILS: HassKey[dict[str, str]] = HassKey(f"{DOMAIN}.issue_details")
_SHOWN_ITEMS = 10


@callback
def async_raise_issue(
    hass: HomeAssistant,
    translation_key: str,
    *,
    issue_id: str | None = None,
    public: Mapping[str, str] | None = None,
    private: Iterable[str] = (),
    severity: ir.IssueSeverity = ir.IssueSeverity.ERROR,
) -> None:
    """Raise or update an issue. `public` fills its title, and `private` is listed in its flow."""
    issue_id = issue_id or translation_key
    shown = (in_language(hass, item) for item in islice(private, _SHOWN_ITEMS))
    lines = (f"- {escape_markdown(clip(item, 400))}" for item in shown)
    hass.data.setdefault(_DETAILS, {})[issue_id] = "\n".join(lines)
    ir.async_create_issue(
        hass,
        DOMAIN,
        issue_id,
        is_fixable=True,
        severity=severity,
        translation_key=translation_key,
        translation_placeholders=dict(public or {}),
    )


@callback
def async_clear_issue(hass: HomeAssistant, issue_id: str) -> None:
    """Delete an issue, if there is one."""
    hass.data.get(_DETAILS, {}).pop(issue_id, None)
    ir.async_delete_issue(hass, DOMAIN, issue_id)


def details_of(hass: HomeAssistant, issue_id: str) -> str:
    """Return an issue's private items, as a Markdown list."""
    return hass.data.get(_DETAILS, {}).get(issue_id, "")
