"""Reads a group's members, and makes one history of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...common.text import listed
from ..aggregate.mask import Mask
from ..aggregate.series import SeriesBuilder
from ..caveats import TELLING_SHARE, Caveat, Caveats, SharedNotes, is_telling, lacks_of, when_in
from ..compare.likeness import heard_until
from ..models import (
    Cost,
    Coverage,
    EntityHistory,
    Group,
    Kind,
    MeterBasis,
    Origin,
    Query,
    Series,
    Target,
)
from ..problems import Problem
from ..records import Gaps, SourceCoverage, Stretch, heard_in
from ..sources.entity import ASSUMED
from ..sources.gaps import unarchived_among
from .states import MAX_CHANGES, Trail, any_member
from .totals import Totals, is_amount, mean_watts

# Takes a member, and how many changes of state may still be held.
type Read = Callable[[Target, int], EntityHistory | Trail | Problem]

_MOST_NAMED = 3
_some = partial(listed, limit=_MOST_NAMED)
# Of unlike things, each member's own figures are shown if there are no more than this.
_MOST_PARTS = 6
# Of the members' caveats, so many different ones of each kind are passed on.
_MOST_OF_A_KIND = 2
# These speak of keys that only a member has.
_MEMBERS_OWN = (Caveat.LATE_START, Caveat.GLITCH, Caveat.HOURLY)


class GroupBuilder:
    """One group in a query's window."""

    def __init__(
        self, key: str, group: Group, query: Query, mask: Mask | None, temperature_unit: str
    ) -> None:
        self._key = key
        self._group = group
        self._query = query
        self._mask = mask
        self._temperature_unit = temperature_unit
        self._totals: Totals | None = None
        # Without their buckets. A sign of -1 marks a part that belongs to another group.
        self._histories: list[tuple[int, EntityHistory]] = []
        self._coverages: list[SourceCoverage] = []
        self._trails: list[Trail] = []
        self._problems: list[Problem] = []
        self._members: list[str] = []
        self._caveats = Caveats()
        self._room = MAX_CHANGES

    def read(self, read: Read) -> None:
        """Read every member."""
        for member in self._group.members:
            self._read_member(member, read)

    def _read_member(self, member: Target, read: Read) -> None:
        self._members.append(member.id)
        if self._take(read(member, self._room), 1):
            for part in self._parts_elsewhere(member):
                self._take(read(part, self._room), -1)
            return
        # A sum that has no data holds none of its parts.
        for part in self._group.within.get(member.id, ()):
            self._read_member(part, read)

    def _parts_elsewhere(self, member: Target) -> Iterator[Target]:
        yield from self._group.elsewhere.get(member.id, ())
        for part in self._group.within.get(member.id, ()):
            yield from self._parts_elsewhere(part)

    def _take(self, found: EntityHistory | Trail | Problem, sign: int) -> bool:
        """Take what was read, and tell whether that is any data."""
        if isinstance(found, Problem):
            self._problems.append(found)
            return False
        if isinstance(found, Trail):
            self._trails.append(found)
            self._room -= len(found.states)
            return True
        series, cost = found.series, found.cost
        assert series
        if self._totals is None:
            self._totals = Totals(series, self._temperature_unit, is_alike=self._group.is_alike)
        amount = self._totals.add(found, series, sign)
        hours = series.buckets.get("hour", ())
        own = SourceCoverage(
            id=found.id,
            start=found.coverage.start,
            end=heard_until(found, self._query.window),
            heard=heard_in(Stretch(it.start, it.end) for it in hours if it.values),
            amount=amount if is_amount(series) else None,
        )
        self._coverages += own, *(found.basis.sources if found.basis else ())
        cost = cost and replace(cost, buckets={})
        self._histories.append(
            (sign, replace(found, rows=None, series=replace(series, buckets={}), cost=cost))
        )
        return True

    def result(self, new_builder: Callable[[float], SeriesBuilder]) -> EntityHistory | Problem:
        """Return the group's history. `new_builder` adds states up from a moment on."""
        if not (self._trails or self._totals):
            return replace(self._problems[0], id=self._key)
        history = self._of_numbers(self._totals) if self._totals else self._of_states(new_builder)
        window, sources = self._query.window, list(self._sources())
        whole = Stretch(history.coverage.start, max(source.end or 0 for source in sources))
        # One that is unavailable has said so itself.
        unsaid = set(self._members) - {it.id for _, it in self._histories if it.gaps.unavailable}
        own = (source for source in sources if source.id in unsaid)
        lacks = list(
            lacks_of(own, whole, window, leeway=TELLING_SHARE * (window.end - window.start))
        )
        if lacks:
            self._caveats.add(Caveat.GROUP, f"Incomplete: {_some(lacks, style='list_of_clauses')}.")
        return replace(history, basis=MeterBasis(sources=sources, lacks=lacks))

    def _history(self, series: Series, coverage: Coverage) -> EntityHistory:
        return EntityHistory(
            id=self._key,
            name=self._group.name,
            unit=series.unit,
            coverage=coverage,
            caveats=self._caveats,
            series=series,
            members=self._members,
        )

    def _of_numbers(self, totals: Totals) -> EntityHistory:
        histories = [history for _, history in self._histories]
        series, cost = totals.series(), self._cost(totals)
        has_parts = not totals.is_alike and len(histories) <= _MOST_PARTS
        self._pass_caveats_on(histories, series)
        self._caveats.add(Caveat.GROUP, *self._notes(totals, is_answered=bool(has_parts and cost)))
        origins = {history.coverage.origin for history in histories}
        coverage = Coverage(
            start=min(history.coverage.start for history in histories),
            origin=origins.pop() if len(origins) == 1 else Origin.MIXED,
            hourly_until=max(history.coverage.hourly_until or 0 for history in histories) or None,
            is_archived=any(history.coverage.is_archived for history in histories),
        )
        runs = [history.runs for history in histories if history.runs and totals.is_alike]
        loads = [
            (sign, mean_watts(it, self._query.window, self._mask)) for sign, it in self._histories
        ]
        has_load = series.kind.is_meter and all(watts is not None for _, watts in loads)
        return replace(
            self._history(series, coverage),
            cost=cost,
            parts=histories if has_parts else [],
            mean_watts=sum(sign * (watts or 0) for sign, watts in loads) if has_load else None,
            runs=max(runs, key=lambda item: bool(item.missing_run_at), default=None),
            counted_from=min(filter(None, (it.counted_from for it in histories)), default=None),
            counted_until=min(filter(None, (it.counted_until for it in histories)), default=None),
        )

    def _cost(self, totals: Totals) -> Cost | None:
        known, unknown = [], []
        for sign, history in self._histories:
            if history.cost and history.cost.amount is not None:
                known.append((sign, history.cost))
            elif history.series and is_amount(history.series):
                unknown.append(history.id)
        if (cost := totals.cost(known)) and unknown:
            self._caveats.add(
                Caveat.COST, f"The cost leaves out {_some(unknown)}, for which none is known."
            )
            return replace(cost, is_partial=True)
        return cost

    def _notes(self, totals: Totals, *, is_answered: bool) -> Iterator[str]:
        if not (totals.is_alike or is_answered):
            yield "Its members measure unlike things, so only costs add up. Select one class."
        if self._trails:
            yield f"Left out, as they have no numbers: {_some([it.id for it in self._trails])}."
        if deducted := [history.id for sign, history in self._histories if sign < 0]:
            yield f"Less {_some(deducted)}, which is metered within it but is elsewhere."
        # A meter catches up, but a power or a mean lacks that time.
        gaps = {
            history.id: series.unavailable_seconds
            for _, history in self._histories
            if (series := history.series) and series.kind is Kind.MEASUREMENT
            if not history.gaps.unavailable
        }
        yield from self._gap_notes(gaps)

    def _gap_notes(self, gaps: dict[str, float]) -> Iterator[str]:
        if away := [key for key in gaps if is_telling(gaps[key], self._query.counted_seconds)]:
            yield f"{_some(away)} had no value for up to unavailable_seconds."

    def _pass_caveats_on(self, histories: list[EntityHistory], series: Series) -> None:
        """Add the members' caveats, each with the members that it is about."""
        note = self._caveats.add
        for kind in set(Caveat).difference(_MEMBERS_OWN):
            notes = SharedNotes()
            for history in histories:
                notes.add(history.id, history.caveats.of_kind(kind))
            texts = notes.written(among=len(histories), most_named=_MOST_NAMED)
            note(kind, *texts[:_MOST_OF_A_KIND])
            unsaid = list(notes.ids_by_note.values())[_MOST_OF_A_KIND:]
            if others := {key for ids in unsaid for key in ids}:
                note(kind, f"Asked alone, {_some(sorted(others))} would have such a note too.")
        if faulty := [history.id for history in histories if Caveat.GLITCH in history.caveats]:
            text = (
                f"A false reading of {_some(faulty)} is left out. The Energy dashboard counts it."
            )
            note(Caveat.GLITCH, text)
        if series.kind is Kind.MEASUREMENT:
            note(Caveat.HOURLY, *max(it.caveats.of_kind(Caveat.HOURLY) for it in histories))

    def _of_states(self, new_builder: Callable[[float], SeriesBuilder]) -> EntityHistory:
        trails, window = self._trails, self._query.window
        start, outages = min(trail.times[0] for trail in trails), trails[0].outages
        series = any_member(trails, start, lambda: new_builder(start))
        if outages:
            self._caveats.add(Caveat.GAP, f"Home Assistant was off {when_in(outages, window)}.")
        if assumed := [trail.id for trail in trails if trail.is_assumed]:
            self._caveats.add(Caveat.GAP, f"{_some(assumed)}: {ASSUMED}")
        if missed := {trail.id: trail.unarchived for trail in trails if trail.unarchived}:
            self._caveats.add(Caveat.GAP, unarchived_among(missed, window))
        # Time that was not recorded is no drop-out of the member.
        unseen = {
            it.id: it.unseen_seconds(self._mask) if it.unarchived else series.no_data_seconds
            for it in trails
        }
        gaps = {
            it.id: max(0, it.gap_seconds(window.end, self._mask) - unseen[it.id]) for it in trails
        }
        self._caveats.add(Caveat.GAP, *self._gap_notes(gaps))
        series = replace(
            series, unavailable_seconds=max(gaps.values()), no_data_seconds=max(unseen.values())
        )
        coverage = Coverage(start=start, is_archived=any(it.is_archived for it in trails))
        return replace(self._history(series, coverage), gaps=Gaps(unrecorded=outages))

    def _sources(self) -> Iterator[SourceCoverage]:
        """Yield how much of the window each member covers, for a comparison to go by."""
        window = self._query.window
        yield from (SourceCoverage(id=problem.id) for problem in self._problems)
        for trail in () if self._totals else self._trails:
            end = window.end if trail.states[-1] else trail.times[-1]
            heard = heard_in(trail.stretches(window.end, has_value=True))
            yield SourceCoverage(id=trail.id, start=trail.times[0], end=end, heard=heard)
        yield from self._coverages
