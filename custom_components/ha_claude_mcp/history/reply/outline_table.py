"""Words the outline of a selection, within a fixed size."""

from ...common.replies import Reply, count_fitting
from ...home.items import Facet
from ..views.outline import Outline
from .texts import shortened

# Each part's key, and the characters that it may take.
_PARTS = {
    Facet.FLOOR: ("floors", 500),
    Facet.AREA: ("areas", 2200),
    Facet.LABEL: ("labels", 1000),
    Facet.CLASS: ("classes", 1400),
    Facet.DOMAIN: ("domains", 900),
}
_AREAS_BY_FLOOR_ROOM = 1500
_NAME_SIZE = 100


def format_outline(outline: Outline) -> tuple[Reply, list[str]]:
    """Return the outline, with the largest groups first, and notes on it."""
    body: Reply = {}
    notes = [
        "Too many for one page, so outline counts them all. Narrow entity_id with floor:, area:, "
        "label:, class: or domain: and a name from it."
    ]
    for facet, (key, room) in _PARTS.items():
        groups = outline.counts[facet].most_common()
        entries = [(shortened(name, _NAME_SIZE), count) for name, count in groups]
        fitting = count_fitting(entries, room)
        body[key] = dict(entries[:fitting])
        if fitting < len(entries):
            notes.append(f"outline leaves out the {len(entries) - fitting:,} smallest {key}.")
    floors = list(outline.areas_by_floor.items())
    if floors and count_fitting(floors, _AREAS_BY_FLOOR_ROOM) == len(floors):
        body["areas_by_floor"] = outline.areas_by_floor
    return body, notes
