"""Reads rows together with their contexts, as the archive copies them. Everything here blocks."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Select

from ...common.internals import Feature, FeatureError, core_imports, internals
from ..records import Batch, RowFilter
from .database import fetch_named
from .events import ChangeContext, context_of
from .executor import Budget
from .states import is_change, select_rows, to_batch, whole_moments

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.db_schema import States


class Slice(NamedTuple):
    """Consecutive rows of one entity, by column."""

    rows: Batch
    are_changes: list[bool]
    contexts: list[ChangeContext | None]
    # Where the rest begin.
    reached: float


def read_slice(budget: Budget, number: int, wanted: RowFilter) -> Slice:
    """Read about as many rows as the filter's limit, and all that share the last one's moment."""
    found = fetch_named(budget, _with_contexts(wanted.shape), id=number, **wanted._asdict())
    if not found:
        return Slice(Batch([], [], []), [], [], wanted.end)
    columns = [[row[index] for row in found] for index in range(2 + wanted.attributes)]
    rows, reached = to_batch(*columns), wanted.end
    if len(found) == wanted.limit:
        if not (whole := whole_moments(rows)):
            return read_slice(budget, number, wanted._replace(limit=2 * wanted.limit))
        rows, reached = whole
    found = found[: len(rows.times)]
    contexts: list[ChangeContext | None] = [None] * len(found)
    with suppress(FeatureError):
        contexts = list(map(context_of, found))
    return Slice(rows, [bool(row.is_change) for row in found], contexts, reached)


@cache
@internals(Feature.HISTORY)
def _with_contexts(shape: tuple[bool, bool, bool, bool, int]) -> Select[Any]:
    return select_rows(*shape).add_columns(
        is_change().label("is_change"), States.context_id_bin, States.context_user_id_bin
    )
