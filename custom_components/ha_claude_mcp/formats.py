"""The formats of the checkpoint and of the last known values, and their migrations.

The steps take the subscriptions, since an old file names only their ids.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
import time

from homeassistant.const import STATE_UNAVAILABLE

from .common.storage import FileFormat, StoredData
from .const import DOMAIN
from .delivery.routing import named_targets
from .delivery.targets import BUILT_IN
from .options import Options
from .subscriptions.models import Subscription
from .watching.triggers.base import Trigger
from .watching.triggers.kinds import machine_of

type Subscriptions = Mapping[str, Subscription]


def checkpoint_format(subscriptions: Subscriptions, options: Options) -> FileFormat:
    """Return the checkpoint's format."""
    return FileFormat(
        "pending",
        {
            (1, 2): dict,
            (1, 3): partial(_note_who_may_read, subscriptions, options),
            (1, 4): partial(_gather_watches, subscriptions),
        },
    )


def watching_format(subscriptions: Subscriptions) -> FileFormat:
    """Return the format of the last known values."""
    return FileFormat(
        "watching",
        {
            (1, 2): partial(_share_last_values, subscriptions),
            (1, 3): dict,
            (1, 4): partial(_name_watches, subscriptions),
        },
    )


def _conditions(subscription: Subscription) -> str:
    return machine_of(subscription).fingerprint(subscription)


def _share_last_values(subscriptions: Subscriptions, old: StoredData) -> StoredData:
    """Version 1.1 kept drop-outs and holds for each subscription, with no times."""
    entities: StoredData = {}
    watches: StoredData = {key: {"fired_as": version} for key, version in old["spent"].items()}
    for key, matcher in old["matchers"].items():
        if (item := subscriptions.get(key)) is None or matcher["updatedAt"] != item.updated_at:
            continue
        for entity_id, value in matcher["before_gap"].items():
            gap = {"state": STATE_UNAVAILABLE, "since": time.time(), "before_gap": {"state": value}}
            reading = entities.setdefault(entity_id, gap)["before_gap"]
            if item.attribute:
                reading.setdefault("attributes", {})[item.attribute] = value
            else:
                reading["state"] = value
        # A drop-out that is asked for, and has no hold any more, has been told.
        told = matcher["before_gap"] if item.takes(STATE_UNAVAILABLE) else ()
        episodes = {entity_id: {"phase": "passed_over"} for entity_id in told}
        episodes |= {entity_id: {"phase": "pending"} for entity_id in matcher["holding"]}
        watches[key] = watches.get(key, {}) | {
            "conditions": _conditions(item),
            "knows_last_values": True,
            "trigger": {"episodes": episodes},
        }
    return {"subscriptions": {}, "entities": entities, "watches": watches}


def _name_watches(subscriptions: Subscriptions, old: StoredData) -> StoredData:
    """Up to version 1.3, the file listed the conditions for which its values were complete."""
    watches = {
        key: {"conditions": _conditions(subscriptions[key]), "knows_last_values": True}
        for key, (fingerprint, _) in old["subscriptions"].items()
        if key in subscriptions and subscriptions[key].fingerprint() == fingerprint
    }
    return {"entities": old["entities"], "reports": {}, "watches": old.get("watches", watches)}


def _note_who_may_read(
    subscriptions: Subscriptions, options: Options, old: StoredData
) -> StoredData:
    """Up to version 1.2, what a text in the sidebar tells was not noted, so it may be anything."""
    for notification_id, unread in old.get("unread", {}).items():
        key = notification_id.removeprefix(f"{DOMAIN}_").rpartition("_")[0]
        is_asked_for = key in subscriptions and BUILT_IN in named_targets(
            subscriptions[key], options
        )
        # The star is no entity's id, so only a reader from whom nothing is hidden may read it.
        about = [] if is_asked_for else ["*"]
        version = {"text": unread.pop("text"), "about": about, "is_for_admins": not is_asked_for}
        unread |= {"versions": [version], "shown": 0}
    return old


def _gather_watches(subscriptions: Subscriptions, old: StoredData) -> StoredData:
    """Up to version 1.3, each part of the engine had a key of its own for all subscriptions."""
    new, gathered = dict(old), _Gathered(subscriptions, old)
    gathered.add_policies(new.pop("channels", {}), new.pop("alerts", {}), new.pop("failing", ()))
    gathered.add_changes(matching := new.pop("matching", {}))
    gathered.add_situations(new.pop("situations", {}))
    gathered.add_schedules(new.pop("checks", {}) | new.pop("briefing_times", {}))
    gathered.add_checks_held(new.pop("checks_held", {}))
    gathered.add_silences(silence := new.pop("silence", {}))
    for key, progress in new.pop("briefings", {}).items():
        gathered.triggers[key] |= progress
    new["watches"] = gathered.watches()
    new["last_values"] = {
        "entities": matching.get("entities", {}),
        "reports": silence.get("reports", {}),
        "heard_until": silence.get("heard_until"),
    }
    if renames := new.get("renames"):
        keys = ("old_id", "new_id", "is_takeover")
        moves = [dict(zip(keys, move, strict=True)) for move in renames["waiting"]]
        new["renames"] = renames | {"waiting": moves}
    return new


