"""Checks a subscription's `message` against the home."""

from collections.abc import Iterator

from ..common.errors import RefusedError, nearest, quote
from ..common.text import Text
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.condition_checks import missing_attribute
from ..home.conditions import Operand
from ..home.redact import holds_a_secret, is_secret
from ..subscriptions.kinds import PRESSED_DOMAINS, TriggerKind
from ..subscriptions.models import Changes, Subscription
from ..subscriptions.template import ATTRIBUTE, Template
from .only_if import states_of


def require_quoted_entities(access: Access, changes: Changes, base: Subscription | None) -> None:
    """Refuse a placeholder for an entity that the caller cannot see. A stored one may be away."""
    kept = base.template.entity_ids if base and base.template else ()
    states = access.hass.states
    for entity_id in Template.parse(changes.get("message") or "").entity_ids:
        if entity_id not in kept and not (states.get(entity_id) and access.may_read(entity_id)):
            others = filter(access.may_read, states.async_entity_ids(entity_id.partition(".")[0]))
            meant = nearest(entity_id, others, 0.8)
            hint = Text("suggest.one", meant=meant) if meant else ""
            raise RefusedError(Text("own_words.no_entity", entity=quote(entity_id), hint=hint))


def message_notes(subscription: Subscription, catalog: Catalog) -> Iterator[str]:
    """Yield a note for each way in which the text may not say what was meant."""
    template = subscription.template or Template(())
    if template.parts and _goes_at_every_change(subscription, catalog):
        yield Text("own_words.every_change")
    is_held_cycle = subscription.reset_at is not None and subscription.for_seconds
    if is_held_cycle and template.paths("duration") and subscription.measure != "seconds":
        yield Text("own_words.duration_is_no_run")
    for placeholder in dict.fromkeys(template.placeholders):
        operand = Operand((placeholder.source,), placeholder.path or None)
        if placeholder.source == ATTRIBUTE:
            tested = (item for side in subscription.operands for item in side.items)
            operand = Operand(subscription.entity_filter or tuple(tested), placeholder.path)
        is_of_entities = operand.items and (
            placeholder.entity_id or placeholder.source == ATTRIBUTE
        )
        states = states_of(operand, catalog) if is_of_entities else []
        if any(map(is_secret, placeholder.path.split("."))) or any(map(holds_a_secret, states)):
            yield Text("own_words.secret", placeholder=placeholder)
        else:
            notes = missing_attribute(operand, states)
            yield from (Text("own_words.prefixed", note=note) for note in notes)


def _goes_at_every_change(subscription: Subscription, catalog: Catalog) -> bool:
    if subscription.kind is not TriggerKind.CHANGE or not subscription.takes_any_change:
        return False
    sides = (item.left for item in subscription.conditions if not item.is_timed)
    narrowed = {state.entity_id for side in sides for state in states_of(side, catalog)}
    return not all(
        state.entity_id in narrowed or state.entity_id.startswith(PRESSED_DOMAINS)
        for state in states_of(Operand(subscription.entity_filter), catalog)
    )
