"""A question about the past, and the place in its answer where a page begins."""

from dataclasses import dataclass

from ..common.conditions import Condition, Threshold
from .window import Window


@dataclass(frozen=True, slots=True)
class Query:
    """The arguments of get_history, read."""

    items: list[str]
    window: Window
    period: str = "auto"
    minimal: bool = True
    significant_only: bool = False
    attribute: str | None = None
    threshold: Threshold | None = None
    only_if: tuple[Condition, ...] = ()
    chart: bool = False


@dataclass(frozen=True, slots=True)
class Position:
    """Where a page begins."""

    entity_id: str = ""
    # Within that entity: from when, less this many rows. Zero is its beginning.
    moment: float = 0.0
    skip: int = 0
    # How many entities, from that one on, have had their summary on an earlier page.
    summarised: int = 0
