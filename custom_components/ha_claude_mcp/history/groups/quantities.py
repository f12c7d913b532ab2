"""Tells what a member measures, and which of several that measure the same stands for them."""

from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum, auto

from ...home.evidence import signs_in
from ...home.meters import Supply
from ...home.stand_ins import are_channels
from ...home.things import is_total
from ...home.traits import leaders_in
from ...home.units import conversion
from ...home.words import read_name
from ..energy.settings import METERS, EnergySettings, Role
from ..models import Target


class Electricity(StrEnum):
    """Which way a power or energy sensor's electricity goes."""

    USE = auto()
    IMPORT = auto()
    EXPORT = auto()
    PRODUCTION = auto()
    STORAGE = auto()


_BY_ROLE: dict[Role, str] = {
    Role.HOME: Electricity.USE,
    Role.GRID: Electricity.IMPORT,
    Role.EXPORT: Electricity.EXPORT,
    Role.SOLAR: Electricity.PRODUCTION,
    Role.GAS: "gas",
    Role.WATER: "water",
}
_BY_SUPPLY: dict[Supply | None, str] = {
    Supply.GRID: Electricity.IMPORT,
    Supply.PRODUCTION: Electricity.PRODUCTION,
    Supply.STORAGE: Electricity.STORAGE,
    Supply.OTHER_FUEL: "gas",
}
# Words that do not tell one flow from another.
_SAME_FLOW = frozenset(
    ("filler", "sensing", "energy", "power", "metering", "period", "finished", "production")
)


def quantity_of(target: Target, energy: EnergySettings) -> str | None:
    """Return what a number is of, if that is known. Only the same is added up or averaged."""
    roles = [flow.role for flow in energy.flows if flow.statistic_id == target.id]
    if meter := METERS.get(target.id):
        roles = list(meter.added)
    if roles:
        return _BY_ROLE.get(roles[0], Electricity.STORAGE)
    if any(device.statistic_id == target.id for device in energy.devices):
        return Electricity.USE
    if (listing := target.listing) is None:
        return None
    if not (_is_in_watts(target) or conversion(listing.unit, "kWh") or target.is_appliance):
        return listing.class_meant if listing.domain == "sensor" else None
    may_export = listing.supply in (None, Supply.GRID) and not target.is_appliance
    if may_export and signs_in(listing.name) & {"export", "reverse"}:
        return Electricity.EXPORT
    return _BY_SUPPLY.get(listing.supply, Electricity.USE)


def one_for_each_flow(
    targets: list[Target], energy: EnergySettings, *, given: Collection[str]
) -> list[Target]:
    """Keep one of the entities that measure the same, such as a plug's power and its energy."""
    ids = {target.id for target in targets}
    targets = [target for target in targets if ids.isdisjoint(leaders_in(target.traits))]
    if any(target.is_appliance for target in targets):
        targets = [it for it in targets if it.id in given or not _is_swept_up(it)]
    alike: defaultdict[object, list[Target]] = defaultdict(list)
    for target in targets:
        if (listing := target.listing) and (_is_in_watts(target) or is_total(target.state)):
            device = listing.device and listing.device.id
            # Helpers have no device, and only their names tell which are copies.
            alike[
                device or (listing.area_name, _words(target)), quantity_of(target, energy)
            ].append(target)
    doubles = {
        target.id
        for some in alike.values()
        for target in some
        if any(_stands_for(other, target) for other in some)
    }
    return [target for target in targets if target.id not in doubles]


def _is_in_watts(target: Target) -> bool:
    """Tell whether a group would add it up as a power, even if it is only a setting."""
    return conversion(target.unit, "W") is not None


def _is_swept_up(target: Target) -> bool:
    """Tell whether it is power or energy, and yet no consumer's: the house's, or a mere copy."""
    listing = target.listing
    if listing is None or target.is_appliance:
        return False
    # A room's own meter may have a name that says no more than "Energy".
    is_a_rooms = listing.area_name and not (
        listing.device or listing.supply or _says(target, "period")
    )
    return not is_a_rooms and bool(_is_in_watts(target) or conversion(listing.unit, "kWh"))


def _says(target: Target, sign: str) -> bool:
    return target.listing is not None and sign in signs_in(target.listing.name)


def _words(target: Target) -> frozenset[str]:
    words = read_name(target.listing.name if target.listing else "").words
    return frozenset(it.text for it in words if it.meanings.isdisjoint(_SAME_FLOW)) - {"this"}


def _stands_for(one: Target, other: Target) -> bool:
    """Tell whether one meter holds what another counts, given that they are of one device."""
    if one is other or other.is_appliance:
        return False
    if _says(one, "finished") != _says(other, "finished"):
        # Yesterday's total counts nothing of today.
        return _says(other, "finished")
    has_device = other.listing is not None and other.listing.device is not None
    if _words(one) == _words(other):
        is_a_copy = has_device or _says(other, "period") or _is_in_watts(one) != _is_in_watts(other)
        return is_a_copy and _rank(one) < _rank(other)
    if are_channels(_words(one), _words(other)):
        return False
    if _is_in_watts(one) != _is_in_watts(other):
        return _is_in_watts(other)
    # A tariff or a phase has a word more than the total.
    return _words(one) < _words(other)


def _rank(target: Target) -> tuple[bool, bool, bool, str]:
    return not target.is_appliance, _is_in_watts(target), _says(target, "period"), target.id
