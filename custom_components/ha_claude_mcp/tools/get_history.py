"""The get_history tool."""

from dataclasses import astuple
from functools import partial

from homeassistant.helpers.json import json_bytes
from homeassistant.util import dt as dt_util

from ..common.conditions import CONDITIONS, Condition, Threshold
from ..common.errors import RefusedError, quote
from ..common.replies import MAX_REPLY_CHARACTERS, bad_cursor, decode_cursor, encode_cursor, size_of
from ..common.secrets import is_secret
from ..common.values import BOOLEAN, NUMBER, Reader, choice, items, text
from ..history.chart.render import NOTES_ROOM, async_render
from ..history.database import async_commit, async_read
from ..history.lookup import MAX_ENTITIES, Snapshot
from ..history.page import read_page
from ..history.periods import PERIODS
from ..history.query import Position, Query, checksum
from ..history.window import Window, on_tick, read_window
from .arguments import Argument, Arguments, read_arguments
from .tool import Call, Outcome, Tool

DESCRIPTION = """\
Answers any question about the home's past, over any span, in one call. Each entity gets a \
summary of the whole window: read the answer there, and do not add up rows.
- Measurements: mean, min, max, min_at, max_at, first, last; power also energy_kwh.
- Meters (energy, gas, water): change is the amount used.
- Other states: per state seconds, count, longest_seconds, last_at. Thermostats also summarise \
measured and target temperature and hvac_action.
Examples:
- How long did the AC run yesterday, how often? start_time=yesterday, end_time=today, period=total
- When did CO2 peak, how long above 1000? above=1000, period=total; read max_at, threshold
- Energy per month in 2026? start_time=2026-01-01, end_time=2027-01-01, period=month
- When was the door last opened? start_time=30d, period=total; read states.on.last_at
- Did the heating run while the window was open? attribute=hvac_action, \
only_if=["binary_sensor.window=on"]; read states.heating
- Coldest room last night? entity_id=sensor.*temperature*, start_time=yesterday 22:00, \
end_time=today 07:00, period=total
- When do we use most power? start_time=4w, period=hour_of_day
Binary sensors are on (open, detected) or off. If unsure of an id, give a name or pattern: \
a miss returns suggestions. If covered_from is given, say that data begins only then."""

ARGUMENTS = (
    Argument(
        "entity_id",
        # Repeats are kept, because they may be parts of names with commas.
        Reader({"type": "string"}, items(MAX_ENTITIES, unique=False).read),
        "Comma-separated entity ids, * patterns, statistic ids, names, aliases or area:Kitchen.",
        required=True,
    ),
    Argument(
        "start_time",
        text(64),
        "Local time with no Z (2026-02-16T08:00), a date (its 00:00), today, yesterday, or a span "
        "back from now: 20m, 24h, 7d, 2w. Default: 24 h before the end.",
    ),
    Argument(
        "end_time",
        text(64),
        "Same forms; not included, so a whole day ends on the next date. Default: now.",
    ),
    Argument(
        "period",
        choice(*PERIODS),
        "auto (default): rows if they fit, else buckets. total: the summary alone. raw: every "
        "row, paged. hour_of_day, day_of_week: habits. Others: calendar buckets.",
    ),
    Argument("attribute", text(100), "Read this attribute in place of the state."),
    Argument("above", NUMBER, "Adds how long and how often the value was above this."),
    Argument("below", NUMBER, "Adds how long and how often the value was below this."),
    Argument(
        "only_if", CONDITIONS, "Count only the time when all hold: entity_id=state (or !=, <, >)."
    ),
    Argument("minimal_response", BOOLEAN, "Default true. False: every row has its attributes."),
    Argument("significant_changes_only", BOOLEAN, "True drops attribute-only rows."),
    Argument("chart", BOOLEAN, "True adds a PNG chart."),
    Argument("cursor", text(8000), "The previous page's next_cursor."),
)

_DEFAULTS: Arguments = {
    "period": "auto",
    "minimal_response": True,
    "significant_changes_only": False,
    "only_if": [],
}
# For what is added to a page: success, an error, and the position in the cursor.
_ENVELOPE_ROOM = 450
# A cursor carries only_if, and must leave room for an answer.
MAX_ONLY_IF_BYTES = 2000


