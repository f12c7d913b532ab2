"""Finds what plain words stand for: a kind, a kind in a place, a place, or one thing.

Many entities hold the words `front door`: its contact, lock, camera, battery and automations, and
all that is in an area of that name. A person means the few that stand for the door in their
question. Where the words fit several different things, nothing is guessed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .catalog import Catalog
from .items import Facet, Term
from .listing import Listing
from .question import Question
from .resolution import Fault
from .things import KINDS, Kind, thing_of
from .traits import NICKNAME, STRAY, trait
from .words import Name, read_name

_ROUTINES = ("automation", "scene", "script")
_SETTINGS = (
    *("button", "date", "datetime", "input_button", "input_datetime", "input_number", "input_text"),
    *("number", "select", "text", "time", "update"),
)
# One such entity is a whole machine, and its sensors are details.
_WHOLE_THINGS = ("climate", "lawn_mower", "media_player", "vacuum")
_METERS = ("energy", "power")
_AMOUNTS = ("energy", "gas", "water", "volume", "volume_storage", "power")
# What a plug also measures, and nobody means by the name of its appliance.
_BY_PRODUCTS = (
    *("apparent_power", "connectivity", "current", "frequency", "power_factor"),
    *("reactive_energy", "reactive_power", "signal_strength", "voltage"),
)
# With these words added, a name is still that of the same thing.
_NO_OTHER_THING = frozenset({"filler", "generic", "metering", "period", "temperature", *_METERS})
_OUTSIDE = trait(NICKNAME, "outside")
_GASES = frozenset({"carbon_dioxide", "carbon_monoxide", "gas"})
# Whoever asks for these means them all, even if one has that very name.
_NEVER_ONE = frozenset({Kind.BATTERY, Kind.HAZARD, Kind.LEAK, Kind.SMOKE})


@dataclass(frozen=True, slots=True)
class Found:
    """What some words stand for."""

    ids: list[str] = field(default_factory=list)
    # These stand for more entities, and go on doing so as the home changes.
    terms: tuple[Term, ...] = ()
    # With a fault, the ids are what may have been meant.
    fault: Fault | None = None


class Search:
    """One search for a name or some words, among the entities that the other terms leave."""

    def __init__(
        self,
        catalog: Catalog,
        text: str,
        question: Question,
        is_eligible: Callable[[Listing], bool] = lambda _: True,
    ) -> None:
        self._catalog = catalog
        self._question = question
        self._words = words = catalog.words_of(text)
        self._named = [
            it for it in map(catalog.listings.__getitem__, catalog.named(text)) if is_eligible(it)
        ]
        # Those that have the very name.
        self._devices = catalog.groups_called(Facet.DEVICE, text)
        self._kinds = [kind for kind in Kind if any(kind in word.meanings for word in words)]
        if self._kinds or any(word.names & _GASES for word in words):
            # In `smoke detectors` and `low batteries`, the kind says it all.
            words = [word for word in words if word.names or "sensing" not in word.meanings]
        self._rest = [word for word in words if not (word.names and word.names <= KINDS)]
        self._is_a_list = any("either" in word.meanings for word in read_name(text).words)
        self._is_plural = any(word.is_plural for word in words)
        self._needed = words
        self._is_eligible = is_eligible

    def as_kinds(self) -> Term | None:
        """Return the kinds that the words name, if they say no more than that."""
        return self._kind_term() if not self._rest else None

    def _kind_term(self) -> Term | None:
        # A door lock is one kind, and doors and windows are two.
        are_several = self._is_a_list or self._kinds == [Kind.DOOR, Kind.WINDOW]
        if len(self._kinds) == 1 or (self._kinds and are_several):
            return Term(Facet.KIND, tuple(self._kinds))
        return None

    def find(self) -> Found:
        """Return what stands for the words."""
        kinds, named = self._kind_term(), self._named
        if kinds and not (self._rest or self._question.wants_routines or self._is_one_named()):
            return Found(terms=(kinds,))
        holders = list(filter(self._is_eligible, self._catalog.holding(self._needed)))
        if self._question.wants_routines and (routines := list(filter(_is_a_routine, holders))):
            return Found(_ids(list(filter(_is_a_routine, named)) or routines))
        if plain := [it for it in named if self._is_plainly_it(it) and self._question.suits(it)]:
            return self._exactly(plain, holders)
        if found := self._by_kind(holders, kinds):
            return found
        if self._kinds and self._catalog.place_called(self._rest):
            # A relay's chip is not the temperature of the room that it is named after.
            named = [item for item in named if STRAY not in item.traits]
            things = [it for it in holders if STRAY not in it.traits or _OUTSIDE in it.traits]
        else:
            things = holders
        if self._words and self._words[-1].meanings & KINDS:
            things = list(filter(self._may_be_of_kind, things))
        if suited := [it for it in named if self._question.suits(it) and self._is_asked_for(it)]:
            return self._exactly(suited, holders)
        things = list(filter(self._is_asked_for, things))
        if suited := list(filter(self._question.suits, things)):
            return self._one_thing(suited)
        # What cannot answer is still what was named. The reply says what is wrong with it.
        if named:
            return self._exactly(named, holders)
        if things:
            return self._one_thing(things)
        return Found(_ids(holders), fault=Fault.NOT_THE_THING if holders else Fault.UNKNOWN_WORDS)

    def _is_one_named(self) -> bool:
        """Tell whether a kind's word is the name of something, as `Lamp` may be."""
        if len(self._of_kind(self._named)) == 1:
            return not self._is_plural and _NEVER_ONE.isdisjoint(self._kinds)
        things = filter(self._is_asked_for, self._named)
        return any(things) and not self._of_kind(self._catalog.selectable)

    def _is_plainly_it(self, listing: Listing) -> bool:
        """Tell whether an entity with the very name is also what the name says."""
        return not {*listing.kinds, *listing.thing.kinds}.isdisjoint(self._kinds)

    def _may_be_of_kind(self, listing: Listing) -> bool:
        """Tell a fridge's door, or a door's lock, from what is in an area named after a door."""
        kinds = thing_of(listing.id, listing.class_meant).kinds
        if Kind.DOOR in self._kinds and listing.domain in ("cover", "lock"):
            return all(map(self._catalog.names(listing).own.holds, self._needed))
        return not self._words[-1].meanings.isdisjoint(kinds)

    def _is_asked_for(self, listing: Listing) -> bool:
        if not (_is_a_routine(listing) or listing.domain in _SETTINGS or listing.is_setting):
            return True
        domain = (listing.domain, self._catalog.translations.get((listing.domain, None), ""))
        return any(read_name(it).holds(word) for it in domain for word in self._words)

    def _exactly(self, named: list[Listing], holders: list[Listing]) -> Found:
        if len(named := _prefer(named, lambda item: item.is_primary)) > 1:
            return Found(_ids(named), fault=Fault.AMBIGUOUS)
        (one,) = named
        if one.domain != "switch" or one.kinds or not one.device:
            return Found([one.id])
        # A plug's switch says little of its appliance.
        own = [item for item in holders if item.device == one.device]
        powers = [item.id for item in own if item.class_meant == "power"]
        if self._question.wants_a_value:
            return Found(powers if self._question.wants_runs and len(powers) == 1 else [one.id])
        return Found([one.id, *_ids(item for item in own if Kind.APPLIANCE in item.kinds)])

    def _of_kind(self, listings: Iterable[Listing]) -> list[Listing]:
        wanted = {trait(Facet.KIND, kind) for kind in self._kinds}
        return [item for item in listings if wanted & item.traits]

    def _by_kind(self, holders: list[Listing], kinds: Term | None) -> Found | None:
        """Find the kitchen's lights, or the front door's contact."""
        if kinds and len(kinds.values) > 1:
            holders = list(filter(self._is_eligible, self._catalog.holding(self._rest)))
        members = list(filter(self._question.suits, self._of_kind(holders)))
        if not members:
            return None
        own = [it for it in members if all(map(self._catalog.names(it).own.holds, self._rest))]
        place = self._catalog.place_called(self._rest)
        # The garage door is one door, and the garage's lights are all that it has.
        is_one_door = self._kinds == [Kind.DOOR] and not self._is_plural and own
        if kinds and place and not is_one_door:
            # What is in another area is not there, whatever its name. A contact there is meant.
            others = (
                it
                for it in members
                if not it.area_name
                or (_is_in(place, it) and it.is_unsure and len(kinds.values) == 1)
            )
            if any(_is_in(place, item) for item in members):
                return Found(_ids(others), (kinds, place))
        members = own or members
        if not self._is_plural:
            # The class garage says more than a name does.
            members = _prefer(
                members, lambda it: all(map(self._catalog.names(it).sort.holds, self._needed))
            )
            members = _prefer(members, lambda item: not self._other_words(item))
        if is_one_door and not self._question.wants_a_value:
            locks = (item for item in holders if Kind.LOCK in item.kinds)
            members += (
                it for it in locks if all(map(self._catalog.names(it).own.holds, self._words))
            )
        return Found(_ids(members))

    def _one_thing(self, listings: list[Listing]) -> Found:
        names = self._catalog.names
        sort_words = [w for w in self._needed if any(names(it).sort.holds(w) for it in listings)]
        listings = _prefer(listings, lambda item: all(map(names(item).sort.holds, sort_words)))
        rest = [word for word in self._needed if word not in sort_words]
        if own := [item for item in listings if item.device in self._devices]:
            return Found(_ids(self._stand_ins(own, is_narrowed=False)))
        if place := self._catalog.place_called(rest):
            # The cellar is not the whole basement, though the words mean the same.
            listings = _prefer(listings, lambda item: _is_in(place, item) or not item.area_name)
        if place or not rest:
            return Found(_ids(self._stand_ins(listings, is_narrowed=True)))
        things: defaultdict[frozenset[str], list[Listing]] = defaultdict(list)
        for item in listings:
            things[self._other_words(item)].append(item)
        if self._is_plural:
            meant = list(things.values())
        else:
            meant = [things[frozenset()]] if frozenset() in things else list(things.values())
        chosen = [self._stand_ins(thing, is_narrowed=bool(sort_words)) for thing in meant]
        if len(chosen) > 1 and not self._is_plural:
            return Found([thing[0].id for thing in chosen], fault=Fault.AMBIGUOUS)
        return Found(_ids(item for thing in chosen for item in thing))

    def _other_words(self, listing: Listing) -> frozenset[str]:
        """Return what its device's name, or else its own, says beyond the words."""
        names = self._catalog.names(listing)
        needed = [word for word in self._needed if not names.sort.holds(word)]
        labels = [read_name(text) for text in (listing.device_name, *listing.names) if text]
        typed = Name.of_words(self._words)
        return min(
            (
                frozenset(
                    word.text
                    for word in label.words
                    if not (typed.holds(word) or word.meanings & _NO_OTHER_THING)
                )
                for label in _prefer(labels, lambda it: all(map(it.holds, needed))) or [typed]
            ),
            key=len,
        )

    def _stand_ins(self, listings: list[Listing], *, is_narrowed: bool) -> list[Listing]:
        """Return those of one thing's entities that answer the question."""
        listings = _prefer(listings, lambda item: item.is_primary)
        if any(Kind.APPLIANCE in item.kinds for item in listings):
            # A consumer's daily and monthly meters say nothing more.
            listings = [
                it for it in listings if it.device_class not in _METERS or it.kinds or it.supply
            ]
        if not any("derived" in word.meanings for word in self._words):
            listings = _prefer(listings, lambda it: "derived" not in read_name(it.name).meanings)
        if is_narrowed:
            return listings
        listings = _prefer(listings, lambda item: item.device_class not in _BY_PRODUCTS)
        if self._question.wants_numbers:
            is_cold = any(word.names & {"freezer", "fridge"} for word in self._words)
            classes = ["temperature", "power"] if is_cold else ["power", "temperature"]
            if self._question.wants_amounts and (self._question.wants_consumers or not is_cold):
                classes[:0] = _AMOUNTS
            best = next((it for it in classes if any(x.class_meant == it for x in listings)), "")
            listings = _prefer(listings, lambda item: item.class_meant == best)
        elif self._question.wants_a_value:
            listings = _prefer(listings, lambda item: item.device_class == "running")
            if self._question.wants_runs:
                listings = _prefer(listings, lambda item: item.domain in _WHOLE_THINGS)
                listings = _prefer(listings, lambda item: item.class_meant == "power")
            listings = _prefer(listings, lambda item: item.name == item.device_name)
        elif any(item.domain in _WHOLE_THINGS for item in listings):
            listings = [item for item in listings if item.domain in _WHOLE_THINGS or item.kinds]
        return listings


def _is_in(place: Term, listing: Listing) -> bool:
    return any(trait(place.facet or "", value) in listing.traits for value in place.values)


def _is_a_routine(listing: Listing) -> bool:
    return listing.domain in _ROUTINES


def _prefer[T](items: list[T], is_better: Callable[[T], object]) -> list[T]:
    return list(filter(is_better, items)) or items


def _ids(listings: Iterable[Listing]) -> list[str]:
    return sorted({item.id for item in listings})
