"""Checks `notify` against the home, and says who will be told, and when."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby

from homeassistant.const import ATTR_RESTORED
from homeassistant.core import HomeAssistant
from homeassistant.util import slugify

from ..common.errors import RefusedError, clip, quote
from ..common.text import EntityId, Text, joined, listed
from ..delivery.disclosure import all_may_read
from ..delivery.people import Person, people_behind, people_of, unlinked_phones, why_unreachable
from ..delivery.routing import named_targets, recipients_of, targets_of, usable_targets
from ..delivery.targets import BUILT_IN
from ..home.access import Access
from ..home.values import is_gap
from ..options import Options
from ..subscriptions.models import Subscription
from ..subscriptions.recipients import EVERYONE, HOME, Recipient, stands_for_people
from ..wording.amounts import exact_duration

_NAMED_PEOPLE = 10

type PhonesOf = Callable[[Subscription], set[str]]


def meant_recipients(
    access: Access, options: Options, items: Iterable[str], kept: Subscription | None = None
) -> list[str]:
    """Return items of `notify` with a person's id in place of a name."""
    known = {*usable_targets(access, options), *_targets_in(kept)}
    recipients = (
        item if item.target in known else item._replace(target=_meant(access, item.target))
        for item in map(Recipient.parse, items)
    )
    return list(dict.fromkeys(map(str, recipients)))


def require_recipients(
    access: Access, options: Options, items: Iterable[str], kept: Subscription | None = None
) -> None:
    """Refuse what cannot be reached, or the caller may not use. What is stored may be away."""
    usable = usable_targets(access, options)
    for item in meant_recipients(access, options, items, kept):
        if (target := Recipient.parse(item).target) in (*usable, *_targets_in(kept)):
            continue
        people = [it for it in usable if it.startswith("person.")]
        hint = Text("people.can_be_told", people=_some(people)) if people else ""
        if stands_for_people(target):
            cause = _cause_for(access, target) or Text("people.missing", person=EntityId(target))
            raise RefusedError(Text("people.refused", cause=cause + hint), suggestions=people)
        close = get_close_matches(target, [it for it in usable if not stands_for_people(it)], 10, 0)
        refusal: str = Text("manage.unknown_target", target=quote(target), targets=", ".join(close))
        words = Text("people.word_for") if EVERYONE in usable else ""
        raise RefusedError(refusal + hint + words, suggestions=close)


def missing_targets(hass: HomeAssistant, subscription: Subscription, options: Options) -> list[str]:
    """Return the notify entities and services of a subscription that do not exist."""
    targets = targets_of(hass, subscription, options)
    return [it for it in targets if not (stands_for_people(it) or _exists(hass, it))]


def phoneless(hass: HomeAssistant, subscription: Subscription) -> list[str]:
    """Return the recipients that stand for no phone."""
    people = filter(stands_for_people, dict.fromkeys(_targets_in(subscription)))
    return [item for item in people if not people_behind(hass, item, subscription.created_by)]


def phoneless_notes(access: Access, subscription: Subscription) -> list[str]:
    """Return a note for each of those."""
    lost = phoneless(access.hass, subscription)
    return [
        _cause_for(access, it) or Text("people.unreachable", person=EntityId(it)) for it in lost
    ]


def destination_notes(access: Access, options: Options, subscription: Subscription) -> list[str]:
    """Return who is told at once, who later, and who is left out."""
    notes: list[str] = []
    recipients = recipients_of(access.hass, subscription, options)
    for after, items in groupby(recipients, key=lambda item: item.after):
        targets = [item.target for item in items]
        who = joined(", ", (_who(access, target) for target in targets))
        if after:
            notes.append(Text("review.later_targets", targets=who, duration=exact_duration(after)))
        elif targets == [BUILT_IN]:
            notes.append(_sidebar(access, options, subscription))
        else:
            notes.append(Text("review.targets", targets=who))
    notes += _passed_over_services(access, options, subscription)
    notes += (*_left_out(access, subscription), *phoneless_notes(access, subscription))
    return [clip(note, 500) for note in notes]


