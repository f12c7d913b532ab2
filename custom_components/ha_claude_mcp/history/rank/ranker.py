"""Ranks a selection, reading in full only the entities that could be among the first."""

from bisect import insort
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import islice
import re
import time
import zlib

from ...common.errors import RefusedError, clip, quote
from ...common.text import Text
from ..compare.comparer import RESERVE_SECONDS
from ..figures import shown_change
from ..lookup import MAX_ENTITIES
from ..models import EntityHistory, Lack, Target
from ..problems import Problem
from ..reader import HistoryReader
from .keys import DIFFERENCE, SUMMARY, Score, SortKey
from .order import Order, Scale, Unit
from .screen import Contender, Contenders, plainly_lacks, screen

# Up to this many likely winners are read as the page needs them, and kept for it.
_MOST_KEPT = 10
# A refusal lists the keys of at most so many kinds of entity that were not read.
_MOST_SAMPLES = 12
_MOST_KEYS = 50
# The pace is judged after so many entities, and so long.
_SAMPLE = 30
_SAMPLE_SECONDS = 1


class Omission(Enum):
    """Why an entity is not ranked."""

    NO_KEY = auto()
    NO_VALUE = auto()
    OTHER_UNIT = auto()


@dataclass(frozen=True, slots=True, order=True)
class Standing:
    """One entity's place. Equal figures are in the order of their ids."""

    position: float
    id: str
    target: Target = field(compare=False)
    # In the ranking's unit.
    value: float = field(compare=False)
    score: Score = field(compare=False)


@dataclass(slots=True, kw_only=True)
class Ranking:
    """The first entities in order, and what became of the others."""

    order: Order
    key: SortKey
    scale: Scale
    first: list[Standing]
    # Before the limit.
    count: int
    # The limit falls between equal figures.
    is_tie_cut: bool
    left_out: dict[Omission, list[Target]]
    other_units: dict[str, str | None]
    problems: list[Problem]
    # Read for the query as it was asked, by id.
    histories: dict[str, EntityHistory]


