"""What the people of the untidy home read: messages and descriptions, in each language."""

import re

import pytest

from custom_components.ha_claude_mcp.common.text import CATALOGUES
from custom_components.ha_claude_mcp.home.things import Kind
from custom_components.ha_claude_mcp.options import Options
from custom_components.ha_claude_mcp.subscriptions.models import Subscription
from custom_components.ha_claude_mcp.ui.form_review import sentence_for
from homeassistant.helpers import entity_registry as er, translation
from homeassistant.util import dt as dt_util
from scripts.harness.untidy.things import IDS
from tests.home.conftest import language, untidy
from tests.untidy import recipes

__all__ = ["language", "untidy"]

DOMAINS = {"binary_sensor", "sensor", "climate", "cover", "event", "light", "lock", "person"}


@pytest.fixture
async def report(watch, hass, untidy):
    for domain in DOMAINS:
        hass.config.components.add(domain)
    await translation.async_load_integrations(hass, DOMAINS)

    async def report(label, *states, **attributes):
        for state in states:
            untidy(label, state, attributes)
            await watch.settle()

    return report


def in_each(*cases):
    """Return each case once in English, once in German, and once for a home that gets English."""
    return [
        (language, *case[:-2], case[-1] if language == "de" else case[-2])
        for case in cases
        for language in ("en", "de", "fr")
    ]


@pytest.mark.parametrize(
    ("language", "label", "states", "expected"),
    in_each(
        (
            *("Front door contact Door", ["on"]),
            "Front door contact opened at 12:00.",
            "Haustürkontakt wurde um 12:00 geöffnet.",
        ),
        (
            *("Boiler leak", ["on"]),
            "Boiler leak (Cellar) detected water at 12:00.",
            "Leck am Kessel (Keller) hat um 12:00 Wasser erkannt.",
        ),
        (
            *("Smoke alarm Smoke", ["on", "off"]),
            "Smoke alarm (Hall) stopped detecting smoke at 12:00.",
            "Rauchmelder (Flur) hat um 12:00 aufgehört, Rauch zu melden.",
        ),
        (
            *("Garage door", ["opening", "open"]),
            "Garage door opened at 12:00.",
            "Garagentor wurde um 12:00 geöffnet.",
        ),
        (
            *("Anna", ["not_home", "School"]),
            "Anna arrived at School at 12:00.",
            "Anna hat um 12:00 „School“ erreicht.",
        ),
        (
            *("Radiator", ["cool"]),
            "Radiator (Living room) changed from Heat to Cool at 12:00.",
            "Heizkörper (Wohnzimmer) hat um 12:00 von „Heizbetrieb“ auf „Kühlbetrieb“ gewechselt.",
        ),
    ),
)
async def test_a_change(watch, report, label, states, expected):
    await watch.subscribe(IDS[label])

    await report(label, *states)

    assert watch.messages[-1] == expected


async def test_every_move_of_a_person(watch, report):
    await watch.subscribe(IDS["Anna"])

    await report("Anna", "not_home", "home", "School", "Work", "not_home", "Work", "home")

    assert [text.removesuffix(" at 12:00.") for text in watch.messages] == [
        *("Anna left home", "Anna came home", "Anna left home and arrived at School"),
        *("Anna left School and arrived at Work", "Anna left Work", "Anna arrived at Work"),
        "Anna came home from Work",
    ]


async def test_a_name_that_a_person_gave_stays_whole(watch, report, hass):
    entity_id = IDS["Kitchen window Door"]
    er.async_get(hass).async_update_entity(entity_id, name="Kitchen window Door")
    await watch.subscribe(entity_id)

    await report(entity_id, "on")

    assert watch.messages == ["Kitchen window Door opened at 12:00."]


@pytest.mark.parametrize(
    ("language", "expected"),
    in_each(
        (
            "Kitchen window is open at 12:00. "
            "At that time: Anna is at School, Radiator (Living room) is heating.",
            "Küchenfenster ist um 12:00 offen. Zu diesem Zeitpunkt: "
            "Anna ist in der Zone „School“, Heizkörper (Wohnzimmer) ist im Heizbetrieb.",
        )
    ),
)
async def test_a_situation(watch, report, expected):
    only_if = ["domain:person!=home", "domain:climate.hvac_action=heating"]
    await watch.subscribe("kind:window", to_state="open", mode="while", only_if=only_if)

    await report("Kitchen window Door", "on")
    await report("Anna", "School")
    await report("Radiator", "heat", hvac_action="heating")

    assert watch.messages == [expected]


