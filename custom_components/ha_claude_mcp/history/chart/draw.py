"""Lays a chart out: title, and then each panel with its legend and axes. Blocks."""

from collections import defaultdict
import math

from .axes import COMPASS, number, value_axis
from .canvas import ALERT, FRAME, GRID, INK, MUTED, PALETTE, RESTING, WHITE, Box, Canvas, Colour
from .marks import Field, paint_plot, paint_strip
from .model import RESTING_STATES, Axis, Chart, Label, Plot, Strip, Style, Trace

WIDTH = 1200
LEFT, RIGHT = 90, 1170
_LINE = 22
_NAME_ROOM = 340
_STRIP_HEIGHT = 24
# By the number of plots; more than these get the last.
_PLOT_HEIGHTS = (380, 250, 200, 160)
_STATE_COLOURS = {
    "cool": PALETTE[0],
    "cooling": PALETTE[0],
    "heat": PALETTE[1],
    "heating": PALETTE[1],
}


def draw(chart: Chart) -> bytes:
    """Return a chart as a PNG."""
    sheet = _Sheet(chart.axis)
    sheet.heading(chart.title, chart.remarks)
    shares_threshold = sum(bool(plot.thresholds) for plot in chart.plots) > 1
    for plot in chart.plots:
        height = _PLOT_HEIGHTS[min(len(chart.plots), len(_PLOT_HEIGHTS)) - 1]
        sheet.plot(plot, _value_axis(plot, shares_threshold=shares_threshold), height)
    for strip in chart.strips:
        sheet.strip(strip, with_times=strip is chart.strips[-1])
    return sheet.canvas.png()


