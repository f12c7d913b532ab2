"""Show both tools on a sample home in a real Home Assistant."""

import argparse
from contextlib import suppress
from datetime import datetime, timedelta
import json
from pathlib import Path
import sys
from tempfile import TemporaryDirectory
import textwrap
import time

from scripts.harness.archive import purge, wait_for_copy
from scripts.harness.client import Client, Json, tool_payload
from scripts.harness.process import USERNAME, HomeAssistant, interrupt_on_termination, wait_for
from scripts.harness.sample_home import sample_home
from scripts.harness.sample_story import ZONE

SHOWN_CHARACTERS = 900
# The question, the call, and how each row of its table reads.
TABLE_QUESTIONS = [
    (
        "Is anything open or unlocked?",
        {
            "view": "now",
            "entity_id": "doors, windows, locks",
            "state": "on",
        },
        "{name}: {state} since {since}.",
    ),
    (
        "Who turned the heating up?",
        {
            "view": "timeline",
            "entity_id": "domain:climate",
            "start_time": "yesterday",
            "end_time": "today",
        },
        "{time}: {detail}, by {by}.",
    ),
    (
        "When did the washing machine last run, for how long, and how many kWh?",
        {
            "view": "episodes",
            "entity_id": "washing machine power",
            "start_time": "7d",
            "above": 5,
            "merge_gap_seconds": 300,
            "limit": 1,
        },
        "At {start}, for {seconds} seconds, with {energy_kwh} kWh.",
    ),
    (
        "Is anything wrong or unusual?",
        {"view": "unusual", "entity_id": "*"},
        "{name}: {finding} since {since}.",
    ),
]
HISTORY_QUESTIONS = [
    (
        "How warm was the living room yesterday?",
        {
            "entity_id": "sensor.living_room_temperature",
            "start_time": "yesterday",
            "end_time": "today",
            "period": "total",
        },
        "{summary[mean]:.1f} {unit} on average, between {summary[min]} and {summary[max]}.",
    ),
    (
        "How often was the front door opened this week?",
        {"entity_id": "binary_sensor.front_door", "start_time": "7d", "period": "total"},
        "{summary[states][on][count]} times, last at {summary[states][on][last_at]}.",
    ),
    (
        "Did we use more energy in the last seven days than in the seven before?",
        {"entity_id": "energy:home", "start_time": "7d", "compare": "previous", "period": "total"},
        "{summary[change]:.1f} {unit} for {summary[cost]:.2f} {summary[currency]}: "
        "{compared[difference][change]:+.1f} {unit}.",
    ),
]
# A month that is well past, and its end.
MONTH = (datetime.now(ZONE).date() - timedelta(days=120)).replace(day=1)
NEXT_MONTH = (MONTH + timedelta(days=31)).replace(day=1)
LAST_YEAR = {"view": "episodes", "start_time": "1y"}
# Only the archive can answer these.
OLD_QUESTIONS = [
    (
        f"How often was the door opened in {MONTH:%B}?",
        {
            "entity_id": "binary_sensor.front_door",
            "start_time": MONTH.isoformat(),
            "end_time": NEXT_MONTH.isoformat(),
            "period": "total",
        },
        "{summary[states][on][count]} times.",
    ),
    (
        "When did the smoke alarm last go off?",
        LAST_YEAR | {"entity_id": "smoke alarms", "state": "on", "limit": 1},
        "At {start}, for {seconds} seconds.",
    ),
    (
        "How many days was I at the office this year?",
        LAST_YEAR | {"entity_id": "person.anna", "state": "Office", "limit": 1},
        "On {overall[person.anna][days]} days in the last 12 months, most recently from {start}.",
    ),
    (
        "When were we away?",
        LAST_YEAR | {"entity_id": "zone.home", "state": "0", "min_seconds": 86400},
        "From {start} to {end}.",
    ),
]
MANAGE = "manage_event_subscription"
DOOR_SUBSCRIPTION = {
    "name": "Front door",
    "event_type": "state_changed",
    "entity_filter": ["binary_sensor.front_door"],
    "to_state": ["on"],
    "description": "Say that the front door opened.",
}

