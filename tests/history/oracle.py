"""The answers by brute force: look at every minute. It shares no code with the integration."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

import pytest

STEP = 60
GAPS = ("unavailable", "unknown")
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@dataclass
class Minute:
    time: int
    state: str
    # The last valid state before this minute, however long ago.
    before: str | None
    counts: bool
    # Home Assistant was not running.
    is_off: bool
    # The minute after the last valid one.
    gap_from: int
    # No minute has been valid since one that did not count.
    is_resumed: bool

    @property
    def is_valid(self):
        return self.counts and not self.is_off and self.state not in GAPS


def minutes(rows, start, end, counts=lambda _time: True, outages=()):
    """Return the minutes of [start, end) that have a state. Rows must fall on whole minutes."""
    changes, result, state, before = dict(rows), [], None, None
    gap_from, is_resumed = rows[0][0], False
    for time in range(rows[0][0], end, STEP):
        state = str(changes.get(time, state))
        if time >= start:
            is_off = any(stop <= time < restart for stop, restart in outages)
            result.append(Minute(time, state, before, counts(time), is_off, gap_from, is_resumed))
            is_resumed = not counts(time) or (is_resumed and not result[-1].is_valid)
        gap_from = gap_from if state in GAPS else time + STEP
        before = before if state in GAPS else state
    return result


def counted_edges(rows, start, end):
    """Return where a meter's gaps across the edges make its change begin and end, if they do."""
    every = minutes(rows, rows[0][0], max(end, rows[-1][0] + STEP))
    valid = [minute for minute in every if minute.is_valid]
    change = sum(_step(minute) for minute in valid if start <= minute.time < end)
    found = {}
    for key, edge in (("counted_from", start), ("counted_until", end)):
        away = next((m for m in every if m.time == edge - STEP and not m.is_valid), None)
        back = next((minute.time for minute in valid if minute.time >= edge), None)
        if not (away and back) or edge - away.gap_from < 1800:
            continue
        steps = [m for m in valid if back <= m.time < back + 7200 and _step(m)][:2]
        # What exceeds an ordinary step was used in the gap, and evenly so.
        surplus = sum(sign * abs(_step(m)) for sign, m in zip((1, -1), steps, strict=False))
        if surplus * (edge - away.gap_from) / (back - away.gap_from) <= 0.05 * abs(change) + 1e-6:
            continue
        if edge == end:
            found[key] = max(away.gap_from, start)
        # A meter that began anew in the gap has lost that use.
        elif back < end and _step(steps[0]) != pytest.approx(float(steps[0].state)):
            found[key] = away.gap_from
    return found


def _step(minute):
    old, new = float(minute.before or minute.state), float(minute.state)
    return new if new < 0.9 * old else new - old


def close(number):
    """Match a number of six significant digits."""
    return pytest.approx(number, rel=6e-6, abs=1e-8)


class Oracle:
    def __init__(self, kind, zone, beyond=None):
        self.kind, self.zone, self.beyond = kind, zone, beyond

    def iso(self, time):
        return time and datetime.fromtimestamp(time, self.zone).isoformat()

    def summary(self, window):
        valid = [minute for minute in window if minute.is_valid]
        values = [] if self.kind == "discrete" else [float(minute.state) for minute in valid]
        ends = {"first": values[0] if values else None, "last": values[-1] if values else None}
        if self.kind == "discrete":
            names = {minute.state for minute in valid}
            summary = {"states": {name: self.episodes(window, name.__eq__) for name in names}}
        elif self.kind == "meter":
            summary = {"change": self.cells(window)["change"], **ends}
        else:
            summary = self.cells(window) | ends
            for key in ("min", "max"):
                reached = valid[values.index(summary[key])].time if values else None
                summary[f"{key}_at"] = self.iso(reached)
            summary.pop("threshold_seconds", None)
            summary.pop("threshold_count", None)
        if self.beyond:
            summary["threshold"] = self.episodes(window, lambda state: self.beyond(float(state)))
        gaps = sum(
            minute.counts and not minute.is_off and minute.state in GAPS for minute in window
        )
        if seconds := STEP * sum(minute.counts and minute.is_off for minute in window):
            summary["no_data_seconds"] = seconds
        if (last := window[-1]).state in GAPS and not last.is_off:
            summary["unavailable_since"] = self.iso(last.gap_from)
        return summary | {"unavailable_seconds": gaps * STEP}

    def episodes(self, window, is_in):
        inside = [minute for minute in window if minute.is_valid and is_in(minute.state)]
        # A gap pauses a run. Another state ends it, and so does time that does not count.
        unpaused = [minute for minute in window if minute.is_valid or not minute.counts]
        entries = [
            m.time for m in inside if m.is_resumed or m.before is None or not is_in(m.before)
        ]
        groups = groupby(unpaused, lambda minute: minute.counts and is_in(minute.state))
        longest = max((list(run) for wanted, run in groups if wanted), key=len, default=[])
        return {
            "seconds": len(inside) * STEP,
            "count": len(entries),
            "longest_seconds": len(longest) * STEP,
            "longest_at": self.iso(longest[0].time) if longest else None,
            "last_at": self.iso(entries[-1]) if entries else None,
        }

    def cells(self, window):
        """Return a bucket's columns. A state that it lacks has none."""
        valid = [minute for minute in window if minute.is_valid]
        if self.kind == "discrete":
            return {
                f"{name}_{key}": number
                for name in {minute.state for minute in valid}
                for key, number in self.episodes(window, name.__eq__).items()
                if key in ("seconds", "count") and number
            }
        values = [float(minute.state) for minute in valid]
        if self.kind == "meter":
            cells = {"change": close(sum(map(_step, valid))) if valid else None}
        elif values:
            cells = {
                "mean": close(sum(values) / len(values)),
                "min": min(values),
                "max": max(values),
            }
        else:
            cells = dict.fromkeys(("mean", "min", "max"))
        if self.beyond:
            cells["threshold_seconds"] = STEP * sum(map(self.beyond, values))
        return cells

    def buckets(self, window, period):
        if period in ("hour_of_day", "day_of_week"):
            labels = WEEKDAYS if period == "day_of_week" else [f"{h:02}:00" for h in range(24)]
            groups = {label: [] for label in labels}
            for minute in window:
                groups[self.label(minute.time, period)].append(minute)
            return [{"start": label, **self.cells(group)} for label, group in groups.items()]
        result = []
        for label, group in groupby(window, lambda minute: self.label(minute.time, period)):
            inside = list(group)
            start = inside[0].time - inside[0].time % 300
            while self.label(start - 300, period) == label:
                start -= 300
            result.append({"start": self.iso(start), **self.cells(inside)})
        return result

    def label(self, time, period):
        local = datetime.fromtimestamp(time, self.zone)
        match period:
            case "5minute":
                return time // 300
            case "hour":
                return local.date(), local.hour, local.utcoffset()
            case "day":
                return local.date()
            case "week":
                return local.date() - timedelta(days=local.weekday())
            case "month":
                return local.year, local.month
            case "hour_of_day":
                return f"{local.hour:02}:00"
        return WEEKDAYS[local.weekday()]