class _Sheet:
    def __init__(self, axis: Axis) -> None:
        self.canvas = Canvas(WIDTH)
        self._axis = axis
        # Where the next thing goes.
        self._y = 0.0

    def heading(self, title: str, remarks: list[Label]) -> None:
        self._y = 8
        self.canvas.extend(self._y + _LINE * (len(remarks) + 2))
        for label, colour in [(Label(title), INK), *((remark, MUTED) for remark in remarks)]:
            self._y += _LINE
            self.canvas.write(label, (LEFT, self._y), colour, RIGHT - LEFT)
        self._y += 8

    def plot(self, plot: Plot, up: Axis, height: int) -> None:
        of_states = plot.style is Style.STACKS
        colours = _state_colours(plot.traces) if of_states else list(PALETTE[: len(plot.traces)])
        field = self._panel(plot.title, plot.traces, colours, height)
        box = field.box
        for tick in up.ticks:
            y = round(box.y(up, tick.at))
            if y < box.bottom:
                self.canvas.fill(Box(LEFT, y, RIGHT, y + 1), GRID if tick.at else FRAME)
            self.canvas.write(Label(tick.text), (LEFT - 8, y + 5), MUTED, LEFT - 10, "r")
        paint_plot(field, plot, up, colours)
        self._thresholds(plot, box, up)
        self._times()

    def strip(self, strip: Strip, *, with_times: bool) -> None:
        colours = _state_colours(strip.traces)
        field = self._panel(strip.title, strip.traces, colours, _STRIP_HEIGHT)
        paint_strip(field, strip.traces, colours)
        if with_times:
            self._times()

    def _panel(
        self, title: Label, traces: list[Trace], colours: list[Colour], height: int
    ) -> Field:
        """Write a title and legend, and return the empty panel under them."""
        self._y += _LINE + 2
        # Room for the worst case, in which each entry takes a line.
        self.canvas.extend(self._y + _LINE * (len(traces) + 2) + height)
        x = LEFT + self.canvas.write(title, (LEFT, self._y), INK, _NAME_ROOM + 100) + 24
        for trace, colour in zip(traces, colours, strict=True):
            x = self._legend_entry(x, trace, colour)
        box = Box(LEFT, self._y + 9, RIGHT, self._y + 9 + height)
        self._y = box.bottom
        self.canvas.extend(self._y + _LINE + 14)
        for tick in self._axis.ticks:
            x = round(box.x(self._axis, tick.at))
            self.canvas.fill(Box(x, box.top, x + 1, box.bottom), GRID)
        self.canvas.fill(Box(LEFT, box.bottom, RIGHT, box.bottom + 1), FRAME)
        return Field(self.canvas, box, self._axis)

    def _legend_entry(self, x: float, trace: Trace, colour: Colour) -> float:
        detail = Label(trace.detail)
        name_width = 18 + self.canvas.measure(trace.label, _NAME_ROOM)
        width = name_width + (8 + self.canvas.measure(detail, _NAME_ROOM) if trace.detail else 0)
        if x + width > RIGHT:
            x, self._y = LEFT, self._y + _LINE
        self.canvas.fill(Box(x, self._y - 11, x + 12, self._y + 1), colour)
        self.canvas.write(trace.label, (x + 18, self._y), INK, _NAME_ROOM)
        if trace.detail:
            self.canvas.write(detail, (x + name_width + 8, self._y), MUTED, _NAME_ROOM)
        return x + width + 22

    def _thresholds(self, plot: Plot, box: Box, up: Axis) -> None:
        for word, value in plot.thresholds.items():
            if not up.start <= value <= up.end:
                continue
            y = round(box.y(up, value))
            for x in range(LEFT, RIGHT, 12):
                self.canvas.fill(Box(x, y - 1, x + 7, y + 1), ALERT)
            # The words go on the side that they name, unless the panel ends there.
            over = y - box.top > _LINE if word == "above" else box.bottom - y < _LINE
            label, baseline = Label(f"{word} {number(value, 10)}"), y - 7 if over else y + 17
            left = RIGHT - self.canvas.measure(label, _NAME_ROOM) - 8
            self.canvas.fill(Box(left, baseline - 13, RIGHT, baseline + 4), WHITE, 0.8)
            self.canvas.write(label, (RIGHT - 4, baseline), ALERT, _NAME_ROOM, "r")

    def _times(self) -> None:
        box, free_from = Box(LEFT, 0, RIGHT, 0), -math.inf
        places = [box.x(self._axis, tick.text_at) for tick in self._axis.ticks]
        for index, (tick, x) in enumerate(zip(self._axis.ticks, places, strict=True)):
            half = self.canvas.measure(Label(tick.text), _NAME_ROOM) / 2
            # The sliver of a first day gives way to the whole day after it.
            crowds_next = index == 0 and len(places) > 1 and places[1] - x < 2 * half + 6
            x = min(x, WIDTH - 2 - half)
            if x - half >= free_from and not crowds_next:
                self.canvas.write(Label(tick.text), (x, self._y + 19), MUTED, _NAME_ROOM, "m")
                free_from = x + half + 4
        self._y += _LINE + 8


def _state_colours(traces: list[Trace]) -> list[Colour]:
    """Give each state a colour of its own: the one that people expect, if it is free."""
    states = [trace.label.text for trace in traces]
    owners: dict[Colour | None, str] = {}
    for state in states:
        owners.setdefault(RESTING if state in RESTING_STATES else _STATE_COLOURS.get(state), state)
    expected = {state: colour for colour, state in owners.items()}
    free = (colour for colour in PALETTE if colour not in owners)
    return [expected.get(state) or next(free) for state in states]


def _value_axis(plot: Plot, *, shares_threshold: bool) -> Axis:
    if plot.style is Style.COMPASS:
        return COMPASS
    samples = [sample for trace in plot.traces for sample in trace.samples]
    low, high = min(sample.low for sample in samples), max(sample.high for sample in samples)
    if plot.style is Style.STACKS:
        stacks: defaultdict[float, float] = defaultdict(float)
        for sample in samples:
            stacks[sample.start] += sample.value
        high = max(stacks.values())
    # A threshold meant for another panel, such as 1000 beside a temperature, would flatten this.
    reach = max(4 * (high - low), 2 * abs(high), 2 * abs(low)) if shares_threshold else 1e100
    values = [low, high, *(x for x in plot.thresholds.values() if low - reach <= x <= high + reach)]
    return value_axis(min(values), max(values), from_zero=plot.style in (Style.BARS, Style.STACKS))
