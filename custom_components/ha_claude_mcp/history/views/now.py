"""`view=now`: each entity's present state, and since when. Only `since` needs the recorder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
import time
from typing import Self, override

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, floor_registry as fr, label_registry as lr

from ...common.errors import RefusedError
from ...common.replies import Reply, count_fitting
from ...common.text import Text
from ...home.access import Access
from ...home.conditions import GAP_STATES, attribute_as_state
from ...home.items import Facet
from ...home.listing import Listing
from ...home.particulars import last_changed_by, particulars_text
from ...home.redact import holds_a_secret, scrub
from ...home.values import Value, ValueReader
from ..caveats import shortened
from ..lookup import Lookup, Snapshot, question_of
from ..models import Query, Target
from ..problems import Problem, Reason
from ..rank.order import Unit
from ..recorder.executor import (
    ANSWER_SECONDS,
    RECORDER_BEHIND,
    Budget,
    OutOfTimeError,
    async_commit,
    async_read,
)
from ..recorder.present import read_since, unconfirmed_since
from ..signal import without_secrets
from .base import CellType, Column, Portion, Rows, Shortlist, TableView
from .now_filter import Doubt, Reading, apply_filters, filter_notes

# Roughly what a page has room for, and what a row takes besides its id, name and state.
_PAGE_CHARACTERS = 17_000
_ROW_CHARACTERS = 75
# The outline is the answer to a large question; these rows only show what ids and names look like.
_ROWS_WITH_OUTLINE = 50

# Under their own names, so that each works as `attribute`.
_TELLING_ATTRIBUTES = {
    "climate": (
        *("hvac_action", "current_temperature", "temperature"),
        *("target_temp_low", "target_temp_high", "preset_mode"),
    ),
    "cover": ("current_position",),
    "event": ("event_type",),
    "fan": ("percentage", "preset_mode"),
    "humidifier": ("action", "current_humidity", "humidity"),
    "media_player": ("media_title", "media_artist", "app_name"),
    "valve": ("current_position",),
    "water_heater": ("current_temperature", "temperature"),
    "weather": ("temperature", "temperature_unit", "humidity"),
}
_SET_POINTS = {"climate": "temperature", "humidifier": "humidity", "water_heater": "temperature"}

# Each part's key, and the characters that it may take.
_OUTLINE_PARTS = {
    Facet.FLOOR: ("floors", 500),
    Facet.AREA: ("areas", 2200),
    Facet.LABEL: ("labels", 1000),
    Facet.KIND: ("kinds", 300),
    Facet.CLASS: ("classes", 1400),
    Facet.DOMAIN: ("domains", 900),
}
_AREAS_BY_FLOOR_ROOM = 1500
_NAME_SIZE = 100


class NowView(TableView[Reading]):
    """The constructor selects and filters the entities. That is slow, so it runs on a thread."""

    name = "now"
    arguments = ("state", "attribute", "above", "below")
    columns = (
        Column("entity_id", lambda row: row.state.entity_id),
        Column("name", lambda row: row.listing.name, size=200),
        Column("area", lambda row: row.listing.area_name, size=200),
        Column("class", lambda row: row.device_class, size=40),
        Column(
            "state",
            lambda row: row.measured.text if row.measured else row.value,
            CellType.READING,
            size=255,
            is_kept=True,
        ),
        Column("unit", lambda row: row.typed.unit, size=40),
        Column("since", lambda row: row.since and row.since.time, CellType.TIME),
        Column(
            "may_be_earlier",
            lambda row: (row.since and row.since.may_be_earlier) or None,
            CellType.NUMBER,
        ),
        Column("detail", lambda row: row.detail),
        Column("kind", lambda row: _kind_of(row.listing), size=40),
    )
    is_live = True

    @classmethod
    @override
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        hass = access.hass
        # A statistic has no present state, so the recorder need not list them.
        snapshot = replace(await Snapshot.async_take(access, query.items), with_statistics=False)
        lookup = Lookup(Budget(hass, time.monotonic() + ANSWER_SECONDS), snapshot)
        unit = hass.config.units.temperature_unit
        try:
            view = await hass.async_add_executor_job(cls, lookup, query, portion, unit)
        except OutOfTimeError:
            raise RefusedError(Text("history.stopping")) from None
        if view._traits:
            view._outline = _outline(hass, view._traits)
        if view.rows.items and not query.attribute:
            await view._async_fill_in(access)
        return view

    def __init__(
        self, lookup: Lookup, query: Query, portion: Portion, temperature_unit: str
    ) -> None:
        super().__init__(
            query,
            lookup.resolve(
                query.items, question_of(query), is_any_size=True, with_hints=query.with_hints
            ),
        )
        readings, lacking = self._readings(lookup, temperature_unit)
        self._filtered = filtered = apply_filters(
            readings, query, temperature_unit=temperature_unit
        )
        if lacking:
            filtered.doubts[Doubt.NO_ATTRIBUTE] = lacking
        # How many entities have each trait, if one page is not enough for them all.
        self._traits: Counter[str] = Counter()
        self._outline: tuple[Reply, list[str]] | None = None
        is_first_page = portion.after is None and not portion.is_whole
        if is_first_page and _count_fitting(filtered.kept) < len(filtered.kept):
            self._traits.update(chain.from_iterable(item.listing.traits for item in filtered.kept))
            if not query.states and not query.threshold:
                portion = replace(portion, most=min(portion.most, _ROWS_WITH_OUTLINE))
        self.rows = _page(filtered.kept, portion)
        self._is_recorder_unread = False
        self._is_recorder_behind = False

    def _readings(
        self, lookup: Lookup, temperature_unit: str
    ) -> tuple[list[Reading], list[Reading]]:
        """Return the entities' values, and apart from those the ones that lack the attribute."""
        attribute = self.query.attribute
        readings: list[Reading] = []
        lacking: list[Reading] = []
        for item in self.selection.items:
            if not isinstance(item, Target):
                continue
            if not item.state or not item.listing:
                self.problems.append(replace(lookup.unknown(item.id), reason=Reason.NO_STATE))
            elif attribute:
                reading = _attribute_reading(item.listing, item.state, attribute)
                has_it = reading.value or attribute in item.state.attributes
                (readings if has_it else lacking).append(reading)
            elif holds_a_secret(item.state):
                self.problems.append(Problem(id=item.id, reason=Reason.WITHHELD))
            else:
                measured = self._measured(item, temperature_unit)
                readings.append(
                    Reading(item.listing, item.state, item.state.state, measured=measured)
                )
        return readings, lacking

    def _measured(self, target: Target, temperature_unit: str) -> Value | None:
        """Return a thermostat's reading, if it was selected for that or meets a bound."""
        query = self.query
        attribute = query.attribute_judged(target) or (None if query.states else target.reading)
        if attribute is None:
            return None
        value = ValueReader(attribute, temperature_unit).of_state(target.state)
        return None if value.text == STATE_UNAVAILABLE else value

    async def _async_fill_in(self, access: Access) -> None:
        """Give the rows their details, and the time since which they have been so."""
        hass, page = access.hass, self.rows.values
        try:
            is_behind = bool(await async_commit(hass))
            job = partial(read_since, states=[row.state for row in page])
            recorded, self._is_recorder_behind = await async_read(hass, job), is_behind
        except RefusedError:
            recorded, self._is_recorder_unread = {}, True
        for row in page:
            since = recorded.get(row.listing.id) or unconfirmed_since(row.state)
            # That is the time of a thermostat's mode, and not of its reading.
            row.since = None if row.measured else since
            # Beside an outline, rows only show what ids and names look like.
            row.detail = None if self._outline else _detail_of(row.state, access)

    @override
    def head(self, page: list[Reading]) -> Reply:
        window = self.query.window
        head: Reply = {"time": window.iso(window.end), "time_zone": str(window.zone)}
        return head | {"outline": self._outline[0]} if self._outline else head

    @override
    def unit_of(self, row: Reading) -> Unit:
        return Unit(row.typed.unit, row.typed.device_class)

    @override
    def notes(self, page: list[Reading]) -> Iterator[str]:
        yield from filter_notes(self._filtered, self.query)
        if self._outline:
            yield from self._outline[1]
        if self._is_recorder_unread:
            yield "The recorder could not be read, so since may be only the last restart."
        if self._is_recorder_behind:
            yield RECORDER_BEHIND