class Ranker:
    """Makes one ranking. Blocks, so it belongs on a database worker."""

    def __init__(self, reader: HistoryReader, limit: int | None) -> None:
        query = reader.query
        self._order = Order.parse(query.sort or "")
        self._key = SortKey.of(self._order, query)
        self._reader = reader
        compare = None if self._key.part == SUMMARY else query.compare
        self._brief = reader.asking(replace(query, period="total", curves=None, compare=compare))

        self._targets = {target.id: target for target in reader.targets}
        self._limit = limit or len(self._targets)
        self._scores: dict[str, Score] = {}
        self._left_out: defaultdict[Omission, list[Target]] = defaultdict(list)
        self._problems: list[Problem] = []
        self._histories: dict[str, EntityHistory] = {}
        self._keys_seen: Counter[str] = Counter()

    def rank(self) -> Ranking:
        """Return the ranking, or refuse if no entity has the key."""
        hopefuls: list[Target] = []
        for target in self._targets.values():
            is_out = plainly_lacks(target, self._key, self._reader.query)
            (self._left_out[Omission.NO_KEY] if is_out else hopefuls).append(target)
        screened = screen(self._reader, hopefuls, self._key) if len(hopefuls) > self._limit else ()
        bounded = {t.id: Contender(t, _with_class(unit, t), span) for t, unit, span in screened}
        unbounded = [target for target in hopefuls if target.id not in bounded]
        self._read_all(unbounded)
        self._drop_doubtful_zeros()
        if not self._scores and not bounded:
            self._refuse_unknown_key()

        units = {key: score.unit for key, score in self._scores.items()}
        units |= {key: item.unit for key, item in bounded.items()}
        scale = Scale.of(
            (units[key] for key in self._targets if key in units),
            temperature_unit=self._reader.budget.hass.config.units.temperature_unit,
        )
        others = {key: unit.symbol for key, unit in units.items() if not scale.takes(unit)}
        self._left_out[Omission.OTHER_UNIT] = [self._targets[key] for key in others]
        standings = sorted(self._standing(key, scale) for key in self._scores if key not in others)
        contenders = [item for key, item in bounded.items() if key not in others]
        unread = self._read_contenders(contenders, standings, scale)
        at_limit = standings[self._limit - 1 : self._limit + 1]
        return Ranking(
            order=self._order,
            key=self._key,
            scale=scale,
            first=standings[: self._limit],
            count=len(standings) + unread,
            is_tie_cut=len(at_limit) == 2 and at_limit[0].value == at_limit[1].value,
            left_out=self._left_out,
            other_units=others,
            problems=self._problems,
            histories=self._histories,
        )

    def _read_all(self, targets: list[Target]) -> None:
        """Read each, and give up as soon as it is plain that the time will not suffice."""
        if is_many := len(targets) > MAX_ENTITIES:
            # In no order, the first few tell how long all will take.
            targets = sorted(targets, key=lambda target: zlib.crc32(target.id.encode()))
        keeps = not is_many and self._brief.query == self._reader.query
        self._reader.expect(targets)
        began = time.monotonic()
        for done, target in enumerate(targets, 1):
            self._read(target, keep=keeps)
            spent = time.monotonic() - began
            if done >= _SAMPLE and spent > _SAMPLE_SECONDS:
                deadline = self._reader.budget.deadline - RESERVE_SECONDS * bool(
                    self._brief.query.compare
                )
                if began + spent / done * len(targets) > deadline:
                    raise RefusedError(Text("sort.out_of_time"))

    def _read_contenders(
        self, bounded: list[Contender], standings: list[Standing], scale: Scale
    ) -> int:
        """Read the most promising, until none that is left can get in. Returns how many are."""
        curves = self._reader.query.curves
        kept = self._limit
        if kept > min(_MOST_KEPT, curves.max_entities if curves else _MOST_KEPT):
            kept = 0
        queue = Contenders(self._reader, self._key, bounded, sign=self._order.sign, scale=scale)
        are_bounds_sound = True
        while queue:
            is_full = len(standings) >= self._limit
            if are_bounds_sound and is_full and queue.best > standings[self._limit - 1].position:
                break
            if are_bounds_sound and queue.narrow():
                continue
            target, _, (low, high) = queue.pop()
            kept -= 1
            if score := self._read(target, keep=kept >= 0):
                assert score.value is not None
                insort(standings, self._standing(target.id, scale))
                # Statistics that were imported over one sensor's own may be over others' too.
                are_bounds_sound &= low <= score.value <= high
        return len(queue)

    def _read(self, target: Target, *, keep: bool = False) -> Score | None:
        """Read an entity, and file it under its score or under why it has none."""
        reader = self._reader.asking(self._reader.query) if keep else self._brief
        history = reader.read(target)
        if isinstance(history, Problem):
            self._problems.append(history)
            return None
        if self._key.part != SUMMARY and history.compared and history.compared.lack is Lack.NO_TIME:
            raise RefusedError(Text("sort.out_of_time"))
        if keep:
            self._histories[target.id] = history
        figures = self._key.figures_in(history)
        score = self._key.find(history, figures)
        if not self._scores or not score or score.is_assumed:
            self._keys_seen.update(figures.keys())
        if score is None or (score.value is None and not score.is_assumed):
            is_keyless = score is None and figures
            self._left_out[Omission.NO_KEY if is_keyless else Omission.NO_VALUE].append(target)
            return None
        self._scores[target.id] = replace(score, unit=_with_class(score.unit, target))
        return score

    def _drop_doubtful_zeros(self) -> None:
        """Count a state as never entered only where another entity of the domain shows it."""
        shown = {_domain(key) for key, score in self._scores.items() if not score.is_assumed}
        for key, score in list(self._scores.items()):
            if _domain(key) not in shown or score.value is None:
                del self._scores[key]
                omission = Omission.NO_VALUE if _domain(key) in shown else Omission.NO_KEY
                self._left_out[omission].append(self._targets[key])

    def _standing(self, key: str, scale: Scale) -> Standing:
        score = self._scores[key]
        assert score.value is not None
        value = scale.convert(score.value, score.unit, is_difference=self._key.part == DIFFERENCE)
        if value != score.value:
            value = shown_change(value)
        return Standing(self._order.sign * value, key, self._targets[key], value, score)

    def _refuse_unknown_key(self) -> None:
        lacking = self._left_out[Omission.NO_KEY]
        if not lacking or self._left_out[Omission.NO_VALUE]:
            return
        samples = {
            (_domain(t.id), str(t.state.attributes.get("device_class"))): t
            for t in lacking
            if t.state and plainly_lacks(t, self._key, self._reader.query)
        }
        for target in islice(samples.values(), _MOST_SAMPLES):
            self._read(target)
        if not self._keys_seen:
            raise RefusedError(Text("sort.no_such_key", name=quote(self._order.name)))
        keys = [self._key.spelled(key) for key, _ in self._keys_seen.most_common(_MOST_KEYS)]
        raise RefusedError(
            Text(
                "sort.no_such_key_in_window",
                key=quote(self._order.name),
                keys=", ".join(clip(key, 80) for key in keys),
            )
        )


def _domain(entity_id: str) -> str:
    return re.split("[.:]", entity_id)[0]


def _with_class(unit: Unit, target: Target) -> Unit:
    return unit._replace(device_class=target.listing.device_class if target.listing else None)
