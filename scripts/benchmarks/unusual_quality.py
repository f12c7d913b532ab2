"""How many planted faults `view=unusual` finds in simulated homes, and how many it invents.

Seeds 1 to 9 are for tuning (`UNUSUAL_SEEDS=1-9`); figures are reported on seeds from 101 up.
"""

from collections.abc import Iterator
from itertools import groupby
import os
from pathlib import Path

from ..harness.simulated.days import street_of
from ..harness.simulated.score import Score
from ..harness.simulated.street import street
from .support.measure import Result, say

REPORTED_SEEDS = "101-120"
LEAST_FOUND = 0.9
ENTITY_DAYS_PER_FALSE = 200


def run(folder: Path) -> Iterator[Result]:
    chosen = os.environ.get("UNUSUAL_SEEDS", REPORTED_SEEDS)
    first, _, last = chosen.partition("-")
    score = Score()
    for number, group in groupby(range(int(first), int(last or first) + 1), street_of):
        seeds = list(group)
        say(f"Seeds {seeds[0]} to {seeds[-1]} (their past is generated once)")
        with street(folder / str(number), seeds) as (server, truths):
            for truth in truths:
                score.add(server.api, truth)
    found, planted, false = score.found.total(), score.planted.total(), len(score.false)
    yield Result(
        f"Planted faults found, seeds {chosen}",
        f"{found} of {planted}, {found / planted:.0%}",
        f"at least {LEAST_FOUND:.0%}",
        found >= LEAST_FOUND * planted,
    )
    for kind, count in score.planted.items():
        yield Result(kind, f"{score.found[kind]} of {count}")
    yield Result(
        "False findings",
        f"{false} in {score.entity_days:,} entity-days; "
        f"{false * ENTITY_DAYS_PER_FALSE / score.entity_days:.2f} per {ENTITY_DAYS_PER_FALSE}",
        f"at most 1 per {ENTITY_DAYS_PER_FALSE}",
        false * ENTITY_DAYS_PER_FALSE <= score.entity_days,
    )
    yield Result(
        "False findings in windows of one hour",
        f"{len(score.false_in_hours)} in {score.entity_hours:,} entity-hours",
        f"at most 1 per {ENTITY_DAYS_PER_FALSE}",
        len(score.false_in_hours) * ENTITY_DAYS_PER_FALSE <= score.entity_hours,
    )
    yield Result("Other findings on entities that a fault touched", str(score.side_effects))
    yield from (Result("Missed", line) for line in score.misses)
    yield from (Result("False", line) for line in score.false + score.false_in_hours)
