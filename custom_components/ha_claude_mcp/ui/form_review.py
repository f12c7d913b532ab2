"""What a person reads before saving: the sentence, the replay of the past, and the notes."""

from dataclasses import replace

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..alerts.message import CountedMatch, MatchBatch, Message
from ..briefing.compose import async_compose
from ..common.errors import RefusedError
from ..common.text import Text, in_language, listed
from ..delivery.routing import recipients_of
from ..delivery.target_names import target_name
from ..options import Options
from ..review.preview import async_preview
from ..review.report import Review
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import UNSAVED_ID, Changes, Subscription
from ..tools.manage.alerts import snooze_notes
from ..tools.manage.disabled import disabled_notes
from ..tools.manage.replies import async_review_for, async_sample_message
from ..tools.tool import Call
from ..wording.amounts import clock_time
from ..wording.briefing import BriefingText
from ..wording.description import describe
from ..wording.markup import bullets, escape_markdown, one_line
from ..wording.message import plain_message
from ..wording.names import entity_name
from .form_reader import FormReader

_NAMED_ENTITIES = 5
_NOT_REPLAYED = Text("form.not_replayed")
_CHANGED_MEANWHILE = Text("form.changed_meanwhile")


async def async_review_placeholders(
    call: Call, draft: Subscription, changes: Changes, *, was_changed_meanwhile: bool
) -> dict[str, str]:
    """Return the review step's placeholders, as Markdown."""
    reader = await FormReader.async_load(call.hass)
    # One that is only tried out gets no note on a namesake, but this one is about to be saved.
    subject = replace(draft, id="") if draft.id == UNSAVED_ID else draft
    typed = {"entity_filter": changes["entity_filter"]} if changes.get("entity_filter") else {}
    review = await async_review_for(call, subject, typed)
    try:
        replay, notes = await _async_replay(call, draft, review)
    except RefusedError as err:
        # What cannot be replayed can still be saved.
        replay, notes = in_language(call.hass, _NOT_REPLAYED), [str(err), *review.notes]
    if sample := (await async_sample_message(call, draft)).get("sample_message"):
        replay = f"{_quoted(call.hass, Text('form.sample_heading'), sample)}\n\n{replay}"
    own_notes = _own_notes(call, draft)
    if was_changed_meanwhile:
        own_notes.insert(0, _CHANGED_MEANWHILE)
    return {
        "name": escape_markdown(one_line(draft.name, 200)),
        "sentence": escape_markdown(sentence_for(call.hass, draft, call.runtime.options)),
        "replay": replay,
        "notes": bullets(map(reader.render, (*own_notes, *notes))),
    }


def sentence_for(hass: HomeAssistant, subscription: Subscription, options: Options) -> str:
    """Return the sentence that says what a subscription watches and where it sends."""
    recipients = recipients_of(hass, subscription, options)
    targets = [(target_name(hass, item.target), item.after) for item in recipients]
    return describe(hass, subscription, targets, exposed_only=options.exposed_only)


async def _async_replay(call: Call, draft: Subscription, review: Review) -> tuple[str, list[str]]:
    if draft.kind is TriggerKind.BRIEFING:
        briefing = BriefingText(call.hass, await async_compose(call.access, draft))
        return _quoted(call.hass, Text("form.briefing_heading"), str(briefing)), review.notes
    phones = call.runtime.delivery.phones_of(draft)
    preview = await async_preview(call.access, draft, review, pushes_to_phone=bool(phones))
    if preview.matches is None:
        return in_language(call.hass, _NOT_REPLAYED), preview.notes
    counts = Text("form.counts", matches=preview.matches, messages=preview.messages)
    examples = (_example(call.hass, draft, match) for match in preview.examples)
    return f"{in_language(call.hass, counts)}\n\n{bullets(examples)}".rstrip(), preview.notes


def _quoted(hass: HomeAssistant, heading: str, text: str) -> str:
    lines = (f"> {line}" for line in escape_markdown(text).splitlines())
    return "\n".join([in_language(hass, heading), *lines])


def _example(hass: HomeAssistant, draft: Subscription, match: Match) -> str:
    """Return when it matched, and what its plain message would have said."""
    # A value that `message` quotes is known only as it is now.
    message = Message(replace(draft, message=None), MatchBatch.of(CountedMatch.of(match)))
    when = in_language(hass, clock_time(match.time, with_date=True))
    return f"{when} · {one_line(plain_message(hass, message), 300)}"


def _own_notes(call: Call, draft: Subscription) -> list[str]:
    notes = disabled_notes(call, draft) + snooze_notes(call, draft)
    present = (item for item in draft.entity_filter if call.hass.states.get(item))
    if hidden := [item for item in present if not call.access.may_read(item)]:
        notes.append(Text("form.not_exposed", names=_some(call.hass, hidden)))
    return notes


def _some(hass: HomeAssistant, entity_ids: list[str]) -> str:
    names = (entity_name(hass, entity_id) for entity_id in entity_ids)
    return in_language(hass, listed(names, limit=_NAMED_ENTITIES, total=len(entity_ids)))
