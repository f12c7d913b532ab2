"""Puts a summary's entities in the order of its pages, and says what a ranking leaves out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
import zlib

from ...common.replies import Reply
from ...common.text import listed
from ..aggregate.periods import BUCKET_PERIODS
from ..caveats import shortened
from ..models import EntityHistory, Query, Target
from ..problems import Problem, Reason
from ..reader import HistoryReader
from .keys import SUMMARY
from .ranker import Omission, Ranker, Ranking, Standing

_NAMES_ROOM = 450
_MOST_NAMED = 8
_MOST_PROBLEMS = 10
_PROBLEMS = {
    Reason.NOT_RECORDED: "the recorder's settings leave them out",
    Reason.WITHHELD: "their state is a password or a code",
    Reason.NO_ATTRIBUTE: "they have no such attribute",
}
_NO_VALUE = "they have no value for it in this window"
_NOT_COMPARED = "one of the two windows lacks data for them"
_ADVICE = {
    "change": " Only meters have change; sort=-energy_kwh ranks energy meters and power together.",
    "mean": " Meters have change, and states have seconds and count.",
}


def checksum(text: str) -> int:
    """Return a small number, never zero, that stands for a text in a cursor."""
    return zlib.crc32(text.encode()) + 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Lineup:
    """The items of a summary in the order of its pages."""

    items: list[Target | Problem]
    is_ranked: bool = False
    head: Reply = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # What each entity's entry gains, by id.
    places: dict[str, Reply] = field(default_factory=dict)
    # What has been read already, by id.
    histories: dict[str, EntityHistory] = field(default_factory=dict)

    def marks(self) -> dict[str, int]:
        """Return what stands for each item in a cursor. In a ranking, that covers all before it."""
        ids = [item.id for item in self.items]
        if not self.is_ranked:
            return {key: checksum(key) for key in ids}
        sums = accumulate(ids, lambda total, key: zlib.crc32(key.encode(), total), initial=0)
        return {key: total + 1 for key, total in zip(ids, list(sums)[1:], strict=True)}


def line_up(reader: HistoryReader, limit: int | None) -> Lineup:
    """Apply the query's `sort`, and a limit, to its selection. Blocks."""
    items, query = reader.selection.items, reader.query
    targets = reader.targets
    misses = [item for item in items if isinstance(item, Problem)]
    if query.sort and targets:
        ranking = Ranker(reader, limit).rank()

        return _ranked(ranking, misses, query, {target.id: target for target in targets})
    if limit is None:
        return Lineup(items=items)
    notes = [
        f"limit keeps the first {limit:,} of {len(targets):,} entities. Add sort to rank them."
    ]
    if len(targets) <= limit:
        notes = (
            [] if query.period == "total" else ["Without sort, limit counts entities, not rows."]
        )
    return Lineup(items=[*targets[:limit], *misses], notes=notes)


def _ranked(
    ranking: Ranking, misses: list[Problem], query: Query, targets: dict[str, Target]
) -> Lineup:
    # Those that were swept up are many and alike, so a note is enough.
    shown = [item for item in ranking.problems if targets[item.id].is_named or not ranking.first]
    shown = shown[:_MOST_PROBLEMS]
    reasons: defaultdict[str, list[Target]] = defaultdict(list)
    reason = _NO_VALUE if ranking.key.part == SUMMARY else _NOT_COMPARED
    reasons[reason] += ranking.left_out[Omission.NO_VALUE]
    for problem in ranking.problems:
        if problem not in shown:
            reasons[_PROBLEMS.get(problem.reason, _NO_VALUE)].append(targets[problem.id])

    paths = list(dict.fromkeys(ranking.key.spelled(item.score.path) for item in ranking.first))
    name = paths[0] if len(paths) == 1 else ranking.order.name
    head: Reply = {"sort": shortened(ranking.order.spelled(name), 120), "count": ranking.count}
    if ranking.scale.symbol:
        head["unit"] = shortened(ranking.scale.symbol, 40)
    return Lineup(
        items=[*(item.target for item in ranking.first), *shown, *misses],
        is_ranked=True,
        head={"ranking": head},
        notes=[*_reading_notes(ranking, paths, query), *_omission_notes(ranking, reasons)],
        places=dict(_places(ranking.first, query)),
        histories=ranking.histories,
    )


def _places(standings: list[Standing], query: Query) -> Iterator[tuple[str, Reply]]:
    """Equal figures share a rank."""
    ranks: dict[float, int] = {}
    for number, item in enumerate(standings, 1):
        value = query.window.iso(item.value) if item.score.is_time else item.value
        yield item.id, {"rank": ranks.setdefault(item.position, number), "sort_value": value}


def _reading_notes(ranking: Ranking, paths: list[str], query: Query) -> Iterator[str]:
    first, order = ranking.first, ranking.order
    if len(paths) > 1 and ranking.key.name != "energy_kwh":
        yield f"Ranked by {shortened(' or '.join(paths), 200)}."
    if first and query.period in BUCKET_PERIODS:
        why = "they have no such column" if ranking.count == 1 else "that takes one entity alone"
        yield f"Entities are ranked, not buckets: {why}."
    if ranking.is_tie_cut:
        yield "The next entity has the same figure as the last one here."
    if any(item.score.unit.symbol != ranking.scale.symbol for item in first):
        yield "Units differ: sort_value is in ranking.unit, and each summary in its own."
    if query.compare and ranking.key.part == SUMMARY and first:
        name = shortened(order.spelled(f"difference.{ranking.key.name}"), 120)
        yield f"This ranks the window's own figures; sort={name} ranks the differences."


def _omission_notes(ranking: Ranking, reasons: dict[str, list[Target]]) -> Iterator[str]:
    if others := ranking.left_out[Omission.OTHER_UNIT]:
        unit = shortened(ranking.scale.symbol or "a plain number", 40)
        yield (
            f"Not ranked, because their unit does not convert to {unit}: "
            f"{_listed(others, ranking.other_units)}. Select them apart, as by class:."
        )
    lacking = ranking.left_out[Omission.NO_KEY]
    # A pattern sweeps up much that plainly has no such figure.
    if any(it.is_named or it.group or _has_a_unit(it) for it in lacking):
        yield (
            f"Not ranked, because they have no {shortened(ranking.order.name, 100)}: "
            f"{_listed(lacking, {})}.{_ADVICE.get(ranking.key.name, '')}"
        )
    for reason, targets in reasons.items():
        if targets:
            yield f"Not ranked, because {reason}: {_listed(targets, {})}."


def _has_a_unit(target: Target) -> bool:
    return target.listing is not None and target.listing.unit is not None


def _listed(targets: list[Target], units: dict[str, str | None]) -> str:
    def describe(target: Target) -> str:
        name = shortened(target.listing.name, 60) if target.listing else ""
        unit = f", {shortened(units[target.id] or 'no unit', 20)}" if target.id in units else ""
        return f"{name} ({target.id}{unit})".lstrip()

    ordered = sorted(targets, key=lambda item: (not item.is_named, item.id))
    return listed(map(describe, ordered), limit=_MOST_NAMED, room=_NAMES_ROOM, total=len(ordered))
