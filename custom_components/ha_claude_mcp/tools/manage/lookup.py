"""Goes from a call's arguments to the subscription that they mean, and the changes to it."""

from ...common.errors import RefusedError, nearest, quote
from ...common.text import Text, listed
from ...subscriptions.models import SETTABLE_FIELDS, Changes, Subscription
from ..arguments import Arguments
from ..tool import Call

_NAMED_OTHERS = 5


def find(call: Call, arguments: Arguments) -> tuple[Subscription, list[str]]:
    """Return the subscription that `id` or else `name` means, and a note on other matches."""
    manager = call.runtime.manager
    if subscription_id := arguments.get("id"):
        return manager.get(subscription_id), []
    if not (name := arguments.get("name")):
        raise RefusedError(Text("manage.needs_id_or_name"))
    if not (found := manager.find_all_by_name(name)):
        by_name = {item.name.lower(): item for item in manager.subscriptions if len(item.name) < 80}
        close = by_name.get(nearest(name, by_name, 0.6) or "")
        hint = Text("suggest.one", meant=close.label) if close else Text("manage.list_hint")
        raise RefusedError(Text("manage.unknown_name", name=quote(name)) + hint)
    subscription, *others = found
    if call.is_scripted and subscription.name.casefold() != name.casefold():
        hint = Text("suggest.one", meant=subscription.label)
        raise RefusedError(Text("manage.not_whole_name", name=quote(name)) + hint)
    if not others:
        return subscription, []
    named = listed((other.label for other in others), limit=_NAMED_OTHERS)
    return subscription, [f"This is {subscription.label}. The name also matches {named}."]


def fields_in(arguments: Arguments) -> Changes:
    """Return what the arguments set, with None for what `clear` unsets."""
    cleared = arguments.get("clear", ())
    if both := [name for name in cleared if name in arguments]:
        raise RefusedError(Text("manage.given_and_cleared", argument=both[0]))
    given = {name: value for name, value in arguments.items() if name in SETTABLE_FIELDS}
    return given | dict.fromkeys(cleared)


def changes_in(arguments: Arguments) -> Changes:
    """Return the changes to a stored subscription. A name that served to find it is not one."""
    renames = "id" in arguments
    return {
        name: value for name, value in fields_in(arguments).items() if renames or name != "name"
    }


async def async_draft(call: Call, arguments: Arguments) -> tuple[Subscription, list[str]]:
    """Return a subscription to try out: a new one, or a stored one with changes."""
    manager = call.runtime.manager
    if "id" in arguments or "event_type" not in arguments:
        is_by_name = "id" not in arguments and "name" in arguments
        if is_by_name and changes_in(arguments) and not manager.find_all_by_name(arguments["name"]):
            raise RefusedError(Text("manage.not_stored_nor_new", name=quote(arguments["name"])))
        stored, notes = find(call, arguments)
        return await manager.async_draft(call.access, changes_in(arguments), base=stored), notes
    return await manager.async_draft(call.access, fields_in(arguments)), []
