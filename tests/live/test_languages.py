"""On a real process, a push is in one language: the home's if we have it, and else English."""

import re

import pytest

from scripts.harness.probe import PHONE, phone_log
from scripts.harness.process import wait_for
from scripts.harness.untidy.home import untidy_home
from scripts.harness.untidy.things import IDS, plan

TOOL = "manage_event_subscription"
CHANGES = {"Front door contact Door": "on", "Radiator": "cool", "Desk Temperature": "21.5"}
CAUSES = {"de": "Durch Demo.", "fr": "By Demo."}
PUSHES = {
    "de": [
        "Haustürkontakt wurde um 12:00 geöffnet.",
        "Heizkörper (Wohnzimmer) hat um 12:00 von „Heizen“ auf „Kühlen“ gewechselt.",
        "Schreibtisch Temperatur (Büro) hat um 12:00 von „20,5 °C“ auf „21,5 °C“ gewechselt.",
    ],
    "fr": [
        "Front door contact opened at 12:00.",
        "Radiator (Living Room) changed from Heat to Cool at 12:00.",
        "Desk Temperature (Office) changed from 20.5 °C to 21.5 °C at 12:00.",
    ],
}


@pytest.mark.parametrize("language", PUSHES)
def test_a_push_is_in_one_language(tmp_path, language):
    domains = {"binary_sensor": [], "climate": []}
    with untidy_home(tmp_path, language, plan(language), **domains) as home:
        watched = [IDS[label] for label in CHANGES]
        arguments = {"name": "Watch", "event_type": "state_changed", "entity_filter": watched}
        assert home.api.call_tool(TOOL, action="create", notify=PHONE, **arguments)["success"]

        for entity_id, state in zip(watched, CHANGES.values(), strict=True):
            attributes = home.api.request(f"/api/states/{entity_id}").json()["attributes"]
            home.api.set_state(entity_id, state, **attributes)

        wait_for(lambda: len(phone_log(home)) == len(CHANGES), "the pushes")
        texts = [re.sub(r"\d\d:\d\d", "12:00", push["message"]) for push in phone_log(home)]
        assert texts == [f"{text} {CAUSES[language]}" for text in PUSHES[language]]
        assert home.log_problems() == []
