"""The recent messages and how each was delivered, as Markdown."""

from datetime import datetime
import re

from homeassistant.core import HomeAssistant

from ..common.errors import clip, encodable
from ..common.text import Text, in_language
from ..delivery.inbox import Entry
from ..delivery.notification import FAILED, HANDED_OVER, SENDING, SENT, failure_cause
from ..delivery.target_names import target_name
from ..delivery.targets import BUILT_IN
from ..wording.amounts import dated
from ..wording.markup import escape_markdown, one_line
from ..wording.names import entity_name

MESSAGES_PER_PAGE = 10
_MAX_TEXT = 4000
_MAX_CAUSE = 300
_MAX_TARGETS = 20
_OUTCOMES = {
    SENT: Text("inbox.sent"),
    HANDED_OVER: Text("inbox.handed_over"),
    SENDING: Text("inbox.waiting"),
}
# The frontend makes a link of a bare address, and a table of a line that starts with ":-".
_IMPLICIT_MARKUP = re.compile(r":(?=//|-)|(?<=www)\.|@", re.IGNORECASE)


def messages_page(hass: HomeAssistant, entries: list[Entry], heading: str | None = None) -> str:
    """Return some of the inbox's entries, newest first, each under a heading or else its name."""
    shown = [_message(hass, entry, heading or entry["name"]) for entry in reversed(entries)]
    return "\n\n---\n\n".join(shown) or in_language(hass, Text("inbox.empty"))


def _message(hass: HomeAssistant, entry: Entry, heading: str) -> str:
    time = dated(datetime.fromisoformat(entry["time"]))
    if writer := entry.get("written_by"):
        byline = Text("inbox.written_by", time=time, writer=_as_text(entity_name(hass, writer)))
    elif cause := entry.get("writer_error"):
        byline = Text("inbox.not_written", time=time, cause=_cause(hass, cause))
    else:
        byline = Text("inbox.plain", time=time)
    heading = f"**{_as_text(one_line(heading))}**\n{in_language(hass, byline)}"
    text = _as_text(clip(encodable(entry["message"]), _MAX_TEXT))
    return f"{heading}\n\n{text}\n\n{_deliveries(hass, entry)}"


def _deliveries(hass: HomeAssistant, entry: Entry) -> str:
    outcomes: dict[str, str] = entry["delivery"]
    # Failures first, so that none is cut off.
    targets = sorted(outcomes, key=lambda target: not outcomes[target].startswith(FAILED))
    lines = [_delivery(hass, entry, target) for target in targets[:_MAX_TARGETS]]
    if len(targets) > _MAX_TARGETS:
        lines.append(Text("inbox.more", count=len(targets) - _MAX_TARGETS))
    return "\n".join(f"- {in_language(hass, line)}" for line in lines)


def _delivery(hass: HomeAssistant, entry: Entry, target: str) -> str:
    named = in_language(hass, target_name(hass, target))
    name = Text("inbox.sidebar") if target == BUILT_IN else _as_text(named)
    outcome: str = entry["delivery"][target]
    if outcome in _OUTCOMES:
        return Text("join.labelled", label=name, text=_OUTCOMES[outcome])
    cause = _cause(hass, failure_cause(outcome))
    if target in entry.get("retrying", ()):
        return Text("inbox.retrying", name=name, cause=cause)
    return Text("inbox.failed", name=name, cause=cause)


def _cause(hass: HomeAssistant, cause: str) -> str:
    return _as_text(one_line(in_language(hass, cause), _MAX_CAUSE))


def _as_text(text: str) -> str:
    return _IMPLICIT_MARKUP.sub(r"\\\g<0>", escape_markdown(text))