async def _async_run(call: Call, arguments: Arguments) -> Outcome:
    asked = arguments.pop("entity_id")
    chart = arguments.pop("chart", False)
    zone = dt_util.get_default_time_zone()
    fingerprint = checksum(",".join(asked).lower())
    now = dt_util.utcnow().timestamp()
    notes: list[str] = []
    if cursor := arguments.pop("cursor", None):
        arguments, start, end, position = _resume(cursor, fingerprint, arguments, now)
        window = Window(start, end, zone)
    else:
        window, notes = read_window(
            arguments.pop("start_time", None), arguments.pop("end_time", None), now, zone
        )
        position = Position()
    query = _query(asked, window, arguments, chart)

    def cursor_at(place: Position) -> str:
        return encode_cursor(fingerprint, arguments, window.start, window.end, *astuple(place))

    asked_at = call.hass.loop.time()
    notes += await async_commit(call.hass)
    named = asked + [condition.entity_id for condition in query.only_if]
    snapshot = await Snapshot.async_take(call.access, named)
    room = MAX_REPLY_CHARACTERS - size_of(notes) - len(cursor_at(position)) - _ENVELOPE_ROOM
    room -= NOTES_ROOM if chart else 0
    page = await async_read(
        call.hass, partial(read_page, query=query, snapshot=snapshot, position=position, room=room)
    )
    reply = page.reply
    png, chart_notes = await async_render(call.hass, query, page, asked_at) if chart else (None, [])
    reply["notes"] = notes + reply["notes"] + chart_notes
    if page.next:
        reply["next_cursor"] = cursor_at(page.next)
    if not (page.answers or page.answers_follow or cursor) and (problems := reply.get("problems")):
        item, problem = next(iter(problems.items()))
        more = " See problems for the other items." if len(problems) > 1 else ""
        reply = {"success": False, "error": f"{quote(item)}: {problem['error']}{more}", **reply}
    return Outcome(reply, png)


def _query(asked: list[str], window: Window, arguments: Arguments, chart: bool) -> Query:
    arguments = _DEFAULTS | arguments
    if (attribute := arguments.get("attribute")) and is_secret(attribute):
        raise RefusedError(f"attribute: {quote(attribute)} may hold a code or a token.")
    if len(json_bytes(arguments["only_if"])) > MAX_ONLY_IF_BYTES:
        raise RefusedError(f"only_if: the limit is {MAX_ONLY_IF_BYTES:,} bytes in all.")
    return Query(
        asked,
        window,
        period=arguments["period"],
        minimal=arguments["minimal_response"],
        significant_only=arguments["significant_changes_only"],
        attribute=attribute,
        threshold=Threshold.of(arguments.get("above"), arguments.get("below")),
        only_if=tuple(map(Condition.parse, arguments["only_if"])),
        chart=chart,
    )


def _resume(
    cursor: str, fingerprint: int, given: Arguments, now: float
) -> tuple[Arguments, float, float, Position]:
    """Unpack a cursor. It carries the first page's arguments, and its window stays fixed."""
    made_for, first, start, end, *place = decode_cursor(
        cursor, int, dict, float, float, int, float, int, int
    )
    position = Position(*place)
    in_range = -1e6 < start < end < now + 3600 and 0 <= position.moment < end
    if not in_range or min(position.skip, position.summarised) < 0:
        raise bad_cursor()
    first = read_arguments(ARGUMENTS[1:-1], first)
    differing = [
        name
        for name, value in given.items()
        if name not in ("start_time", "end_time") and first.get(name, _DEFAULTS.get(name)) != value
    ]
    if made_for != fingerprint or differing:
        raise RefusedError(
            f"cursor: it was made for another {next(iter(differing), 'entity_id')}. "
            "Repeat the first call's arguments, or leave the cursor out to start again."
        )
    return first, on_tick(start), on_tick(end), position


GET_HISTORY = Tool("get_history", "Home history", DESCRIPTION, ARGUMENTS, _async_run, True)