BRIEFING = {"name": "Morning briefing", "event_type": "state_changed", "at": ["07:00"]}


def ask(api: Client, question: str, tool: str, arguments: Json) -> Json:
    """Call a tool through the official client, and show both sides."""
    print(f"\n{question}\n  > {tool} {json.dumps(arguments)}")
    payload = tool_payload(api.sdk_session([(tool, arguments)])["results"][0])
    text = json.dumps(payload, ensure_ascii=False)
    shown = textwrap.shorten(text, SHOWN_CHARACTERS, placeholder=f" ... ({len(text)} characters)")
    print(textwrap.fill(shown, 100, initial_indent="  < ", subsequent_indent="    "))
    if not payload["success"]:
        sys.exit(f"{tool} failed")
    return payload


def answer_from_history(api: Client, question: str, arguments: Json, answer: str) -> None:
    """Ask, and word each row of the table or else the one entity."""
    reply = ask(api, question, "get_history", arguments)
    if "columns" in reply:
        found = [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
    else:
        found = list(reply["entities"].values())
    if not found:
        sys.exit("Nothing was found")
    for item in found:
        print(f"  = {answer.format_map(reply | item)}")


def tour(api: Client) -> None:
    """Read history, preview a briefing, make a door alert, set it off and read the inbox."""
    for question in (*TABLE_QUESTIONS, *HISTORY_QUESTIONS, *OLD_QUESTIONS):
        answer_from_history(api, *question)

    briefing = {"action": "preview", **BRIEFING}
    today = ask(api, "What would a morning briefing say today?", MANAGE, briefing)
    print(textwrap.indent(today["message"], "  | "))

    preview = {"action": "preview", **DOOR_SUBSCRIPTION}
    if not ask(api, "How often would a door alert have fired?", MANAGE, preview)["matches"]:
        sys.exit("The preview found nothing")
    ask(
        api, "Tell me when the front door opens.", MANAGE, {"action": "create", **DOOR_SUBSCRIPTION}
    )
    print("\nThe front door opens. Home Assistant shows this notification:")
    api.call_service("input_boolean.turn_on", entity_id="input_boolean.front_door")
    for notification in wait_for(api.notifications, "the notification"):
        print(textwrap.indent(f"{notification['title']}\n{notification['message']}", "  | "))
    if not ask(api, "Did anything happen?", MANAGE, {"action": "events"})["events"]:
        sys.exit("The inbox is empty")


def keep_running(home: HomeAssistant) -> None:
    """Say how to get in, and wait."""
    print(
        f"\nHome Assistant is running at {home.url}"
        f"\nLog in as {USERNAME} with the password {home.password}"
        "\n\nConnect Claude Code:"
        f"\n  claude mcp add --transport http home {home.api.endpoint}"
        f' --header "Authorization: Bearer {home.api.token}"'
        f"\n\nCtrl-C stops the demo and deletes its config folder, {home.folder}"
    )
    while (status := home.process.wait()) == 100:  # Home Assistant asks to be restarted.
        home.restart()
    sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit after the tour")
    parser.add_argument("--port", type=int, default=8123, help="default: 8123, or a free one")
    options = parser.parse_args()
    interrupt_on_termination()

    print("==> Generating a sample home and starting Home Assistant")
    with (
        TemporaryDirectory() as folder,
        sample_home(Path(folder), whole_year=True, port=options.port) as home,
    ):
        print("==> Adding the integration through its config flow")
        added = time.time()
        home.api.add_integration()
        wait_for_copy(home, added)
        print("==> The archive has copied the recorder's year. Purging the recorder to ten days")
        purge(home, keep_days=10)
        tour(home.api)
        if problems := home.log_problems():
            sys.exit("The log reports problems:\n" + "".join(problems))
        if options.check:
            print("\nThe tour passed.")
            return
        with suppress(KeyboardInterrupt):
            keep_running(home)


if __name__ == "__main__":
    main()
