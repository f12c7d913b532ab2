"""Makes one history of what was read of a group's members."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...common.text import listed
from ..aggregate.mask import Mask
from ..aggregate.series import SeriesBuilder
from ..caveats import Caveat, Caveats, is_telling, when_in
from ..models import Coverage, EntityHistory, Kind, MeterBasis, Series, SourceCoverage, Target
from ..problems import Problem
from ..records import Gaps
from ..window import Window
from .states import MAX_CHANGES, Trail, any_member
from .totals import Part, add_caveats, add_costs, add_coverage, add_series, frame

_MOST_NAMED = 3
# Of unlike things, each member's own figures are shown if there are no more than this.
_MOST_PARTS = 6


class GroupBuilder:
    """Takes a group's members one after another. `window` is the time that they are read for."""

    def __init__(self, target: Target, window: Window, mask: Mask | None) -> None:
        self._target = target
        self._window = window
        self._mask = mask
        self._parts: list[Part] = []
        self._trails: list[Trail] = []
        self._problems: list[Problem] = []
        self._caveats = Caveats()
        # For the changes of further members.
        self.room = MAX_CHANGES

    def add(self, found: EntityHistory | Trail | Problem, sign: int) -> None:
        """Take a member, or with a sign of -1 a part of one that belongs to another group."""
        match found:
            case Problem():
                self._problems.append(found)
            case Trail():
                self._trails.append(found)
                self.room -= len(found.states)
            case EntityHistory(series=Series() as series):
                self._parts.append(Part(replace(found, rows=None), series, sign))

    def result(
        self, temperature_unit: str, new_builder: Callable[[float], SeriesBuilder]
    ) -> EntityHistory | Problem:
        """Return the group's history. `new_builder` adds states up from a moment on."""
        target = self._target
        if not self._trails and not any(part.sign > 0 for part in self._parts):
            return replace(self._problems[0], id=target.id)
        history = self._of_parts(temperature_unit) if self._parts else self._of_trails(new_builder)
        sources = list(self._sources())
        lacks = list(self._lacks(sources, history.coverage.start))
        if lacks:
            named = listed(lacks, limit=_MOST_NAMED, style="list_of_clauses")
            self._caveats.add(Caveat.GROUP, f"Incomplete: {named}.")
        return replace(history, basis=MeterBasis(sources=sources, lacks=lacks))

    def _history(self, series: Series, coverage: Coverage) -> EntityHistory:
        assert self._target.group
        return EntityHistory(
            id=self._target.id,
            name=self._target.group.name,
            unit=series.unit,
            coverage=coverage,
            caveats=self._caveats,
            series=series,
            members=[member.id for member in self._target.members],
        )

    def _of_parts(self, temperature_unit: str) -> EntityHistory:
        parts, caveats = self._parts, self._caveats
        histories = [part.history for part in parts]
        series = None if self._trails else add_series(parts, temperature_unit)
        cost = add_costs(parts, caveats)
        add_caveats(histories, caveats)
        is_shown = series is None and not self._trails and len(parts) <= _MOST_PARTS
        if series is None and not (is_shown and cost):
            text = (
                "Its members are of unlike units, so only costs add up. Select one kind or class."
            )
            caveats.add(Caveat.GROUP, text)
        if series and series.kind is Kind.MEASUREMENT:
            caveats.add(Caveat.HOURLY, *max(it.caveats.of_kind(Caveat.HOURLY) for it in histories))
        if deducted := [part.history.id for part in parts if part.sign < 0]:
            named = listed(deducted, limit=_MOST_NAMED)
            caveats.add(Caveat.GROUP, f"Less {named}, which is metered within it but is elsewhere.")
        runs = [history.runs for history in histories if history.runs]
        return replace(
            self._history(series or frame(parts), add_coverage(histories)),
            cost=cost,
            parts=histories if is_shown else [],
            runs=max(runs, key=lambda it: bool(it.missing_run_at)) if runs and series else None,
            counted_from=min(filter(None, (it.counted_from for it in histories)), default=None),
            counted_until=min(filter(None, (it.counted_until for it in histories)), default=None),
        )

    def _of_trails(self, new_builder: Callable[[float], SeriesBuilder]) -> EntityHistory:
        trails, window = self._trails, self._window
        start, outages = min(trail.times[0] for trail in trails), trails[0].outages
        series = any_member(trails, start, lambda: new_builder(start))
        if outages:
            self._caveats.add(Caveat.GAP, f"Home Assistant was off {when_in(outages, window)}.")
        # While Home Assistant is off, no member has a value.
        gaps = {it.id: it.gap_seconds(window.end, self._mask) for it in trails}
        gaps = {key: max(0, seconds - series.no_data_seconds) for key, seconds in gaps.items()}
        if away := [key for key, seconds in gaps.items() if is_telling(seconds, window)]:
            named = listed(away, limit=_MOST_NAMED)
            self._caveats.add(Caveat.GAP, f"{named} had no value for up to unavailable_seconds.")
        series = replace(series, unavailable_seconds=max(gaps.values()))
        history = self._history(series, Coverage(start=start))
        return replace(history, gaps=Gaps(unrecorded=outages))

    def _sources(self) -> Iterator[SourceCoverage]:
        """Yield how much of the window each member covers, for a comparison to go by."""
        end = self._window.end
        yield from (SourceCoverage(id=problem.id) for problem in self._problems)
        yield from (SourceCoverage(id=it.id, start=it.times[0], end=end) for it in self._trails)
        for history, _, _ in self._parts:
            own = [SourceCoverage(id=history.id, start=history.coverage.start, end=end)]
            yield from history.basis.sources if history.basis else own

    def _lacks(self, sources: list[SourceCoverage], start: float) -> Iterator[str]:
        members = {member.id for member in self._target.members}
        for source in (source for source in sources if source.id in members):
            if source.start is None:
                yield f"{source.id} has no data"
            elif is_telling(source.start - start, self._window):
                yield f"{source.id} has no data before {self._window.iso(source.start)}"
