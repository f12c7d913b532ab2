"""What tools/list says of get_history."""

import voluptuous as vol

from ...common.hours import BETWEEN, DAYS
from ...common.validators import Boolean, Choice, Items, Number, String, WholeNumber
from ...history.aggregate.periods import PERIODS
from ...history.lookup import MAX_ENTITIES
from ...history.views.runner import VIEWS
from ...home.conditions import CONDITIONS
from ..arguments import optional, required

DESCRIPTION = """\
Answers any question about the home, past or present, in one call. No id is needed: entity_id \
takes a thing's name (front door), a kind (kitchen lights), kind:, area:, floor:, label:, device:, \
class:, domain:, ids and * patterns. Commas add, | is either, & is both, ! leaves out. Kinds are \
what a household means, so prefer them to class: door, window, lock, light, temperature, humidity, \
battery, leak, smoke, hazard, motion, appliance.
Pick the view:
now: what is it, and since when?
- Anything open or unlocked? entity_id=kind:door|window|lock, state=on
- How warm is it upstairs? entity_id=upstairs temperature
- Low batteries? entity_id=batteries, below=20
- What is in this home? entity_id=*
timeline: what happened, who or what did it (by), why did an automation fail or not run?
- Who turned the heating up? entity_id=domain:climate
- Why did the hall light come on, or not? entity_id=hall light
- While I was out? entity_id=*, only_if=["person.alex!=home"]
episodes: each time that something ran, was open or was beyond a value, newest first.
- Last wash, how long, kWh? entity_id=washing machine, start_time=2w, limit=1
unusual: anything wrong or odd? Offline, silent, low battery, failed, or unlike its past. \
Use entity_id=*
summary (default): how much, how long, how often, over any span. Read each entity's summary, \
and do not add up rows. Measurements: mean, min, max, max_at; power also energy_kwh. Meters: \
change is the amount used. States: seconds, count, last_at. Buttons, doorbells: count. \
Automations: runs.
- AC time yesterday? start_time=yesterday, end_time=today, period=total
- CO2 peak, and time above 1000? above=1000, period=total
- Energy and cost per month? entity_id=energy:home, start_time=this year, period=month
- More than last week? entity_id=energy:home, start_time=this week, compare=previous
- What used most? entity_id=appliances, sort=-energy_kwh, limit=5
- Heating with a window open? attribute=hvac_action, only_if=["windows=open"]
- When do we use most power? start_time=4w, period=hour_of_day
The Energy dashboard's meters: energy:home, energy:grid, energy:export, energy:solar, \
energy:battery, energy:gas, energy:water.
A binary sensor's on is open, wet or low. A null by means not known. If \
covered_from is given, say that data begins only then."""

# Repeats are kept, because they may be parts of names with commas.
_ENTITIES = Items(MAX_ENTITIES, unique=False, json_type="string")
_SECONDS = WholeNumber(0, 31 * 86400)

ARGUMENTS = vol.Schema(
    {
        required(
            "entity_id",
            "Comma-separated words, selectors (area:Kitchen), ids, * patterns or statistic ids.",
        ): _ENTITIES,
        optional("view", "Default: summary."): Choice(*VIEWS),
        optional(
            "start_time",
            "Local time with no Z (2026-02-16T08:00); the beginning of a date, 2026-11, today, "
            "yesterday, monday, this week, last month; or a span back from now: 20m, 24h, 7d, "
            "3mo, 1y. Default: 24 h before the end.",
        ): String(64),
        optional(
            "end_time",
            "Same forms; not included, so a whole day ends on the next date. Default: now.",
        ): String(64),
        optional("between", "Only these local hours count, such as 22:00-06:00."): BETWEEN,
        optional("days", "Only these weekdays count: sat, mon-fri."): DAYS,
        optional(
            "period",
            "auto (default): rows if they fit, else buckets. total (default with sort or "
            "compare): the summary alone. raw: every row, paged. "
            "hour_of_day, day_of_week: habits. Others: calendar buckets.",
        ): Choice(*PERIODS),
        optional(
            "state", "Comma-separated. now, timeline: only these. episodes: what an episode is."
        ): Items(50, json_type="string"),
        optional("attribute", "Read this attribute in place of the state."): String(100),
        optional(
            "above", "summary: adds the time above this. now: a filter. episodes: what one is."
        ): Number(),
        optional("below", "The same, for below this."): Number(),
        optional(
            "only_if",
            "Only the time when all hold: id=state (or !=, <, >). The left may be a selector (any; "
            "with != none) or id.attribute, and the right of < or > another id.",
        ): CONDITIONS,
        optional(
            "merge_gap_seconds", "episodes, counts: stretches at most this far apart are one."
        ): _SECONDS,
        optional("min_seconds", "episodes, counts: then shorter ones are dropped."): _SECONDS,
        optional(
            "compare",
            "summary: adds compared, with the difference. previous (like for like), a span back "
            "(1w, 1y), or typical (the same hours on comparable days).",
        ): String(16),
        optional("group_by", "summary, trend: totals for each. Measurements are averaged."): Choice(
            "area", "floor", "label", "all"
        ),
        optional(
            "against", "summary: one other entity. Adds relation, by default over 90 days."
        ): String(255),
        optional(
            "sort",
            "Rank by a summary key or column: -change is highest first, min lowest first, "
            "-difference with compare.",
        ): String(100),
        optional(
            "limit",
            "Keep the first so many entities or rows: in a timeline, the oldest, "
            "unless sort=-time.",
        ): WholeNumber(1, 100_000),
        optional(
            "minimal_response", "Default true. False: every row has its attributes."
        ): Boolean(),
        optional("significant_changes_only", "True drops attribute-only rows."): Boolean(),
        optional("chart", "True adds a PNG chart."): Boolean(),
        optional("cursor", "The previous page's next_cursor."): String(8000),
    }
)
CARRIED_BY_CURSOR = vol.Schema(
    {key: value for key, value in ARGUMENTS.schema.items() if key not in ("entity_id", "cursor")}
)
