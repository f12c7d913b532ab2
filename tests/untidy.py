"""What is asked of the untidy home, in process and of a real one, and the manual's recipes."""

from pathlib import Path
import re

from scripts.harness.untidy.things import LABELS, of_kind

MANUAL = Path(__file__).parents[1] / "docs" / "alerts.md"

LIT = {"Sofa LED strip", "Shelf LED strip", "Garage Light"}
LOW = {"Kitchen window Battery", "Bedroom heating Battery", "Freezer sensor Battery state"}
WASHER = {"Washing machine", "Washing machine Power", "Washing machine Energy"}
# In English and in German: further arguments of `view=now`, and what a person would pick.
QUESTIONS = (
    ("doors and windows", "Türen und Fenster", {}, of_kind("door", "window", "door|window")),
    ("doors, windows", "Türen, Fenster", {}, of_kind("door", "window", "door|window")),
    ("doors", "Türen", {}, of_kind("door")),
    ("all the windows", "alle Fenster", {}, of_kind("window")),
    ("doors|windows", "Türen|Fenster", {"state": "open"}, set()),
    ("locks", "Schlösser", {}, of_kind("lock")),
    ("lights", "Lampen", {}, of_kind("light")),
    ("lights", "Licht", {"state": "on"}, LIT),
    ("living room lights", "Licht im Wohnzimmer", {}, LIT - {"Garage Light"}),
    ("batteries", "Batterien", {}, of_kind("battery")),
    ("low batteries", "Batterie", {"below": 20}, LOW),
    ("leak sensors", "Wassermelder", {}, of_kind("leak")),
    ("leak", "Leck", {"state": "on"}, set()),
    ("smoke detectors", "Rauchmelder", {"state": "off"}, of_kind("smoke")),
    ("hazards", "Gefahren", {}, of_kind("leak", "smoke", "hazard")),
    ("motion", "Bewegungsmelder", {}, of_kind("motion")),
    ("temperature", "Temperaturen", {}, of_kind("temperature")),
    ("humidity", "Luftfeuchtigkeit", {}, of_kind("humidity")),
    ("living room temperature", "Temperatur Wohnzimmer", {}, {"Lounge climate Temperature"}),
    ("bedroom temperature", "Temperatur im Schlafzimmer", {}, {"Bedroom heating"}),
    ("bathroom temperature", "Badtemperatur", {}, {"Shower wall"}),
    ("office temperature", "Büro Temperatur", {}, {"Desk Temperature"}),
    ("outside temperature", "Außentemperatur", {}, {"Outdoor module Temperature"}),
    ("freezer temperature", "Gefrierschranktemperatur", {}, {"Freezer sensor Temperature"}),
    ("appliances", "Verbraucher", {}, of_kind("appliance")),
    ("front door", "Haustür", {"state": "closed"}, {"Front door contact Door"}),
    ("front door", "Haustuer", {"state": "locked"}, {"Front door"}),
    ("front door", "Haustür", {}, {"Front door contact Door", "Front door"}),
    ("garage door", "Garagentor", {}, {"Garage door"}),
    ("kitchen window", "Küchenfenster", {}, {"Kitchen window Door"}),
    ("fridge door", "Kühlschranktür", {}, {"Fridge door Door"}),
    ("washing machine", "Waschmaschine", {}, WASHER),
    ("washer", "Waschmaschine", {"below": 5}, {"Washing machine Power"}),
    ("dishwasher", "Geschirrspüler", {"below": 5}, {"Spülmaschine Power"}),
    ("car battery", "Fahrzeug Batterie", {}, {"Blue Lightning Battery level"}),
    ("charger", "Charger", {}, {"go-eCharger Power", "go-eCharger Total energy"}),
)


def labels_in(reply):
    """Return the labels of a reply's entities, in order."""
    assert reply["success"], reply
    ids = reply.get("entities") or [row[0] for row in reply["rows"]]
    return [LABELS[entity_id] for entity_id in ids]


def recipes():
    """Return the arguments of each recipe in the manual, by what it tells."""
    table = MANUAL.read_text().partition("## Recipes")[2].partition("\n## ")[0]
    found = {}
    for row in re.findall(r"^\|.*`.*", table, re.MULTILINE)[1:]:
        name, selector, rest = (cell.strip() for cell in row.strip("|").split("|"))
        arguments = dict(item.split("=", 1) for item in re.findall("`(.+?)`", rest))
        arguments |= {"entity_filter": selector.strip("`")} if selector else {}
        found[name] = {"name": name, "event_type": "state_changed"} | arguments
    return found
