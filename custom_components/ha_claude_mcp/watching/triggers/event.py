"""An event other than a state change, and the details of it that a message may show."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from homeassistant.const import ENTITY_MATCH_ALL, EVENT_CALL_SERVICE
from homeassistant.core import HomeAssistant, valid_entity_id
from homeassistant.helpers.target import TargetSelection, async_extract_referenced_entity_ids
from homeassistant.util.limited_size_dict import LimitedSizeDict

from ...alerts.match import NO_EVENT, Match
from ...alerts.redaction import detail_text
from ...common.errors import clip
from ...common.text import Reader
from ...const import DOMAIN
from ...home.redact import HIDDEN, is_secret
from ...home.values import is_secret_in
from ...subscriptions.event_data import has_event_data
from ...subscriptions.kinds import AUTOMATION_FAILED
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason
from ...subscriptions.template import DATA
from ..lookups import EventData
from ..observation import FiredEvent
from .base import Owner, Trigger, TriggerState

_TARGET_KEYS = ("device_id", "area_id", "floor_id", "label_id")
_MAX_TARGETS = 500
_MAX_RUNS = 200
_MAX_DETAILS = 12
_EVENT_DETAIL_KEYS = (
    *("name", "source", "domain", "service", "type", "subtype", "event", "action", "command"),
    *("button", "label", "zone", "status", "state", "reason", "title", "message", "text"),
)
# Free text in a service call, such as a value or a command, is often a code.
_SERVICE_DETAIL_KEYS = (
    *("temperature", "hvac_mode", "preset_mode", "fan_mode", "humidity", "brightness"),
    *("brightness_pct", "position", "percentage", "volume_level", "option"),
)


class BusEvent(Trigger[TriggerState]):
    """Judges each event by itself."""

    state_type = TriggerState
    tells_only_if = False
    has_ends = False

    @classmethod
    def sample(
        cls, subscription: Subscription, blank: Match, wanted: dict[str, str], _reader: Reader
    ) -> Match:
        """Make up a match for a test message."""
        if not (wanted and subscription.entity_filter):
            return replace(blank, event_type=NO_EVENT)
        service = {"domain": next(iter(wanted)).partition(".")[0], "service": "example"}
        details = service if subscription.event_type == EVENT_CALL_SERVICE else {}
        return replace(blank, entity_id=next(iter(wanted)), details=details)

    @property
    def interest(self) -> None:
        """Return nothing, since it follows no entity."""

    @property
    def event_type(self) -> str:
        """Return the type of the events that it takes."""
        return self.subscription.event_type

    def take_event(self, event: FiredEvent) -> None:
        """Take an event."""
        outcome = self._judge(event)
        if isinstance(outcome, Reason):
            self._log(None, f"no match: {outcome}")
        elif reason := self._owner.gate.why_closed(event.now.wall):
            self._log(outcome.entity_id, f"no match: {reason}")
        else:
            origin = event.origin
            match = replace(outcome, cause=origin.find_cause(), chain=origin.chain)
            self._owner.fire(match, event.now)

    def _judge(self, event: FiredEvent) -> Match | Reason:
        subscription, data = self.subscription, event.data
        selector = subscription.entities
        if event.origin.is_own:
            return Reason.OWN_EVENT
        if event.names_hidden_entities and not event.entities:
            return Reason.NOT_EXPOSED
        passing = [key for key, traits in event.entities.items() if selector.matches(key, traits)]
        if not passing and (event.entities or not selector.is_open):
            return Reason.NOT_IN_FILTER
        if not has_event_data(subscription, data):
            return Reason.OTHER_EVENT_DATA
        texts = EventData(data)
        details = {
            key: texts.shown(it) for key, it in islice(_details(subscription, data), _MAX_DETAILS)
        }
        device_ids = [] if data.get("entity_id") else _ids(data.get("device_id"))
        if len(passing) > 1 and not device_ids:
            details["other_entities"] = str(len(passing) - 1)
        return Match(
            time=event.now.wall,
            event_type=subscription.event_type,
            entity_id=passing[0] if passing else None,
            details=details,
            device_id=clip(device_ids[0], 64) if device_ids else None,
            values=self._data_shown(event, texts),
        )

    def _data_shown(self, event: FiredEvent, texts: EventData) -> dict[str, dict[str, str]]:
        """Return what `message` shows of an event's data."""
        if (template := self.subscription.template) is None:
            return {}
        # What is typed into a password's field is a secret under any key.
        is_open = not any(is_secret_in(key, self._home.reading(key)) for key in event.entities)
        paths = template.paths(DATA)
        return {"": {path: texts.at(path) if is_open else HIDDEN for path in paths}}


