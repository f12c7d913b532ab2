"""Reads the history of `only_if` conditions into a mask."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..common.errors import RefusedError, quote
from ..common.text import Text
from ..home.condition_checks import comparison_obstacle, likely_mistakes, require_one
from ..home.conditions import Condition, Operand
from ..home.evaluator import Evaluator
from .aggregate.mask import Mask
from .lookup import MAX_ENTITIES, Lookup
from .models import Query, Selection, Target
from .only_if_result import HourlyCondition, OnlyIfResult, SelectedEntities, UnmetCondition
from .only_if_values import OperandPast, verdicts
from .problems import Problem, Reason
from .recorder.entity import RecordedEntity
from .recorder.exclusions import is_attribute_recorded
from .recorder.executor import Budget
from .window import Window

# All entities are read side by side, so each gets small slices.
_SLICE_ROWS = 2000
_ROWS_IN_MEMORY = 40_000
_EXAMPLE_STATES = 5
_SUGGESTIONS = 10


@dataclass(frozen=True, slots=True)
class _Side:
    """What one side of a condition stands for."""

    operand: Operand
    targets: list[Target]
    selection: Selection


def read_only_if(budget: Budget, query: Query, lookup: Lookup) -> tuple[Mask, OnlyIfResult]:
    """Return when all conditions held, and what that leaves of the window."""
    window = query.window
    sides = {condition: _sides_of(condition, lookup) for condition in query.only_if}
    count = sum(len(side.targets) for both in sides.values() for side in both)
    if count > MAX_ENTITIES:
        raise RefusedError(Text("history.only_if_too_many", limit=MAX_ENTITIES, count=count))
    rows = min(_SLICE_ROWS, _ROWS_IN_MEMORY // count)
    readers = [
        _ConditionReader(item, both, budget=budget, window=window, lookup=lookup, slice_rows=rows)
        for item, both in sides.items()
    ]
    mask = Mask([reader.verdicts() for reader in readers], start=window.start)
    pasts = [past for reader in readers for past in reader.pasts]
    return mask, OnlyIfResult(
        seconds=mask.seconds(window.end),
        known_from=max(reader.known_from for reader in readers),
        unmet=[reader.unmet for reader in readers if not reader.ever_held],
        unrecorded={past.entity.id: past.entity.unrecorded for past in pasts},
        hourly=[hourly for reader in readers if (hourly := reader.hourly)],
        selected=[item for reader in readers for item in reader.selected],
        warnings=[warning for reader in readers for warning in reader.warnings],
    )


class _ConditionReader:
    """Judges one condition through the window. What it found is complete after `verdicts`."""

    def __init__(
        self,
        condition: Condition,
        sides: list[_Side],
        *,
        budget: Budget,
        window: Window,
        lookup: Lookup,
        slice_rows: int,
    ) -> None:
        self._condition = condition
        self._end = window.end
        self._temperature_unit = budget.hass.config.units.temperature_unit
        self._sides: list[tuple[_Side, list[OperandPast]]] = []
        for side in sides:
            pasts = []
            for target in side.targets:
                entity = RecordedEntity(
                    budget, target, start=window.start, end=window.end, slice_rows=slice_rows
                )
                if side.operand.entity_id and not entity.live and entity.states_from is None:
                    raise _refusal(lookup.unknown(entity.id))
                pasts.append(OperandPast(entity, condition, side.operand, self._temperature_unit))
            self._sides.append((side, pasts))
        self.pasts = [past for _, pasts in self._sides for past in pasts]
        self.ever_held = False
        states = [[item.state for item in side.targets if item.state] for side in sides]
        if obstacle := comparison_obstacle(condition, states, self._temperature_unit):
            raise RefusedError(Text("condition.prefixed", note=obstacle))
        self.warnings = list(likely_mistakes(condition, states, self._temperature_unit))

    @property
    def known_from(self) -> float:
        """Return from when each side has a value."""
        return max(min(past.known_from for past in pasts) for _, pasts in self._sides)

    @property
    def unmet(self) -> UnmetCondition:
        """Return the condition with a few of the states that it met."""
        states = sorted({state for past in self.pasts for state in past.examples})
        return UnmetCondition(condition=self._condition, states=states[:_EXAMPLE_STATES])

    @property
    def hourly(self) -> HourlyCondition | None:
        """Return how far hourly means stood in for states, if they did."""
        if not (ends := [past.hourly_until for past in self.pasts if past.hourly_until]):
            return None
        mixed_seconds = self.pasts[0].mixed_seconds if len(self.pasts) == 1 else None
        return HourlyCondition(
            condition=self._condition, until=max(ends), mixed_seconds=mixed_seconds
        )

    @property
    def selected(self) -> list[SelectedEntities]:
        """Return what each side stood for, unless it was an id."""
        return [
            SelectedEntities(
                text=side.operand.subject,
                names=[past.entity.name for past in pasts],
                without_data=[past.entity.id for past in pasts if past.known_from == self._end],
                hints=[hint.message for hint in side.selection.hints],
            )
            for side, pasts in self._sides
            if not side.operand.entity_id
        ]

    def verdicts(self) -> Iterator[tuple[float, bool]]:
        """Yield each moment at which a value changed, and whether the condition held then."""
        evaluator = Evaluator(self._condition)
        left = {past.entity.id: past.values(examples=_EXAMPLE_STATES) for past in self._sides[0][1]}
        right = self.pasts[-1].values(examples=_EXAMPLE_STATES) if self._condition.other else ()
        for moment, holds in verdicts(evaluator, left, right):
            self.ever_held |= holds
            yield moment, holds
        for side, pasts in self._sides:
            if all(past.known_from == self._end for past in pasts):
                raise RefusedError(
                    Text("history.only_if_no_state", subject=quote(side.operand.subject))
                )
        if units := evaluator.unit_clash:
            self.warnings.append(
                f"{quote(str(self._condition))} does not hold where it would compare "
                f"{quote(units[0])} with {quote(units[1])}."
            )


def _sides_of(condition: Condition, lookup: Lookup) -> list[_Side]:
    sides = [_side_of(operand, lookup) for operand in condition.operands]
    if condition.other:
        names = {item.id: item.state.name if item.state else item.id for item in sides[1].targets}
        require_one(condition, names)
    return sides


def _side_of(operand: Operand, lookup: Lookup) -> _Side:
    """Return the entities that a side tests, or refuse the query."""
    selection = lookup.resolve(list(operand.items), is_any_size=True)
    targets = []
    for item in selection.items:
        if isinstance(item, Problem):
            raise _refusal(item)
        if not item.is_secret:
            targets.append(item)
    if not targets:
        raise _refusal(Problem(id=selection.items[0].id, reason=Reason.WITHHELD))
    for target in targets:
        attribute = operand.attribute
        if attribute and target.state and not is_attribute_recorded(target.state, attribute):
            raise RefusedError(
                Text("history.only_if_unrecorded", attribute=quote(attribute), entity=target.id)
            )
    return _Side(operand, targets, selection)


def _refusal(problem: Problem) -> RefusedError:
    message = f"only_if: {quote(problem.id)}. {problem.message}"
    if problem.reason is Reason.WITHHELD:
        return RefusedError(message)
    close = problem.suggestions[:_SUGGESTIONS]
    names = {key: problem.names[key] for key in close if key in problem.names}
    return RefusedError(message, suggestions=close, **({"names": names} if names else {}))
