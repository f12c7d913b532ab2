"""Words the messages of many entities that drop out or come back together as one, by device."""

from collections.abc import Iterable, Iterator, Sequence

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry as dr, entity_registry as er

from ..alerts.match import Match, Notice
from ..alerts.message import Message, Stage
from ..common.text import Reader, listed
from ..home.conditions import GAP_STATES
from ..home.redact import scrub
from ..subscriptions.models import Subscription
from .amounts import clock_time
from .markup import one_line
from .names import brief_name

# A push holds 4 kB in all, and there may be four lines.
_LINE_BYTES = 1000
_STILL_OFFLINE_BYTES = 500


def is_about_outage(message: Message) -> bool:
    """Tell whether a message says only that entities have dropped out or come back."""
    subscription = message.subscription
    batch = message.batch
    match = batch.first_match
    if match.notice is Notice.OFFLINE:
        return True
    # A summary would lose a list's entities, and a reminder's buttons.
    if match.listed or match.notice or message.stage.is_repeat:
        return False
    if not subscription.watches_states:
        return False
    if message.stage is Stage.RESOLVED:
        is_back = all(item.match.new not in (None, *GAP_STATES) for item in batch.items)
        were_away = not batch.others and all(item.match.old in GAP_STATES for item in batch.items)
        return is_back and (were_away or _asks_for_gaps(subscription))
    if message.occurrence and not names_a_gap(subscription):
        return False
    if sum(item.count for item in batch.items) < batch.count:
        # The states of the rest are not kept, so the conditions must leave no doubt.
        return _asks_for_gaps(subscription) or _asks_for_returns(subscription)
    return _asks_for_returns(subscription) or all(
        item.match.new in GAP_STATES for item in batch.items
    )


def may_be_gathered(message: Message) -> bool:
    """Tell whether a message may wait for other drop-outs, and go as one push with them."""
    # A push for several has no buttons, and without Done an alert escalates.
    stands_alone = message.subscription.is_critical or message.subscription.escalates
    may_wait = message.batch.first_match.notice is not None or not stands_alone
    return may_wait and is_about_outage(message)


def clears_drop_outs(message: Message) -> bool:
    """Tell whether a message is an all-clear that must say what is still offline."""
    subscription = message.subscription
    is_all_clear = message.stage is Stage.RESOLVED and not subscription.is_critical
    return is_all_clear and names_a_gap(subscription)


def outage_summary(hass: HomeAssistant, messages: Sequence[Message]) -> tuple[str, str]:
    """Return one title and one text for messages that are about an outage."""
    by_key: dict[str, dict[str, Match]] = {}
    for entity_id, match in _matches(messages):
        key = "outage.dropped_out" if match.new in GAP_STATES else "outage.came_back"
        key = "outage.cannot_warn" if match.notice else key
        # Moved to the end, so that the last line is the latest news.
        by_key[key] = by_key.pop(key, {})
        by_key[key][entity_id] = match
    reader = Reader.of(hass)
    say = reader.say
    lines = []
    for key, matches in by_key.items():
        who = listed(_device_names(hass, matches), room=_LINE_BYTES)
        first = min(match.time for match in matches.values())
        lines.append(say(key, who=who, time=clock_time(first)))
    batches = [message.batch for message in messages]
    if any(item.match.began_unseen for batch in batches for item in batch.items):
        lines.append(say("outage.some_unseen"))
    if any(batch.is_slowed for batch in batches):
        lines.append(say("message.slowed"))
    titles = dict.fromkeys(message.subscription.name for message in messages)
    return one_line(reader.render(listed(titles)), 200), "\n".join(lines)


def still_offline(hass: HomeAssistant, entity_ids: list[str]) -> str:
    """Return the line that goes before an all-clear, so that it does not bury what stays dead."""
    states = filter(None, map(hass.states.get, dict.fromkeys(entity_ids)))
    if not (dead := [state.entity_id for state in states if state.state in GAP_STATES]):
        return ""
    who = listed(_device_names(hass, dead), room=_STILL_OFFLINE_BYTES)
    return Reader.of(hass).say("outage.still_offline", who=who) + "\n"


def _asks_for_gaps(subscription: Subscription) -> bool:
    """Tell whether it is about nothing but dropping out."""
    return bool(subscription.to_state) and subscription.to_state_keys <= {*GAP_STATES}


def names_a_gap(subscription: Subscription) -> bool:
    """Tell whether it is about dropping out, among other things."""
    return not GAP_STATES.isdisjoint(subscription.to_state_keys)


def _asks_for_returns(subscription: Subscription) -> bool:
    """Tell whether it is about coming back at all. Coming back wet is an alert of its own."""
    is_from_gap = subscription.from_state_keys == {STATE_UNAVAILABLE}
    return is_from_gap and not subscription.to_state and not subscription.threshold


def _matches(messages: Sequence[Message]) -> Iterator[tuple[str, Match]]:
    for message in messages:
        batch = message.batch
        for item in batch.items:
            for entity_id in item.match.listed or [str(item.match.entity_id)]:
                yield entity_id, item.match
        for entity_id in batch.others:
            yield entity_id, batch.first_match


def _device_names(hass: HomeAssistant, entity_ids: Iterable[str]) -> list[str]:
    """Name each device once. One with a single entity here goes by that entity's name."""
    entities, devices = er.async_get(hass), dr.async_get(hass)
    by_device: dict[str, list[str]] = {}
    for entity_id in entity_ids:
        entry = entities.async_get(entity_id)
        by_device.setdefault((entry and entry.device_id) or entity_id, []).append(entity_id)
    names = []
    for device_id, members in by_device.items():
        device = devices.async_get(device_id) if len(members) > 1 else None
        name = (device.name_by_user or device.name) if device else None
        names.append(one_line(scrub(name)) if name else brief_name(hass, members[0]))
    return names