def app_only_notes(
    subscription: Subscription, targets: list[str], phones_of: PhonesOf
) -> list[str]:
    """Return a note if something is asked for that only the companion app can give."""
    has_buttons = subscription.repeat_seconds or subscription.escalates
    asked = {
        Text("review.app_sound"): subscription.priority != "normal",
        Text("review.app_picture"): subscription.camera,
        Text("review.app_buttons"): has_buttons,
    }
    if not (lost := [name for name, is_asked in asked.items() if is_asked]):
        return []
    others = [
        item
        for item in targets
        if not (stands_for_people(item) or phones_of(replace(subscription, notify=(item,))))
    ]
    if not others:
        return []
    note: str = Text("review.app_only", features=joined(Text("review.app_separator"), lost))
    if others != targets:
        return [
            Text(
                "review.text_only",
                note=note,
                targets=clip(joined(", ", map(EntityId, others)), 200),
            )
        ]
    note += Text("review.no_app")
    if has_buttons:
        note += Text("review.acknowledge_instead")
    return [note]


def _targets_in(subscription: Subscription | None) -> list[str]:
    return [item.target for item in subscription.recipients] if subscription else []


def _visible_people(access: Access) -> list[Person]:
    return [person for person in people_of(access.hass) if access.may_read(person.entity_id)]


def _meant(access: Access, target: str) -> str:
    """Return the one person whom an unknown target names: by id, whole name or first name."""
    word, people = target.rpartition(".")[2], _visible_people(access)
    me = access.user.id if access.user and word == "me" else ""
    for found in (
        [it for it in people if it.entity_id == f"person.{word}"],
        [it for it in people if slugify(it.name) == word or it.user_id == me],
        [it for it in people if slugify(it.name).startswith(f"{word}_")],
    ):
        if found:
            return found[0].entity_id if len(found) == 1 else f"person.{word}"
    return target


def _cause_for(access: Access, target: str) -> str | None:
    """Return why some people have no phone. Nothing is said of a person who is hidden."""
    is_open = target in (EVERYONE, HOME) or access.may_read(target)
    return why_unreachable(access.hass, target) if is_open else None


def _exists(hass: HomeAssistant, target: str) -> bool:
    if target == BUILT_IN or hass.services.has_service(*target.split(".", 1)):
        return True
    state = hass.states.get(target)
    return state is not None and not state.attributes.get(ATTR_RESTORED)


def _who(access: Access, target: str) -> str:
    if not stands_for_people(target):
        return EntityId(target)
    people = [person for person in _visible_people(access) if person.phones]
    if target in (EVERYONE, HOME):
        name: str = Text("people.everyone" if target == EVERYONE else "people.whoever_is_home")
        details = _some(person.entity_id for person in people)
    else:
        name = EntityId(target)
        details = _some(phone for it in people if it.entity_id == target for phone in it.phones)
    return name + Text("message.details", details=details) if details else name


def _sidebar(access: Access, options: Options, subscription: Subscription) -> str:
    note: str = Text("review.sidebar")
    has_only_admins = all_may_read(access.hass, (), is_for_admins=True, exposed_only=False)
    if not has_only_admins and not named_targets(subscription, options):
        note += Text("review.sidebar_is_shared")
    if others := [target for target in usable_targets(access, options) if target != BUILT_IN]:
        others.sort(key=lambda target: "mobile_app" not in target)
        note += Text("review.set_notify", targets=joined(", ", map(EntityId, others[:5])))
    return note


def _passed_over_services(
    access: Access, options: Options, subscription: Subscription
) -> Iterator[str]:
    targets = _targets_in(subscription)
    for word in (EVERYONE, HOME):
        is_passed_over = word in targets and f"notify.{word}" not in targets
        if is_passed_over and f"notify.{word}" in usable_targets(access, options):
            yield Text("review.not_the_service", word=word)


def _left_out(access: Access, subscription: Subscription) -> Iterator[str]:
    targets, people = _targets_in(subscription), _visible_people(access)
    if HOME in targets:
        yield Text("review.nobody_home")
        state_of = access.hass.states.get
        if unseen := [
            it.entity_id for it in people if it.phones and is_gap(state_of(it.entity_id))
        ]:
            yield Text("review.never_home", people=_some(unseen))
    if HOME not in targets and EVERYONE not in targets:
        return
    if phones := unlinked_phones(access.hass, subscription.created_by):
        yield Text("review.asker_included", phones=_some(phones))
    if left_out := [person.entity_id for person in people if not person.phones]:
        yield Text("review.left_out", people=_some(left_out))


def _some(entity_ids: Iterable[str]) -> str:
    return listed(map(EntityId, entity_ids), limit=_NAMED_PEOPLE)
