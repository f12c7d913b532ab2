"""Runs a watch over a recorded past, on a virtual clock. It decides nothing itself."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import tzinfo
from typing import Any, NamedTuple

from ..alerts.budget import Allowance
from ..alerts.match import Match
from ..alerts.message import Audience, Message, Stage
from ..common.clock import Moment, earliest
from ..home.selector import Selector
from ..home.traits import Traits
from ..home.values import Reading
from ..subscriptions.criteria import meters_in
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason
from ..watching.feed import Feed
from ..watching.gauge import Figure, Question, next_tick
from ..watching.observation import START_UP_SECONDS, UNKNOWN_ORIGIN, UNSEEN, FiredEvent
from ..watching.triggers.kinds import machine_of
from ..watching.triggers.measured import Measuring
from ..watching.watch import Watch, WatchState

_EXAMPLES = 5


class PastReading(NamedTuple):
    """An entity has a new reading, or none if it was removed or not recorded."""

    time: float
    entity_id: str
    reading: Reading | None


class PastRun(NamedTuple):
    """An automation or a script ran, or failed."""

    time: float
    entity_id: str
    data: Mapping[str, Any]


type PastEvent = PastReading | PastRun


class Tally:
    """Stands in for delivery and for the checkpoint. Nobody acknowledges or snoozes."""

    def __init__(self) -> None:
        self.matches = 0
        # Matches of what held at an entity's first value.
        self.already_true = 0
        self.examples: deque[Match] = deque(maxlen=_EXAMPLES)
        self.messages: Counter[Stage] = Counter()

    def count(self, match: Match) -> None:
        """Count a match."""
        self.matches += 1
        self.already_true += match.began_unseen
        self.examples.append(match)

    def send(self, message: Message) -> None:
        """Count a message."""
        self.messages[message.stage] += 1

    def take_back(self, subscription: Subscription, tags: list[str], audience: Audience) -> None:
        """Do nothing, since nothing was shown."""

    def save_now(self) -> None:
        """Do nothing, since nothing is kept."""

    save_soon = save_later = save_now


class RecordedHome:
    """Implements `Home` for the moment that a replay has got to."""

    def __init__(
        self,
        *,
        zone: tzinfo,
        temperature_unit: str,
        traits_of: Callable[[str], Traits],
        outages: Iterable[tuple[float, float]],
        counts_from: float,
    ) -> None:
        self.zone = zone
        self.temperature_unit = temperature_unit
        self.traits = traits_of
        self.tally = Tally()
        self.readings: dict[str, Reading | None] = {}
        self.is_running = True
        self.start_up_ends: float | None = None
        # When Home Assistant stopped, had started again, and had given its entities time.
        self.turns = deque(
            turn
            for start, end in outages
            for turn in (
                (start, False, end),
                (end, True, end),
                (end + START_UP_SECONDS, True, None),
            )
        )
        self._counts_from = counts_from

    def take_turn(self) -> None:
        """Go through the next of `turns`. A stop may come before the last start-up is over."""
        _, self.is_running, started = self.turns.popleft()
        self.start_up_ends = started and started + START_UP_SECONDS
        if len(self.turns) > 1 and self.turns[1][0] < self.turns[0][0]:
            self.turns.popleft()

    def reading(self, entity_id: str) -> Reading | None:
        """Return an entity's reading."""
        return self.readings.get(entity_id)

    def select(self, selector: Selector) -> list[str]:
        """Return the recorded entities that a selector takes, with the named ones that are gone."""
        present = (key for key in self.readings if self.readings[key] or key in selector.named_ids)
        return selector.select(set(present), self.traits)

    def last_report(self, entity_id: str, *, is_awaited: bool = False) -> None:
        """Return nothing, since the recorder keeps only changes."""

    def look_up(self, entity_id: str) -> None:
        """Do nothing, since this is all that the recorder has."""

    def settle_unit(self, subscription: Subscription, quantity: str) -> None:
        """Do nothing, since a draft comes with its units."""

    def admit(self, _subscription: Subscription, match: Match) -> Reason | None:
        """Count a match, unless it comes before the time that was asked about."""
        if match.time < self._counts_from:
            return Reason.DISABLED
        self.tally.count(match)
        return None

    def redact(self, match: Match) -> Match:
        """Return a match as it is. Only the examples are shown, and they are redacted then."""
        return match


