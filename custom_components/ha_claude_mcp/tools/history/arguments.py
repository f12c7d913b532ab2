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
Answers any question about the home, now or years back, in one call. Let it compute: never add up \
or scan rows.
now: what is it, and since when?
- Anything open? kind:door|window|lock, state=on
- Low batteries? batteries, below=20
- What is here? *
timeline: what happened, who did it (by), why an automation failed or did not run.
- Why on at night? hall light, between=23:00-06:00
episodes: each run or stay, newest first. overall has count, usual_start, cost, mean_cost.
- How often, what does a wash cost? washing machine, start_time=1mo, limit=1
- Usual times, or days, at the office? Alex, state=Office, start_time=1y, limit=1
- When were we away? zone.home, state=0, start_time=1y, min_seconds=86400
trend: is it changing, since when, when will it be empty or pass above/below?
- Using more lately? freezer
- Has standby risen? energy:home, between=02:00-05:00
unusual: anything wrong or odd? *. Slow changes show only in trend.
summary (default): how much, how long, how often. Meters: change is the use, with cost. Power: \
energy_kwh. States: seconds, count. Buttons: count. Automations: runs. period=total unless you \
need rows.
- CO2 peak, time above 1000? above=1000
- More than last week? start_time=this week, compare=previous
- What used most? appliances, sort=-energy_kwh, limit=5; which room: add group_by=area
- Best solar day? energy:solar, start_time=this year, period=day, sort=-change, limit=1
- This month's bill? energy:home, start_time=this month, end_time=next month, period=total
- All bills together? energy:home,energy:gas,energy:water, group_by=all
- Gas per degree? energy:gas, against=outdoor temperature
- Charging when cheap? car charger, against=electricity price
- Heating with a window open? attribute=hvac_action, only_if=["windows=open"]
- When do we use most? start_time=4w, period=hour_of_day
Energy dashboard: energy:home (self_sufficiency_percent), :grid, :export, :solar (self_used), \
:battery, :gas, :water, :unmetered.
A binary sensor's on is open, wet or low. A null by means not known."""

# Repeats are kept, because they may be parts of names with commas.
_ENTITIES = Items(MAX_ENTITIES, unique=False, json_type="string")
_SECONDS = WholeNumber(0, 31 * 86400)

ARGUMENTS = vol.Schema(
    {
        required(
            "entity_id",
            "No id is needed: a name (front door), a kind (kitchen lights), kind:, area:, floor:, "
            "label:, device:, class:, domain:, ids, * patterns. Commas add, | is either, & is "
            "both, ! leaves out. Prefer kind: to class: (door, window, lock, light, temperature, "
            "humidity, battery, leak, smoke, hazard, motion, appliance).",
        ): _ENTITIES,
        optional("view", "Default: summary."): Choice(*VIEWS),
        optional(
            "start_time",
            "Local time with no Z (2026-02-16T08:00); the beginning of a date, 2026-11, today, "
            "yesterday, monday, this week, last month; or a span back from now: 20m, 24h, 7d, "
            "3mo, 1y. Default: 24 h before the end; trend: 14mo.",
        ): String(64),
        optional(
            "end_time",
            "Same forms; not included, so a whole day ends on the next date. Default: now. "
            "In the future, meters add projected.",
        ): String(64),
        optional("between", "Only these local hours count, such as 22:00-06:00."): BETWEEN,
        optional("days", "Only these weekdays count: sat, mon-fri."): DAYS,
        optional(
            "period",
            "auto (default): rows if they fit, else buckets. total (default with sort, compare, "
            "group_by, against): the summary alone. raw: every row, paged. "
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
            "with != none) or id.attribute, and the right of < or > another id, or id-2.",
        ): CONDITIONS,
        optional(
            "merge_gap_seconds", "episodes, counts: stretches at most this far apart are one."
        ): _SECONDS,
        optional("min_seconds", "episodes, counts: then shorter ones are dropped."): _SECONDS,
        optional(
            "compare",
            "summary: adds compared, with difference and percent. previous (like for like), a span "
            "back (1w, 1y), or typical (the same hours on comparable days).",
        ): String(16),
        optional(
            "group_by",
            "summary, trend: one result for each. Amounts add up, measurements are averaged, a "
            "state holds while any member is in it.",
        ): Choice("area", "floor", "label", "all"),
        optional(
            "against", "summary: one other entity. Adds relation, by default over 90 days."
        ): String(255),
        optional(
            "sort",
            "Rank by a summary key or column: -change is highest first, min lowest first, "
            "-difference with compare. For one entity with a period, ranks its buckets.",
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
