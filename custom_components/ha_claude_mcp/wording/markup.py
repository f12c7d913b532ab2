"""Keeps text as text where a notification would read it as markup."""

from collections.abc import Iterable
import html
import re

from ..common.errors import clip, encodable

# Only what can open markup: the rest would make the raw text hard to read.
_MARKDOWN = re.compile(r"[\\`*\[\]<>~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", re.MULTILINE)

_OPENERS = re.compile(r"<(?=[^\s\d=])|\](?=[(\[:])|(?<!\w)@")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)] )", re.MULTILINE)

_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# Control characters, and those that reorder or hide the text after them. Joiners, direction
# marks, variation selectors and tags stay, because emoji and some scripts need them.
_CONTROLS = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u206f\ufeff\ufff9-\ufffb]"
)


def strip_controls(text: str) -> str:
    """Remove control and direction-override characters. Line breaks stay."""
    return _CONTROLS.sub("", _LINE_BREAK.sub("\n", text)).replace("\t", " ")


def clean_title(text: str) -> str:
    """Remove control and direction-override characters, and line breaks."""
    return strip_controls(text).replace("\n", " ")


def one_line(text: str, length: int = 120) -> str:
    """Shorten text and put it on one line, so that it cannot fake a line of the message."""
    return clip(" ".join(strip_controls(encodable(text)).split()), length)


def escape_markdown(text: str) -> str:
    """Escape Markdown and HTML."""
    lines = "\n".join(line.strip() for line in strip_controls(text).splitlines())
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKDOWN.sub(r"\\\g<0>", lines))


def bullets(texts: Iterable[str]) -> str:
    """Return a Markdown list of some plain texts."""
    return "\n".join(f"- {escape_markdown(' '.join(text.split()))}" for text in texts)


def defuse(text: str) -> str:
    """Break tags, links and mentions invisibly, for a reader that may or may not render them."""
    return _OPENERS.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


def escape_android(text: str) -> str:
    """Escape HTML. The app makes the line breaks itself, also of a backslash and an n."""
    return html.escape(text, quote=False).replace("\\", "&#92;")


def escape_slack(text: str) -> str:
    """Escape links and mentions. Slack turns a bare @channel into one too."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")
