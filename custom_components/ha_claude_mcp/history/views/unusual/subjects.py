"""The entities to check, as they were at the window's end, and what the checks share."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from homeassistant.core import State

from ....home.items import Facet
from ....home.listing import Group, Listing
from ....home.units import unit_in
from ...recorder.executor import Budget
from ...recorder.recent import RecentStates
from ...records import Stretch
from ...window import Window
from .models import Finding, FindingKind, Limit, Measure

HOUR = 3600
DAY = 86400
# Of states, which the recorder keeps for only a week or ten days.
LEAST_DAYS = 5


@dataclass(frozen=True, slots=True)
class Subject:
    """An entity, and its state at the window's end."""

    listing: Listing
    state: State
    # None if it is not recorded.
    recorded_from: float | None
    # Set if its rows begin later than that: it did not change, and older rows are purged.
    still_until: float | None = None

    @property
    def id(self) -> str:
        """Return the entity's id."""
        return self.listing.id

    @property
    def unit(self) -> str | None:
        """Return its present unit."""
        return unit_in(self.state.attributes)

    @property
    def device(self) -> Group | None:
        """Return its device."""
        return next((group for group in self.listing.groups if group.facet is Facet.DEVICE), None)

    def has_past(self, days: float, *, before: float) -> bool:
        """Tell whether its states go back so far."""
        return self.recorded_from is not None and self.recorded_from <= before - days * DAY

    def finding(self, kind: FindingKind, measure: Measure, **fields: Any) -> Finding:
        """Return a finding about this entity."""
        make = partial(Finding, entity_id=self.id, name=self.listing.name)
        return make(kind=kind, measure=measure, device_class=self.listing.device_class, **fields)


@dataclass(slots=True, kw_only=True)
class Survey:
    """What each check reads from, and where it says how far it got."""

    budget: Budget
    window: Window
    recent: RecentStates
    # When Home Assistant was off, in the window and the weeks before.
    outages: list[Stretch]
    compared: set[str] = field(default_factory=set)
    limits: dict[Limit, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def limit(self, limit: Limit, subject: Subject) -> None:
        """Record why an entity is not judged in full."""
        self.limits[limit][subject.id] = subject.listing.name

    def can_compare(self, subject: Subject) -> bool:
        """Tell whether an entity's states go back far enough for the last day, and keep count."""
        window = self.window
        if subject.id in self.limits[Limit.NOT_RECORDED]:
            return False
        if not subject.has_past(LEAST_DAYS, before=window.start):
            self.limit(Limit.TOO_LITTLE_PAST, subject)
        if has_past := subject.has_past(LEAST_DAYS, before=max(window.start, window.end - DAY)):
            self.compared.add(subject.id)
        return has_past

    def running_seconds(self, start: float, end: float) -> float:
        """Return for how much of [start, end) Home Assistant ran."""
        seconds = end - start
        for stop, restart in self.outages:
            if stop < end and restart > start:
                seconds -= min(restart, end) - max(stop, start)
        return seconds
