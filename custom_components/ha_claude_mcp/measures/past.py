"""Answers the questions of a replay. Blocks, so it belongs on a database worker."""

from bisect import bisect_right
from dataclasses import replace
from functools import cache
from itertools import accumulate

from ..common.clock import DAY
from ..history.api import EntityHistory, HistoryReader, MeterValues, Window
from ..subscriptions.criteria import may_cross
from ..subscriptions.models import Subscription
from ..watching.gauge import STATISTICS_LAG, STATISTICS_SECONDS, Figure, Question, Subject
from .reading import read_figure

# Nothing corrects the past while it is replayed.
_RECHECK_SECONDS = DAY
_POINTS_IN_MEMORY = 50_000


class PastFigures:
    """Gives the figures that live matching would have been given."""

    def __init__(self, reader: HistoryReader, window: Window, subscription: Subscription) -> None:
        self._reader = reader
        self._window = window
        self._subscription = subscription
        self._most_points = _POINTS_IN_MEMORY // max(1, len(reader.targets))
        self._totals = cache(self._read_totals)
        self.has_found_any = False

    def answer(self, question: Question) -> Figure:
        """Return a figure."""
        figure = read_figure(
            self._reader, question, recheck=_RECHECK_SECONDS, most_points=self._most_points
        )
        self.has_found_any |= figure.value is not None
        if not question.subject.is_meter:
            return figure
        return replace(figure, good_until=self._next_doubt(question, figure) + STATISTICS_LAG)

    def _next_doubt(self, question: Question, figure: Figure) -> float:
        """Skip the statistics that leave a meter's figure on its side of the bounds."""
        subject, start, end = question
        ends, totals = self._totals(subject)
        if figure.judged_by(self._subscription.threshold).value is None or figure.value is None:
            later = bisect_right(ends, max(start, end))
            return ends[later] if later < len(ends) else self._window.end

        def used(since: float, until: float) -> float:
            return totals[bisect_right(ends, until)] - totals[bisect_right(ends, since)]

        span, limit = subject.measure.span, min(end + _RECHECK_SECONDS, self._window.end)
        base, moment = figure.own - used(start, end), end
        while (moment := moment + STATISTICS_SECONDS) < limit:
            estimate = figure.convert(base + used(moment - span if span else start, moment)) or 0
            # The steps are not rounded as the figure is.
            slack = abs(estimate - figure.value) / 100
            low, high = sorted((figure.value, estimate))
            if may_cross(self._subscription, low - slack, high + slack):
                break
        return moment

    def _read_totals(self, subject: Subject) -> tuple[list[float], list[float]]:
        """Return where each five minutes end, and what was counted before each and after all."""
        window = replace(self._window, start=self._window.start - (subject.measure.span or 0))
        most = int((window.end - window.start) / STATISTICS_SECONDS) + 2
        query = replace(self._reader.query, window=window, hours=subject.measure.hours)
        reader = self._reader.asking(replace(query, period="5minute", most_buckets=most))
        found = (reader.read(it) for it in reader.targets if it.id == subject.entity_id)
        history = next(found, None)
        if not (isinstance(history, EntityHistory) and history.series):
            return [], [0]
        buckets = history.series.buckets["5minute"]
        steps = {it.end: it.values.change for it in buckets if isinstance(it.values, MeterValues)}
        if subject.measure.key == "cost":
            costs = history.cost.buckets.get("5minute", {}) if history.cost else {}
            steps = {it.end: costs[it.start] for it in buckets if it.start in costs}
        return list(steps), [0, *accumulate(steps.values())]