def _attribute_reading(listing: Listing, state: State, attribute: str) -> Reading:
    if (value := state.attributes.get(attribute)) is not None:
        return Reading(
            listing, state, attribute_as_state(without_secrets(value)), is_attribute=True
        )
    return Reading(
        listing, state, state.state if state.state in GAP_STATES else None, is_attribute=True
    )


def _page(readings: list[Reading], portion: Portion) -> Rows[Reading]:
    """Order by id, with hidden and diagnostic entities last, and keep about what a page holds."""
    shortlist: Shortlist[Reading] = Shortlist(portion)
    for reading in readings:
        shortlist.add((0 if reading.listing.is_primary else 1, reading.listing.id), reading)
    rows = shortlist.rows()
    if portion.is_whole:
        return rows
    fitting = _count_fitting([reading for _, reading in rows.items])
    has_more = rows.has_more or fitting < len(rows.items)
    return replace(rows, items=rows.items[:fitting], has_more=has_more)


def _count_fitting(readings: list[Reading]) -> int:
    room = _PAGE_CHARACTERS
    for count, reading in enumerate(readings):
        texts = (reading.listing.id, reading.listing.name[:200], reading.value or "")
        room -= _ROW_CHARACTERS + sum(map(len, texts))
        if room < 0:
            return count
    return len(readings)


