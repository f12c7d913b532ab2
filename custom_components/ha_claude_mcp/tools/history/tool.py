"""The get_history tool: arguments to a query, results to a page, and the page to a chart."""

from functools import partial

from ...chart.render import NOTES_ROOM, async_render
from ...common.errors import quote
from ...common.replies import MAX_REPLY_CHARACTERS, Reply
from ...common.text import Text
from ...history.reader import async_stream
from ...history.views.base import TableView
from ...history.views.runner import VIEWS, TablePosition, async_table_page
from ...history.views.summary import Position, build_page
from ..arguments import Arguments
from ..tool import Call, Outcome, Tool
from .arguments import ARGUMENTS, DESCRIPTION
from .request import Request, read_request

# For what is added to a page: success, an error, and the position in the cursor.
_ENVELOPE_ROOM = 450
# For the key of a table's last row, in the cursor.
_KEY_ROOM = 1000


async def _async_run(call: Call, arguments: Arguments) -> Outcome:
    request = read_request(arguments)
    room = MAX_REPLY_CHARACTERS - len(request.cursor_at(request.position)) - _ENVELOPE_ROOM
    if isinstance(request.position, TablePosition):
        return Outcome(await _async_table(call, request, request.position, room - _KEY_ROOM))
    return await _async_summaries(call, request, request.position, room)


async def _async_summaries(call: Call, request: Request, position: Position, room: int) -> Outcome:
    asked_at = call.hass.loop.time()
    query = request.query()
    if request.wants_chart:
        room -= NOTES_ROOM
    limit = request.arguments.get("limit")
    fill_page = partial(build_page, position=position, room=room, notes=request.notes, limit=limit)
    page = await async_stream(call.access, query, fill_page)

    reply, png = page.reply, None
    if request.wants_chart and position.summarised:
        reply["notes"].append("There is no chart on this page: it comes with the summaries.")
    elif request.wants_chart:
        png, chart_notes = await async_render(call.hass, query, page.entities, asked_at=asked_at)
        reply["notes"] += chart_notes
    if page.next:
        reply["next_cursor"] = request.cursor_at(page.next)
    has_answer = page.entities or page.entities_follow or position != Position()
    return Outcome(_as_failure(reply) if "problems" in reply and not has_answer else reply, png)


async def _async_table(call: Call, request: Request, position: TablePosition, room: int) -> Reply:
    view = VIEWS[request.view]
    assert issubclass(view, TableView)
    page = await async_table_page(
        view,
        call.access,
        request.query(),
        position=position,
        limit=request.arguments.get("limit"),
        room=room,
        notes=request.notes,
    )
    if page.next:
        page.reply["next_cursor"] = request.cursor_at(page.next)
    return (
        _as_failure(page.reply) if "problems" in page.reply and not page.has_answer else page.reply
    )


def _as_failure(reply: Reply) -> Reply:
    """Make the first problem the error of a reply that has nothing else."""
    item, problem = next(iter(reply["problems"].items()))
    more = Text("problem.see_others") if len(reply["problems"]) > 1 else ""
    error = Text("join.labelled", label=quote(item), text=problem["error"]) + more
    return {"success": False, "error": error, **reply}


GET_HISTORY = Tool("get_history", "Home history", DESCRIPTION, ARGUMENTS, _async_run, True)
