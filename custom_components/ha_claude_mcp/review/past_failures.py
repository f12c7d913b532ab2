"""Finds past failures of automations and scripts. The recorder has none, so traces must do."""

from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter

from homeassistant.core import split_entity_id

from ..common.errors import clip
from ..common.text import EntityId, Text, listed
from ..history.api import RUN_EVENT_TYPES, Ending, Window, async_read_traces
from ..home.access import Access
from ..subscriptions.event_data import has_event_data
from ..subscriptions.models import Subscription
from ..watching.failed_runs import failure_data
from .replay import PastRun


@dataclass(frozen=True, slots=True)
class KeptFailures:
    """The failures that traces still show, oldest first, and a note on what they cannot."""

    events: list[PastRun]
    note: str


async def async_kept_failures(
    access: Access, subscription: Subscription, entity_ids: list[str], window: Window
) -> KeptFailures:
    """Return the failures of a window that fit `event_data`."""
    runners = [item for item in entity_ids if split_entity_id(item)[0] in RUN_EVENT_TYPES]
    traces = await async_read_traces(access, runners, window)
    by_error: defaultdict[tuple[str, str | None], list[PastRun]] = defaultdict(list)
    for trace in traces.found:
        data = failure_data(access.hass, trace.entity_id, trace.error)
        event = PastRun(trace.time, trace.entity_id, data)
        if trace.ending is Ending.ERROR and has_event_data(subscription, event.data):
            by_error[trace.context_id, trace.error].append(event)
    events = [event for chain in by_error.values() for event in _innermost(chain)]
    note: str = Text("preview.few_traces")
    note += Text("preview.traces_minimum") if events else Text("preview.traces_show_none")
    if dropped := [*traces.kept_from, *traces.untraced]:
        note += Text("preview.traces_short", entities=clip(listed(map(EntityId, dropped)), 300))
    return KeptFailures(sorted(events, key=attrgetter("time")), note)


def _innermost(chain: list[PastRun]) -> list[PastRun]:
    """Leave out the callers that a script's error ended too, as live matching does."""
    last = max(chain, key=lambda event: (event.time, event.data["domain"] == "script"))
    return [event for event in chain if event.entity_id == last.entity_id]