class Replay:
    """Acts as if a subscription had been created at `start`."""

    def __init__(
        self,
        subscription: Subscription,
        home: RecordedHome,
        start: float,
        *,
        has_phone: bool,
        answer: Callable[[Question], Figure] | None = None,
    ) -> None:
        subscription = replace(subscription, enabled=True, expires_at=None)
        self._home = home
        self._feed = Feed(home)
        self._now = Moment(start, start)
        # As after a restart, what holds at first may be far older than the data.
        conditions = machine_of(subscription).fingerprint(subscription)
        self.watch = Watch(
            subscription,
            WatchState(conditions=conditions, knows_last_values=True),
            home=home,
            outlet=home.tally,
            saver=home.tally,
            allowance=Allowance.of_an_unused_phone() if has_phone else None,
        )
        self.watch.follow(subscription, self._now, is_suspended=False)
        self._feed.put(self.watch)
        # The entities that have been observed since the last decision, and whether one was new.
        self._observed: set[str] = set()
        self._origin = UNKNOWN_ORIGIN
        self._due: float | None = None
        # For a `measure`: what reads its figures, the next tick, and who has had a figure.
        self._answer = answer
        self._tick = next_tick(start) if answer else None
        self._measured: set[str] = set()
        home.readings.update(dict.fromkeys(meters_in(subscription)))
        self._look()

    def run(self, events: Iterable[PastEvent], end: float) -> None:
        """Take in a past, oldest first. Follow-ups that fall after its end count too."""
        for event in events:
            if event.time > self._now.wall:
                self._pass_time(event.time)
            if isinstance(event, PastReading):
                self._take_reading(event)
            else:
                self._take_run(event)
        self._pass_time(end)
        while (due := self.watch.policy.limiter.next_due) is not None:
            self.watch.policy.send_follow_ups(due)

    def _take_reading(self, event: PastReading) -> None:
        _, entity_id, new = event
        readings = self._home.readings
        old, is_first = readings.get(entity_id), entity_id not in readings
        self._show_gauge(entity_id, new)
        if not self._feed.concerns(entity_id, old, new):
            readings[entity_id] = new
            return
        # All entities begin together and so do their gaps, so an instant is decided as a whole.
        if entity_id in self._observed:
            self._decide()
        readings[entity_id] = new
        self._observed.add(entity_id)
        origin = UNSEEN if is_first else UNKNOWN_ORIGIN
        self._origin = UNSEEN if is_first else self._origin
        self._feed.change(entity_id, old, new, self._now, origin)

    def _take_run(self, run: PastRun) -> None:
        self._show_gauge(run.entity_id, self._home.reading(run.entity_id))
        entities = {run.entity_id: self._home.traits(run.entity_id)}
        if self.watch.trigger:
            self.watch.trigger.take_event(
                FiredEvent(now=self._now, data=run.data, entities=entities)
            )
        self._observed.add(run.entity_id)

    def _pass_time(self, until: float) -> None:
        """Decide the instant that is over, and do what timers would have done."""
        if self._observed:
            self._decide()
        turns = self._home.turns
        while (
            due := earliest(self._due, self._tick, turns[0][0] if turns else None)
        ) and due <= until:
            if due == self._tick == until:
                # A figure up to a moment includes what happens at that moment.
                break
            moment = max(due, self._now.wall)
            self._now = Moment(moment, moment)
            if turns and turns[0][0] == due:
                self._home.take_turn()
                self._look()
            elif due == self._due:
                self._advance()
            else:
                self._read_figures()
        self._now = Moment(until, until)

    def _show_gauge(self, entity_id: str, reading: Reading | None) -> None:
        trigger = self.watch.trigger if self._answer else None
        if isinstance(trigger, Measuring) and (gauge := trigger.gauges.get(entity_id)):
            gauge.take(self._now.wall, reading)

    def _read_figures(self) -> None:
        trigger, now = self.watch.trigger, self._now
        self._tick = next_tick(now.wall)
        if not (self._answer and isinstance(trigger, Measuring)):
            return
        for question in self.watch.questions(now, self._home.reading):
            figure, entity_id = self._answer(question), question.subject.entity_id
            if figure.value is not None and entity_id not in self._measured:
                self._measured.add(entity_id)
                self._origin = UNSEEN
            trigger.answer(question, figure, now)
            self._decide()

    def _look(self) -> None:
        deque(self._feed.look([self.watch], list(self._home.readings), self._now), maxlen=0)
        self.watch.settle(self._now)
        self._advance()

    def _decide(self) -> None:
        self.watch.decide(self._now, self._origin)
        self._observed, self._origin = set(), UNKNOWN_ORIGIN
        self._note_work()

    def _advance(self) -> None:
        self.watch.advance(self._now)
        self._note_work()

    def _note_work(self) -> None:
        needs_review = self.watch.policy.needs_review and self._home.is_running
        self._due = self._now.steady if needs_review else self.watch.next_due(self._now)
