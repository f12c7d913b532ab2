"""The people of the home, and the phones that reach each."""

from dataclasses import dataclass

from homeassistant.const import STATE_HOME
from homeassistant.core import HomeAssistant

from ..common.text import EntityId, Text
from ..home.access import Access
from ..subscriptions.models import Subscription
from ..subscriptions.recipients import EVERYONE, HOME, stands_for_people
from .disclosure import is_deactivated
from .phone import phone_targets

# In place of the entity id of a user who has no person.
_ASKER = "asker"


@dataclass(frozen=True, slots=True)
class Person:
    """A person entity, as it is now."""

    entity_id: str
    name: str
    user_id: str | None
    is_home: bool
    phones: list[str]


def people_of(hass: HomeAssistant) -> list[Person]:
    """Return every person, with or without a phone."""
    people = []
    for state in hass.states.async_all("person"):
        user_id = state.attributes.get("user_id")
        # Until the start, a state is a restored one, and may be hours old.
        is_home = hass.is_running and state.state == STATE_HOME
        people.append(
            Person(state.entity_id, state.name, user_id, is_home, own_phones(hass, user_id))
        )
    return people


def own_phones(hass: HomeAssistant, user_id: str | None) -> list[str]:
    """Return a target for each phone of a user who may still sign in."""
    return phone_targets(hass, user_id) if user_id and not is_deactivated(hass, user_id) else []


def unlinked_phones(hass: HomeAssistant, user_id: str | None) -> list[str]:
    """Return the phones of a user whom no person stands for."""
    linked = [state.attributes.get("user_id") for state in hass.states.async_all("person")]
    # Until the start, the people may only be missing because they have not loaded yet.
    return (
        own_phones(hass, user_id) if user_id not in linked and (linked or hass.is_running) else []
    )


def people_behind(
    hass: HomeAssistant, target: str, asker: str | None, at_home: tuple[str, ...] = ()
) -> list[Person]:
    """Return those with a phone for whom a person's id, `everyone` or `home` stands.

    The user who asked is one of everyone, also with no person. `at_home` has the users for whom
    `home` has been found to stand before, or EVERYONE.
    """
    people = [person for person in people_of(hass) if person.phones]
    if phones := unlinked_phones(hass, asker):
        people.append(Person(_ASKER, "", asker, is_home=False, phones=phones))
    if target == HOME and EVERYONE not in at_home:
        found = [person for person in people if person.user_id in at_home]
        return found or [person for person in people if person.is_home] or people
    return [person for person in people if target in (HOME, EVERYONE, person.entity_id)]


def sees_all_people(access: Access) -> bool:
    """Tell whether a caller may know which phones a message to people went to."""
    return all(map(access.may_read, access.hass.states.async_entity_ids("person")))


def hides_people(access: Access, subscription: Subscription) -> bool:
    """Tell whether a subscription's messages may go to somebody who is hidden from a caller."""
    is_personal = any(stands_for_people(item.target) for item in subscription.recipients)
    return is_personal and not sees_all_people(access)


def why_unreachable(hass: HomeAssistant, target: str) -> str:
    """Return why a person's id, `everyone` or `home` stands for no phone."""
    if target in (EVERYONE, HOME):
        return Text("people.nobody_has_phone")
    person = next((item for item in people_of(hass) if item.entity_id == target), None)
    if person is None:
        return Text("people.missing", person=EntityId(target))
    if person.user_id is None:
        return Text("people.no_user", person=EntityId(target))
    if is_deactivated(hass, person.user_id):
        return Text("people.deactivated", person=EntityId(target))
    return Text("people.no_phone", person=EntityId(target))