@pytest.mark.parametrize(
    ("language", "expected"),
    in_each(
        (
            "Radiator target temperature (Living room) is 25.5 °C at 12:00, above 24.5 °C.",
            "Heizkörper Soll-Temperatur (Wohnzimmer) ist um 12:00 bei 25,5 °C, also über 24,5 °C.",
        )
    ),
)
async def test_an_attribute_has_its_name_and_unit(watch, report, expected):
    await watch.subscribe(IDS["Radiator"], attribute="temperature", above=24.5)

    await report("Radiator", "heat", temperature=25.5)

    assert watch.messages == [expected]


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (
            "on Sunday at 10, which batteries are low",
            "3 batteries are below 20 % at 12:01: Bedroom heating Battery is low, "
            "Freezer sensor Battery state (Cellar) is low, Kitchen window Battery is 8 %.",
        ),
        ("at 22:30, what is unlocked", "Front door is unlocked at 12:01."),
        (
            "if nothing has moved at mum's by 10",
            "Both have been clear of motion for 30 s, as of 12:01: Mum's hall, Mum's kitchen.",
        ),
    ],
)
async def test_a_check(watch, report, recipe, expected):
    arguments = recipes()[recipe] | {"at": "12:01", "days": "tuesday"}
    await watch.create(**arguments | ({"for_seconds": 30} if "for_seconds" in arguments else {}))

    await report("Front door", "unlocked")
    await watch.wait(60)

    assert watch.messages == [expected]


async def test_the_all_clear_of_a_drop_out_says_that_it_is_back(watch, report):
    await watch.subscribe("kind:window", to_state="unavailable", notify_resolved=True)

    await report("Aqara 3 Opening", "unavailable")
    await watch.wait(600, step=60)
    await report("Aqara 3 Opening", "on")
    await watch.wait(120, step=60)

    assert watch.messages == [
        "Aqara 3 (Bedroom) went offline at 12:00. It was closed before.",
        "All clear: Aqara 3 (Bedroom) came back online at 12:10, after 10 min. It is open.",
    ]


async def test_three_rings_add_up_to_three(watch, report):
    await watch.create("class:doorbell")

    for _ in range(3):
        await report("Porch camera Visitor", dt_util.utcnow().isoformat(), event_type="ring")
        await watch.wait(1)
    await watch.wait(60)

    rang = "Porch camera Visitor (Front Door) rang at 12:00."
    assert watch.messages == [
        rang,
        f"{rang} That makes 2 more times since the last message, the first at 12:00.",
    ]


@pytest.mark.parametrize("language", ["de"])
async def test_a_date_is_in_the_order_of_the_language(watch, report):
    await watch.subscribe(IDS["Mailbox Door"], cooldown_seconds=86400)
    await report("Mailbox Door", "on", "off")

    await watch.wait(86400)

    assert watch.messages[1] == "Briefkasten (Außen) wurde um 12:00 am 17.02.2026 geschlossen."


def described(hass, item, **fields):
    record = {"name": "Name", "eventType": "state_changed", "entityFilter": [item]} | fields
    return sentence_for(hass, Subscription.from_record(record), Options.of({}))


@pytest.mark.parametrize(
    ("language", "item", "fields", "expected"),
    in_each(
        (
            *("kind:door & !area:garage", {"toState": ["open"]}),
            "when any door outside Garage becomes “Open”.",
            "wenn etwas vom Typ Tür außerhalb von „Garage“ auf „Geöffnet“ wechselt.",
        ),
        (
            *("kind:leak", {"toState": ["on"]}),
            "when any leak sensor becomes “Wet”.",
            "wenn etwas vom Typ Wassermelder auf „Nass“ wechselt.",
        ),
        (
            *("kind:temperature & !sensor.*", {"below": 4.5}),
            "when any temperature sensor that is not of the type sensor goes below 4.5 °C.",
            "wenn etwas vom Typ Temperatursensor (nicht vom Typ Sensor) unter 4,5 °C geht.",
        ),
        (
            *(f"kind:battery & !{IDS['Radiator Battery']}", {"below": 20}),
            "when any battery other than Radiator Battery goes below 20 %.",
            "wenn etwas vom Typ Batterie außer „Heizkörper Batterie“ unter 20 % geht.",
        ),
    ),
)
async def test_a_description(hass, report, item, fields, expected):
    assert described(hass, item, **fields).endswith(expected)


@pytest.mark.parametrize("language", sorted(CATALOGUES))
async def test_every_kind_and_negation_is_worded(hass, report, language):
    negated = ("area:a", "floor:a", "label:a", "device:a", "class:door", "kind:lock", "light.a*")
    for kind in Kind:
        texts = {described(hass, f"kind:{kind} & !{term}") for term in negated}
        texts |= {described(hass, f"kind:{kind} & {term}") for term in negated[:4]}

        assert all(CATALOGUES[language][f"kind.{kind}"] in text for text in texts)
        assert not any(re.search(r"kind:|!", text) for text in texts)
        assert len(texts) >= len(negated) + 4