def buckets_of(pages, entity_id):
    """Return the buckets of a reply's pages in the oracle's form."""
    tables = [page["entities"].get(entity_id, {}).get("buckets") for page in pages]
    return [
        {
            column: cell
            for column, cell in zip(table["columns"], row, strict=True)
            if cell != 0 or column == "threshold_seconds" or "_" not in column
            if column != "days" and not column.endswith("_per_day")
        }
        for table in tables
        if table
        for row in table["rows"]
    ]


@dataclass
class Episode:
    start: int
    end: int
    # Its valid minutes, with those of its pauses.
    minutes: list[Minute]
    # Only those that make it an episode.
    inside: list[Minute]
    is_entered: bool

    @property
    def seconds(self):
        return STEP * len(self.minutes)


def episodes_of(window, is_in, merge_gap_seconds=0, min_seconds=0):
    """Return the episodes, oldest first."""
    unpaused = [minute for minute in window if minute.is_valid or not minute.counts]
    groups = groupby(unpaused, lambda minute: minute.counts and is_in(minute.state))
    merged = []
    for run in (list(run) for wanted, run in groups if wanted):
        if merged and run[0].time - merged[-1][-1].time - STEP <= merge_gap_seconds:
            merged[-1] += run
        else:
            merged.append(run)
    episodes = []
    for run in merged:
        first, end = run[0], run[-1].time + STEP
        valid = [minute for minute in window if minute.is_valid and first.time <= minute.time < end]
        is_entered = first.is_resumed or first.before is None or not is_in(first.before)
        episodes.append(Episode(first.time, end, valid, run, is_entered))
    return [episode for episode in episodes if episode.seconds >= min_seconds]


class MergingOracle(Oracle):
    """Counts the episodes of the whole window, each in the bucket in which it began."""

    def __init__(self, kind, zone, beyond, whole, rule):
        super().__init__(kind, zone, beyond)
        self.whole, self.rule, self.found = whole, rule, {}

    def episodes(self, window, is_in):
        # The state from before the window decides whether the first episode was entered.
        seen = {state for m in self.whole if m.is_valid for state in (m.state, m.before) if state}
        states = frozenset(filter(is_in, seen))
        if states not in self.found:
            self.found[states] = episodes_of(self.whole, states.__contains__, **self.rule)
        times = {minute.time for minute in window}
        found = [episode for episode in self.found[states] if episode.start in times]
        entries = [episode.start for episode in found if episode.is_entered]
        longest = max(found, key=lambda episode: episode.seconds, default=None)
        return super().episodes(window, is_in) | {
            "count": len(entries),
            "longest_seconds": longest.seconds if longest else 0,
            "longest_at": self.iso(longest and longest.start),
            "last_at": self.iso(entries[-1]) if entries else None,
        }

    def cells(self, window):
        cells = super().cells(window)
        if self.beyond:
            count = self.episodes(window, lambda state: self.beyond(float(state)))["count"]
            cells |= {"threshold_count": count} if count else {}
        return cells
