"""Which view takes which arguments, and what answers it."""

from collections.abc import Awaitable, Callable

from ...common.errors import RefusedError
from ...common.text import Text, joined
from ...history.models import Query
from ...history.reply.episodes_table import async_episodes_table
from ...history.reply.now_table import async_now_table
from ...history.reply.timeline_table import async_timeline_table
from ...history.reply.unusual_table import async_unusual_table
from ...history.reply.view_table import ViewTable
from ...history.views.portion import Portion
from ...home.access import Access
from ..arguments import Arguments

SUMMARY = "summary"
# Left out with a note where they do not apply. Any other would change what was asked.
_ONLY_FORM = ("period", "minimal_response", "significant_changes_only", "chart")
_WINDOW = ("start_time", "end_time")
_STRETCHES = ("merge_gap_seconds", "min_seconds")
_FOR_ALL = {"view", "sort", "limit"}
_TAKES = {
    SUMMARY: {
        *(*_WINDOW, *_STRETCHES, "attribute", "above", "below", "only_if"),
        *("period", "minimal_response", "significant_changes_only", "chart", "compare"),
    },
    "now": {"state", "attribute", "above", "below"},
    "timeline": {*_WINDOW, "state", "only_if"},
    "episodes": {*_WINDOW, *_STRETCHES, "state", "attribute", "above", "below", "only_if"},
    "unusual": {*_WINDOW},
}
VIEW_NAMES = tuple(_TAKES)


TABLE_VIEWS: dict[str, Callable[[Access, Query, Portion], Awaitable[ViewTable]]] = {
    "timeline": async_timeline_table,
    "now": async_now_table,
    "episodes": async_episodes_table,
    "unusual": async_unusual_table,
}


def drop_unused(arguments: Arguments) -> list[str]:
    """Remove the arguments that the view does not take, and return notes on them, or refuse."""
    view = arguments.get("view", SUMMARY)
    unused = sorted(arguments.keys() - _TAKES[view] - _FOR_ALL)
    for name in unused:
        value = arguments.pop(name)
        asks_nothing = value == [] or (value == 0 and name in _STRETCHES)
        if not asks_nothing and name not in _ONLY_FORM:
            others = joined(
                Text("join.or"), (key for key, takes in _TAKES.items() if name in takes)
            )
            raise RefusedError(Text("history.view_takes_no", view=view, name=name, others=others))
    return [f"view={view} does not use {', '.join(unused)}."] if unused else []