class Failure(BusEvent):
    """`automation_failed`. An error that ends a script and its callers matches once."""

    def __init__(self, owner: Owner, state: TriggerState) -> None:
        super().__init__(owner, state)
        # The runs whose error has matched.
        self._runs: LimitedSizeDict[object, None] = LimitedSizeDict(size_limit=_MAX_RUNS)

    @classmethod
    def sample(
        cls, _subscription: Subscription, blank: Match, wanted: dict[str, str], reader: Reader
    ) -> Match:
        """Make up a match for a test message."""
        runs = (item for item in wanted if item.startswith(("automation.", "script.")))
        details = {"name": reader.say("sample.name"), "error": reader.say("sample.error")}
        return replace(blank, entity_id=next(runs, None), details=details)

    def _judge(self, event: FiredEvent) -> Match | Reason:
        is_told = any(run in self._runs for run in _ids(event.data.get("inherited_from")))
        outcome = Reason.SAME_FAILURE if is_told else super()._judge(event)
        if is_told or isinstance(outcome, Match):
            self._runs[str(event.data.get("run_id"))] = None
        return outcome


def entities_of(hass: HomeAssistant, event_type: str, data: Mapping[str, Any]) -> list[str]:
    """Return the entities that an event names, directly or by device, area, floor or label."""
    domain = None
    called_script = f"script.{data.get('service')}"
    if event_type == EVENT_CALL_SERVICE:
        domain = data.get("domain") if data.get("domain") != "homeassistant" else None
        # Our own action only reads: asking about a lock is no call to the lock.
        if domain == DOMAIN or not isinstance(service_data := data.get("service_data"), Mapping):
            return []
        data = service_data
    named = [item.lower() for item in _ids(data.get("entity_id"))]
    if ENTITY_MATCH_ALL in named and isinstance(domain, str):
        return sorted(hass.states.async_entity_ids(domain))
    found = list(filter(valid_entity_id, named))
    if domain == "script" and hass.states.get(called_script):
        found.append(called_script)
    targets = {key: _ids(data.get(key)) for key in _TARGET_KEYS}
    if any(targets.values()):
        # A remote often has no entity but its battery.
        selected = async_extract_referenced_entity_ids(
            hass, TargetSelection(targets), primary_entities_only=event_type == EVENT_CALL_SERVICE
        )
        prefix = f"{domain}." if domain else ""
        found += sorted(item for item in selected.indirectly_referenced if item.startswith(prefix))
    return list(dict.fromkeys(found))


def _ids(value: Any) -> list[str]:
    given = value if isinstance(value, list | tuple | set) else [value]
    texts = (item for item in islice(given, _MAX_TARGETS) if isinstance(item, str))
    parts = (part.strip() for text in texts for part in text.split(",", _MAX_TARGETS))
    return list(islice(filter(None, parts), _MAX_TARGETS))


def _details(subscription: Subscription, data: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    sources = [(data, (*subscription.event_data, *_EVENT_DETAIL_KEYS))]
    if subscription.event_type == AUTOMATION_FAILED and "error" in data:
        sources = [(data, ("error",))]
    if subscription.event_type == EVENT_CALL_SERVICE and isinstance(
        data.get("service_data"), Mapping
    ):
        sources.append((data["service_data"], _SERVICE_DETAIL_KEYS))
    for source, keys in sources:
        for key in dict.fromkeys(keys):
            text = detail_text(source.get(key))
            if text and key != "entity_id" and not is_secret(key):
                yield key, text
