"""What is certain at each point of a story, for one subscription, entity and phone."""

from dataclasses import dataclass, field
from math import inf

from .story import Happening, Kind, Stage
from .wishes import AWAY, GAPS, NORMAL, PEOPLE, Wish

# After an outage or a start, messages that waited may take this long to come.
BACKLOG_SECONDS = 90
BOOT_SECONDS = 10
# So many messages in a minute may have reached a subscription's limit.
MANY_MESSAGES = 8


@dataclass
class Facts:
    wish: Wish
    # Empty for `mode=all`, which has one alert for all its entities.
    entity_id: str
    phone: str
    now: float = 0
    # The last of each entity's states that was no drop-out.
    values: dict[str, str] = field(default_factory=lambda: NORMAL | dict.fromkeys(PEOPLE, "home"))
    in_sight: set[str] = field(default_factory=lambda: set(NORMAL))
    is_hidden: bool = False
    started_at: float = -inf
    stopped_at: float = inf
    phone_works_since: float = -inf
    snoozed_from: float = -inf
    snoozed_until: float = -inf
    alerted_at: float = -inf
    # The last alert or reminder.
    told_at: float = -inf
    # Also those about the subscription's other entities.
    message_times: list[float] = field(default_factory=list)

    def take(self, item: Happening) -> None:
        match item.kind:
            case Kind.STATE if item.text in GAPS:
                self.in_sight.discard(item.subject)
            case Kind.STATE:
                self.in_sight.add(item.subject)
                self.values[item.subject] = item.text
            case Kind.HIDE | Kind.EXPOSE:
                self.is_hidden = item.kind is Kind.HIDE
            case Kind.EDIT:
                self.wish = item.wish
            case Kind.SNOOZE:
                self.snoozed_from, self.snoozed_until = item.at, item.at + int(item.text)
            case Kind.PHONE if item.text == "works":
                self.phone_works_since = min(self.phone_works_since, item.at)
            case Kind.PHONE:
                self.phone_works_since = inf
            case Kind.START:
                self.started_at = item.at
            case Kind.STOP | Kind.CRASH:
                self.in_sight.clear()
                self.stopped_at, self.started_at = item.at, inf

    def note_told(self, message: Happening) -> None:
        if message.stage is not Stage.ALL_CLEAR:
            self.told_at = message.at
        if message.stage is Stage.ALERT:
            self.alerted_at = message.at

    @property
    def parts(self) -> tuple[str, ...]:
        """Return the entities that decide whether it holds."""
        own = (self.entity_id,) if self.entity_id else self.wish.entity_ids
        return (*own, AWAY) if self.wish.mode and self.wish.only_if_away else own

    @property
    def is_in_sight(self) -> bool:
        return self.in_sight.issuperset(self.parts)

    @property
    def is_watched(self) -> bool:
        return self.wish.enabled and self.entity_id in ("", *self.wish.entity_ids)

    def is_after_outage(self, longer: float = 0) -> bool:
        return self.now < self.phone_works_since + BACKLOG_SECONDS + longer

    def is_disturbed(self, longer: float = 0) -> bool:
        """Tell whether a message that comes now may have been made a while ago."""
        return self.is_after_outage(longer) or self.now < self.started_at + BACKLOG_SECONDS + longer

    @property
    def is_busy(self) -> bool:
        return sum(self.now - at < 60 for at in self.message_times) >= MANY_MESSAGES

    def is_quiet(self, longer: float = 0) -> bool:
        """Tell whether the quiet hours hold its messages, or did at most so long ago."""
        return self.wish.is_quiet(self.entity_id, self.now - longer, self.now)

    @property
    def is_addressed(self) -> set[bool]:
        """Return what may be said of whether a match of this moment goes to the phone."""
        if self.wish.people != "home":
            return {True}
        # Who is home counts when the message goes.
        if self.now <= self.snoozed_until or self.is_busy or self.is_disturbed():
            return {True, False}
        at_home = [person for person in PEOPLE if self.values[person] == "home"]
        return {self.phone in (at_home or PEOPLE)}

    @property
    def may_skip_what_is_over(self) -> bool:
        """Tell whether a message may be held now, and go unsent once its cause has passed."""
        wish = self.wish
        if self.is_after_outage() or self.now <= self.snoozed_until:
            return True
        # A snooze that runs out while Home Assistant is off ends only at the start.
        if self.stopped_at <= self.snoozed_until and self.now < self.started_at + BOOT_SECONDS:
            return True
        # With neither an end nor a situation, a cooldown or a limit only delays a match.
        if not (wish.mode or wish.reset_at or wish.all_clear or wish.repeat):
            return False
        if wish.mode and self.is_quiet():
            return True
        return bool(wish.cooldown) or self.is_busy or self.is_disturbed()

    def verdicts(self, *, is_active: bool) -> set[bool | None]:
        """Return what may be said of whether it holds. None leaves it as it was."""
        met = {
            part: self.values[part] == "on"
            if part == AWAY
            else self.wish.is_met_by(self.values[part], is_active=is_active)
            for part in self.parts
        }
        if self.is_in_sight:
            return {all(met.values())}
        if not (seen := [met[part] for part in met if part in self.in_sight]):
            return {None}
        return {None, all(met.values()), all(seen) if self.wish.mode == "all" else None}
