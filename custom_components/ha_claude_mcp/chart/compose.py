"""Decides what goes into which panel, and says what was left out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
import unicodedata

from ..history.aggregate.periods import CALENDAR_SECONDS, HABIT_LABELS
from ..history.caveats import shown_name
from ..history.figures import state_groups
from ..history.models import STEPS, Bucket, EntityHistory, Kind, Query, Resolution, Series
from ..history.window import Window
from ..home.conditions import Threshold
from .axes import bar_axis, habit_axis, time_axis
from .canvas import PALETTE
from .earlier import beside, counterparts, median_of, moved
from .model import Chart, Label, Plot, StateWords, Strip, Style, Trace
from .traces import duration_traces, number_trace, share_traces

# The curves that a chart needs. A step is two pixels wide.
RESOLUTION = Resolution(steps=540, max_entities=12)
MAX_PLOTS = 5
MAX_STRIPS = 12
_USUAL_BARS = 100
_HABIT_WORDS = {"hour_of_day": "hour of the day", "day_of_week": "day of the week"}
_THERMOSTAT_WORDS = {
    "current_temperature": "measured",
    "current_humidity": "measured",
    "temperature": "target",
    "humidity": "target",
    "target_temp_low": "low target",
    "target_temp_high": "high target",
    "hvac_action": "action",
}


def compose(
    query: Query, entities: list[EntityHistory], state_words: Mapping[str, StateWords]
) -> tuple[Chart | None, list[str]]:
    """Return the chart of these entities, if they have anything to show, and notes."""
    with_curves = [entity for entity in entities if entity.curves]
    drawable = [entity for entity in with_curves if _curves_with_values(entity)]
    if not drawable:
        return None, ["There is no chart: the window holds no values to draw."]
    composer = _Composer(query, drawable, state_words)
    shown = sum(composer.add(entity) for entity in drawable)
    notes = []
    if blank := len(with_curves) - len(drawable):
        notes.append(f"The chart leaves out {blank} of the entities for having no values to draw.")
    if shown + blank < len(entities):
        notes.append(
            f"The chart has room for {shown} of these {len(entities)} entities, taken in order. "
            "Ask about the others separately."
        )
    has_bars = any(plot.style is Style.BARS for plot in composer.plots.values())
    if has_bars and query.period in CALENDAR_SECONDS and composer.bar_period != query.period:
        notes.append(f"The chart's bars are per {composer.bar_period}; finer ones cannot be drawn.")
    return composer.chart(), notes


def _curves_with_values(entity: EntityHistory) -> list[Series]:
    return [curve for curve in entity.curves if curve.has_values]


class _Composer:
    """Collects entities into panels."""

    def __init__(
        self, query: Query, entities: list[EntityHistory], state_words: Mapping[str, StateWords]
    ) -> None:
        self._query = query
        self._state_words = state_words
        self._habit = _HABIT_WORDS.get(query.period)
        self._names = Counter(shown_name(entity.name) for entity in entities)
        window = query.window
        first = min(min(entity.coverage.start for entity in entities), window.end - 60)
        # A few days of data in a window of a year would be a smudge at the edge.
        mostly_empty = window.end - first < (window.end - window.start) / 4
        self._start = first if mostly_empty and not query.compare else window.start
        self.bar_period = self._bar_period(entities)
        self.plots: dict[object, Plot] = {}
        self._strips: list[Strip] = []

    def _bar_period(self, entities: list[EntityHistory]) -> str:
        meters = [curve for entity in entities for curve in entity.curves if curve.kind.is_meter]
        meters += [
            other
            for entity in entities
            for curve in entity.curves
            if curve.kind.is_meter
            for _, other in counterparts(entity.compared, curve)
        ]
        periods = [
            name for name in CALENDAR_SECONDS if all(name in item.buckets for item in meters)
        ]
        seconds = self._query.window.end - self._start
        shortest = CALENDAR_SECONDS.get(self._query.period, seconds / _USUAL_BARS)
        return next((name for name in periods if CALENDAR_SECONDS[name] >= shortest), "month")

    def add(self, entity: EntityHistory) -> bool:
        """Add all of an entity, if there is room for all of it."""
        panels = list(self._panels(entity))
        strips = [panel for _, panel in panels if isinstance(panel, Strip)]
        plots = [(key, panel) for key, panel in panels if isinstance(panel, Plot)]
        sizes = Counter[object]()
        for key, plot in [*self.plots.items(), *plots]:
            sizes[key] += len(plot.traces)
        if (
            len(self._strips) + len(strips) > MAX_STRIPS
            or len(sizes) > MAX_PLOTS
            or any(size > len(PALETTE) for size in sizes.values())
        ):
            return False
        self._strips += strips
        for key, plot in plots:
            if (shared := self.plots.setdefault(key, plot)) is not plot:
                shared.traces += plot.traces
                shared.thresholds |= plot.thresholds
        return True

    def _panels(self, entity: EntityHistory) -> Iterator[tuple[object, Plot | Strip]]:
        """Yield a panel for each curve, with a key that is equal for those that share one."""
        curves = _curves_with_values(entity)
        for curve in curves:
            label, buckets = self._label(entity, curve), self._buckets(curve)
            words = {} if curve.attribute else self._state_words.get(entity.id, {})
            if curve.kind is not Kind.DISCRETE:
                plot = self._empty_plot(
                    curve, entity.threshold if curve is entity.curves[0] else None
                )
                plot.traces.append(number_trace(curve, buckets, label))
                plot.traces += self._earlier_numbers(entity, curve, label)
                yield (plot.style, unicodedata.normalize("NFKC", plot.title.text)), plot
            elif not self._habit:
                strip = Strip(label, share_traces(curve, buckets, words))
                yield (entity.id, curve.attribute), strip
                for window, other in counterparts(entity.compared, curve)[:1]:
                    traces = share_traces(other, self._buckets(other), words)
                    traces = [moved(trace, window, self._query.window) for trace in traces]
                    yield (entity.id, curve.attribute, window), Strip(_dated(label, window), traces)
            # A thermostat's mode that never changed is no habit, and is not worth a panel.
            elif curve is curves[-1] or len(state_groups(curve)) > 1:
                yield (entity.id, curve.attribute), self._stacks(curve, label, words)
                for window, other in counterparts(entity.compared, curve)[:1]:
                    plot = self._stacks(other, _dated(label, window), words)
                    yield (entity.id, curve.attribute, window), plot

    def _stacks(self, curve: Series, label: Label, words: StateWords) -> Plot:
        traces, unit = duration_traces(curve, self._buckets(curve), words)
        return Plot(_with_words(label, f"{unit} in all"), Style.STACKS, traces)

    def _earlier_numbers(self, entity: EntityHistory, curve: Series, label: Label) -> list[Trace]:
        """Return the trace of the compared period, if there is one."""
        is_typical = self._query.compare == "typical"
        traces = []
        for window, other in counterparts(entity.compared, curve):
            name = _with_words(label, "typical") if is_typical else _dated(label, window)
            trace = replace(number_trace(other, self._buckets(other), name), is_earlier=True)
            if not self._habit:
                trace = moved(trace, window, self._query.window)
            if curve.kind.is_meter:
                trace = beside(trace, self._buckets(curve))
            traces.append(trace)
        # A median of directions would point south for a north wind.
        if is_typical and traces:
            return [] if curve.kind is Kind.DIRECTION else [median_of(traces)]
        return traces

    def _buckets(self, curve: Series) -> list[Bucket]:
        if self._habit:
            return curve.buckets[self._query.period]
        return curve.buckets[self.bar_period if curve.kind.is_meter else STEPS]

    def _label(self, entity: EntityHistory, curve: Series) -> Label:
        name = shown_name(entity.name)
        if self._names[name] > 1:
            name = entity.id
        if (attribute := curve.attribute) is None:
            return Label(name, entity.id)
        words = attribute.replace("_", " ")
        if entity.id.startswith(("climate.", "humidifier.", "water_heater.")):
            words = _THERMOSTAT_WORDS.get(attribute, words)
        return Label(f"{name}: {words}", f"{entity.id}: {words}" if words.isascii() else entity.id)

    def _empty_plot(self, curve: Series, threshold: Threshold | None) -> Plot:
        kind, unit = curve.kind, curve.unit
        if kind.is_meter:
            # A threshold is about a meter's reading, which bars do not show.
            per = "in all" if self._habit else f"per {self.bar_period}"
            title = f"{unit or 'Change'} {per.replace('5minute', '5 minutes')}"
            return Plot(Label(title), Style.BARS)
        if kind is Kind.DIRECTION:
            plot = Plot(Label("Direction"), Style.COMPASS)
        else:
            plot = Plot(Label(unit or "Value"), Style.HABIT if self._habit else Style.LINE)
        if threshold:
            bounds = {"above": threshold.above, "below": threshold.below}
            plot.thresholds = {word: value for word, value in bounds.items() if value is not None}
        return plot

    def chart(self) -> Chart:
        """Return the chart of what has been added."""
        query, window = self._query, self._query.window
        start, end = (datetime.fromtimestamp(at, window.zone) for at in (self._start, window.end))
        title = f"{_date_and_time(start)} to {_date_and_time(end)} ({window.zone})"
        remarks = []
        if self._start > window.start:
            remarks.append(Label("The window begins earlier, but holds no data before this."))
        if query.only_if:
            conditions = " and ".join(map(str, query.only_if))
            entities = " and ".join(item.left.subject for item in query.only_if)
            remarks.append(Label(f"Only while {conditions}", f"Only at times set by {entities}"))
        if query.has_hours:
            days = (day[:3].title() for day in query.days)
            remarks.append(Label(f"Only {' '.join([*days, str(query.hours or '')])}".strip()))
        if any(trace.is_earlier for plot in self.plots.values() for trace in plot.traces):
            remarks.append(Label("Pale: the compared time, laid over this one."))
        if query.period in HABIT_LABELS:
            title = f"By {self._habit}, {title}"
            axis = for_bars = habit_axis(query.period)
        else:
            axis = time_axis(self._start, window.end, window.zone)
            for_bars = bar_axis(self._start, window.end, window.zone, self.bar_period)
        plots = list(self.plots.values())
        return Chart(title, remarks, axis=axis, bar_axis=for_bars, plots=plots, strips=self._strips)


def _with_words(label: Label, words: str) -> Label:
    return Label(f"{label.text}, {words}", f"{label.fallback}, {words}")


def _dated(label: Label, window: Window) -> Label:
    start = datetime.fromtimestamp(window.start, window.zone)
    return _with_words(label, f"from {start:%a} {start.day} {start:%b %Y}")


def _date_and_time(local: datetime) -> str:
    return f"{local:%a} {local.day} {local:%b %Y %H:%M}"