class _Gathered:
    """The parts of each watch, by its subscription's id."""

    def __init__(self, subscriptions: Subscriptions, old: StoredData) -> None:
        self._subscriptions = subscriptions
        self._steady_lead = _steady_lead(old.get("clock"))
        self._watches: defaultdict[str, StoredData] = defaultdict(dict)
        self.triggers: defaultdict[str, StoredData] = defaultdict(dict)

    def watches(self) -> StoredData:
        """Return the stored form of the watches."""
        for key in self.triggers.keys() & self._subscriptions.keys():
            conditions = _conditions(self._subscriptions[key])
            self._watches[key] |= {"conditions": conditions, "trigger": self.triggers[key]}
        return dict(self._watches)

    def add_policies(self, channels: StoredData, books: StoredData, failing: list[str]) -> None:
        """Add the limits, the health and the alerts."""
        for key, channel in channels.items():
            limits = channel["throttle"]
            for part in ("follow_ups", "digest"):
                limits[part] = {_limiter_key(item["match"]): item for item in limits[part]}
            health = channel["health"] | {"recent": channel["recent"], "is_failing": key in failing}
            health["last_error"] = health.get("translatable", {}).get(
                "last_error", health["last_error"]
            )
            self._watches[key]["policy"] = {"limits": limits, "health": health}
        for key, book in books.items():
            alerts = {item["match"]["entity_id"] or "": item for item in book["alerts"]}
            held = list(filter(None, book.get("held", [book.get("only_match")])))
            policy = self._watches[key].setdefault("policy", {})
            policy |= book | {"alerts": alerts, "held": held}
            if self._has_conditions(key, book["conditions"]):
                for entity_id in (it for it in alerts if not alerts[it]["end"]):
                    self._add_episode(key, entity_id, "firing")

    def add_changes(self, matching: StoredData) -> None:
        """Add the holds, the matches that wait for `only_if`, and what has fired once."""
        for key, version in matching.get("finished", {}).items():
            if key in self._subscriptions and self._subscriptions[key].once:
                self._watches[key]["fired_as"] = version
        for key, holds in matching.get("holds", {}).items():
            for entity_id, seconds, *onset in holds["rows"]:
                facts = dict(zip(("old", "new", "began_unseen", "cause"), onset, strict=False))
                self._add_episode(key, entity_id, "pending", matching["saved_at"] - seconds, facts)
        for key, matches in matching.get("undecided", {}).items():
            for match in matches:
                seconds = self._subscriptions[key].for_seconds if key in self._subscriptions else 0
                self._add_episode(
                    key, match["entity_id"], "waiting", match["time"] - seconds, match
                )

    def add_situations(self, situations: StoredData) -> None:
        """Add the episodes of situations and crossings, which had a clock of their own."""
        lead, phases = (
            _steady_lead(situations.get("clock")),
            {"waiting": "pending", "told": "firing"},
        )
        for key, saved in situations.get("subscriptions", {}).items():
            if not self._has_conditions(key, [saved["key"]]):
                continue
            self.triggers[key] |= {"armed": saved["armed"], "hours_end": saved["hours_end"]}
            for entity_id, (phase, began, *onset) in saved["episodes"].items():
                facts = dict(zip(("old", "began_unseen", "cause"), onset, strict=False))
                self._add_episode(key, entity_id, phases.get(phase, phase), began - lead, facts)

    def add_schedules(self, schedules: StoredData) -> None:
        """Add how far each schedule has got."""
        for key, saved in schedules.items():
            self.triggers[key] |= saved | {"schedule": saved}

    def add_checks_held(self, checks: StoredData) -> None:
        """Add since when the entities of checks have met their conditions."""
        for key in checks.keys() & self._subscriptions.keys():
            item = self._subscriptions[key]
            condition = [sorted(item.to_state), item.above, item.below, item.attribute]
            if checks[key]["condition"] == condition:
                for entity_id, since in checks[key]["met_since"].items():
                    self._add_episode(key, entity_id, "pending", since)

    def add_silences(self, silence: StoredData) -> None:
        """Add the silences that have been told."""
        for entity_id, keys in silence.get("told", {}).items():
            for key in keys if entity_id in silence["reports"] else ():
                self._add_episode(key, entity_id, "firing")
                self.triggers[key]["episodes"][entity_id]["began"] = silence["reports"][entity_id][
                    0
                ]

    def _has_conditions(self, key: str, fingerprints: list[str]) -> bool:
        item = self._subscriptions.get(key)
        return item is not None and Trigger.fingerprint(item) in fingerprints

    def _add_episode(
        self,
        key: str,
        entity_id: str,
        phase: str,
        began: float | None = None,
        facts: StoredData | None = None,
    ) -> None:
        episode: StoredData = {"phase": phase}
        if began is not None:
            episode["began"] = began + self._steady_lead
        if facts:
            basics = {"time": began, "event_type": "state_changed", "entity_id": entity_id or None}
            episode["onset"] = basics | facts
        self.triggers[key].setdefault("episodes", {})[entity_id] = episode


def _steady_lead(clock: StoredData | None) -> float:
    return float(clock["steady"] - clock["system"]) if clock else 0


def _limiter_key(match: StoredData) -> str:
    return str(match["device_id"] or match["entity_id"] or "")
