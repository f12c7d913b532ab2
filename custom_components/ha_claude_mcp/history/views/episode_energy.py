"""Finds what episodes used and cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from ...home.units import conversion
from ..aggregate.bucketer import MAX_CELLS
from ..aggregate.mask import Mask
from ..aggregate.periods import StretchLayout
from ..aggregate.series import SeriesBuilder
from ..energy.amounts import Cells, hour_of
from ..energy.costs import Charge, charges_for, priced_cells
from ..energy.prices import Prices
from ..energy.settings import Role
from ..models import Target
from ..reader import HistoryReader
from ..records import Stretch
from ..sources.base import Source, add_up
from ..sources.entity import RecordedEntity
from ..sources.recorded import source_of
from ..window import tick_after, tick_at_or_before
from .episode_estimate import EstimatedSource

# The stretches that one pass over a power or a meter adds up.
MOST_STRETCHES = MAX_CELLS - 1


@dataclass(slots=True)
class EpisodeUse:
    """What was used in the time of one episode."""

    time: Stretch
    kwh: float | None = None
    cost: float | None = None


@dataclass(slots=True)
class Pricing:
    """How the episodes of one entity were priced."""

    # None if none was.
    currency: str | None = None
    has_solar: bool = False
    has_borrowed_price: bool = False
    has_unknown_mix: bool = False
    has_unknown_price: bool = False


class UseReader:
    """Reads one power or meter. Blocks, so it belongs on a database worker."""

    def __init__(
        self, reader: HistoryReader, target: Target, estimate: EstimatedSource | None
    ) -> None:
        self._reader = reader
        self._target = target
        self._estimate = estimate
        self.pricing = Pricing()

    def fill_in(self, uses: list[EpisodeUse]) -> None:
        """Give episodes, oldest first, their cost, and their energy if they have none."""
        unknown = [use for use in uses if use.kwh is None]
        for use, kwh in zip(unknown, self._read([use.time for use in unknown]), strict=True):
            use.kwh = kwh
        if known := [use for use in uses if use.kwh is not None]:
            reader, target = self._reader, self._target
            if prices := reader.costs.prices_for(target, target.unit, reader.query.window):
                self.pricing.currency = prices.currency
                self.pricing.has_solar = prices.is_mixed and bool(
                    reader.energy.flows_of(Role.SOLAR)
                )
                self._price(known, prices)

    def _price(self, uses: list[EpisodeUse], prices: Prices) -> None:
        window = self._reader.query.window
        cells = priced_cells(Cells(window), prices, is_meter=not self._target.is_power)
        # The cells of each episode. One is enough where all have the same price.
        keys: list[list[float]] = []
        parts: list[Stretch] = []
        for use in uses:
            own = [key for key, _ in cells.pieces(*use.time)] or [cells.cell_of(use.time.start)[0]]
            hours = [hour_of(key, window.zone) for key in own]
            if len(set(map(prices.at, hours, own, strict=True))) == 1 and not prices.is_mixed:
                self.pricing.has_borrowed_price |= not prices.borrowed.isdisjoint(hours)
                del own[1:]
            if len(own) > 1:
                parts += (Stretch(*cells.cell_of(key)).within(*use.time) for key in own)
            keys.append(own)
        amounts = self._read(parts)
        for use, own in zip(uses, keys, strict=True):
            kwh = [next(amounts) for _ in own] if len(own) > 1 else [use.kwh]
            by_cell = {key: used or 0 for key, used in zip(own, kwh, strict=True)}
            use.cost = self._cost(list(charges_for(by_cell, cells, prices)))

    def _cost(self, charges: list[Charge]) -> float | None:
        """Return what an episode cost, if each of its cells has a price."""
        cost = 0.0
        for charge in charges:
            if charge.price is None:
                self.pricing.has_unknown_price = True
                return None
            cost += charge.price * charge.kwh
        self.pricing.has_borrowed_price |= any(charge.is_borrowed for charge in charges)
        self.pricing.has_unknown_mix |= any(charge.is_mix_unknown for charge in charges)
        return cost

    def _read(self, times: list[Stretch]) -> Iterator[float | None]:
        """Yield the kWh in each of some stretches, oldest first."""
        reader = self._reader
        for some_times in batched(times, MOST_STRETCHES, strict=False):
            start, end = tick_at_or_before(some_times[0].start), tick_after(some_times[-1].end)
            entity = RecordedEntity(reader.budget, self._target, start=start, end=end)
            source = source_of(
                entity,
                entity.state_signal(),
                reader.query,
                with_hourly=False,
                with_five_minutes=False,
            )
            if self._estimate:
                source = self._estimate.before(source, start)
            yield from _kwh_in(some_times, reader.mask, source)


def _kwh_in(times: Sequence[Stretch], mask: Mask | None, source: Source) -> list[float | None]:
    if source.start is None:
        return [None] * len(times)
    signal = source.signal
    if signal.kind.is_meter:
        # A reading tells of the time before it, so the one at an episode's end belongs to it.
        times = [Stretch(*map(tick_after, stretch)) for stretch in times]
    builder = SeriesBuilder(signal, StretchLayout(times), end=source.end, mask=mask)
    add_up(source, [builder])
    to_kwh = conversion(signal.unit, "kWh") if signal.kind.is_meter else float
    amounts = [
        builder.used(index) if source.start <= stretch.start + 1 else None
        for index, stretch in enumerate(times)
    ]
    return [to_kwh(amount) if to_kwh and amount is not None else None for amount in amounts]