def _kind_of(listing: Listing) -> str | None:
    return "|".join(listing.kinds if listing.is_unsure else listing.kinds[:1]) or None


def _detail_of(state: State, access: Access) -> str | None:
    """Return the few attributes that somebody who asks about an entity wants to hear."""
    if state.state in GAP_STATES:
        return None
    parts = []
    for name in _TELLING_ATTRIBUTES.get(state.domain, ()):
        if (value := state.attributes.get(name)) not in (None, ""):
            label = f"{name} (set to)" if _SET_POINTS.get(state.domain) == name else name
            parts.append(f"{label}: {shortened(scrub(str(value)), 60)}")
    if who := last_changed_by(state.entity_id, state, access.may_read):
        parts.append(f"changed_by (may be of an earlier change): {shortened(who, 60)}")
    parts.append(particulars_text(state.entity_id, state, access.may_read))
    return "; ".join(filter(None, parts)) or None


def _outline(hass: HomeAssistant, traits: Counter[str]) -> tuple[Reply, list[str]]:
    """Count entities by floor, area, label, kind, class and domain. Returns that, and notes."""
    areas = ar.async_get(hass).async_list_areas()
    floors = {floor.floor_id: floor.name for floor in fr.async_get(hass).async_list_floors()}
    names: dict[str, dict[str, str]] = {
        Facet.FLOOR: floors,
        Facet.AREA: {area.id: area.name for area in areas},
        Facet.LABEL: {item.label_id: item.name for item in lr.async_get(hass).async_list_labels()},
    }
    counts: dict[str, Counter[str]] = {facet: Counter() for facet in _OUTLINE_PARTS}
    for trait, count in sorted(traits.items()):
        facet, _, value = trait.partition(":")
        if facet in counts:
            counts[facet][names.get(facet, {}).get(value, value)] += count
    body: Reply = {}
    notes = ["Too many for one page. Narrow entity_id with a name from outline, as in area:NAME."]
    for facet, (key, room) in _OUTLINE_PARTS.items():
        entries = [(shortened(name, _NAME_SIZE), n) for name, n in counts[facet].most_common()]
        fitting = count_fitting(entries, room)
        body[key] = dict(entries[:fitting])
        if fitting < len(entries):
            notes.append(f"outline leaves out the {len(entries) - fitting:,} smallest {key}.")
    by_floor: dict[str, list[str]] = {}
    for area in areas:
        if area.floor_id in floors and area.name in counts[Facet.AREA]:
            by_floor.setdefault(floors[area.floor_id], []).append(area.name)
    if by_floor and count_fitting(list(by_floor.items()), _AREAS_BY_FLOOR_ROOM) == len(by_floor):
        body["areas_by_floor"] = by_floor
    return body, notes
