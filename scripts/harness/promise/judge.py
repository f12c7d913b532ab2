"""Names each message of a story that was lost or invented.

A crash may forget its last moments, and some things are left open, so the judge follows every
course that is still possible. A message that none of them allows is invented. If all of them owe
one after a calm, it is lost.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import inf

from .facts import BACKLOG_SECONDS, Facts
from .story import Happening, Kind, Stage, Story
from .wishes import AWAY, BOB, OWN_WORDS, PEOPLE, Wish

# A situation may be judged once for changes that are this close together.
FLEETING_SECONDS = 0.05
# A match that is found this soon after a start waits for `only_if` to have a value.
START_UP_SECONDS = 100
# A slow phone may still get a reminder this long after its cause has passed.
SLOW_SECONDS = 15
MAX_REMINDERS = 20
HOUR = 3600
# The recorder commits this often, and a crash loses the rest.
UNRECORDED_SECONDS = 5


@dataclass(frozen=True)
class Course:
    """One way that things may stand for one subscription, entity and phone."""

    is_met: bool = False
    hold_ends: float | None = None
    awaits_only_if: bool = False
    is_spent: bool = False
    # It has matched, and is not over.
    is_active: bool = False
    reminds_until: float = -inf
    alerts_owed: int = 0
    all_clears_allowed: int = 0
    # The last that the phone heard was an alert.
    stands: bool = False
    # It is active, and was told to others.
    is_left_out: bool = False
    matched_at: float | None = None
    # For `once_per`, the hour whose first match it has had.
    hour: float | None = None
    # For a later recipient, the earliest time for the escalation that is owed.
    escalates_at: float | None = None


def faults(story: Story) -> list[str]:
    """Return each broken promise, with what led to it."""
    cases = dict.fromkeys(
        (wish.name, key, phone)
        for wish in story.all_wishes
        for key in wish.keys
        for phone in wish.phones
    )
    found = [
        f"Invented: {item}"
        for item in story.messages
        if not any(
            (item.subject, item.phone) == (name, phone) and item.count(key)
            for name, key, phone in cases
        )
    ]
    found += (
        f"Not in its own words: {item}"
        for item in story.messages
        if story.wish(item.subject).has_own_words
        if item.stage is not Stage.ALL_CLEAR and OWN_WORDS not in item.text
    )
    for name, key, phone in cases:
        judge = _LaterJudge if story.wish(name).after and phone == BOB else _Judge
        found += filter(None, [judge(story, name, key, phone).first_fault()])
    return found


class _Judge:
    def __init__(self, story: Story, name: str, entity_id: str, phone: str) -> None:
        self.story, self.slack = story, story.slack
        first = next(wish for wish in story.all_wishes if wish.name == name)
        self.facts = Facts(replace(first, enabled=first in story.wishes), entity_id, phone)

    @property
    def wish(self) -> Wish:
        return self.facts.wish

    def first_fault(self) -> str | None:
        facts, courses, on_disk = self.facts, {Course(hold_ends=self.wish.at)}, set[Course]()
        items, lines = list(filter(self._concerns, self._in_order())), []
        for item, following in zip_longest(items, items[1:]):
            facts.now = item.at
            if item.kind is Kind.MESSAGE:
                facts.message_times.append(item.at)
                if item.phone != facts.phone or not item.count(facts.entity_id):
                    continue
            since = item.at - self.story.happenings[0].at
            lines.append(f"{since:8.2f} {item.kind.name} {item.subject} {item.text}")
            courses = {after for course in courses for after in self._by_now(course)}
            on_disk |= courses
            before = self.wish if facts.is_watched else None
            facts.take(item)
            if item.kind is Kind.LAST_SAFE_MOMENT:
                on_disk = set()
            elif item.kind is Kind.CRASH:
                courses = on_disk
            is_fleeting = bool(following) and following.at - item.at < FLEETING_SECONDS
            kept = courses if self.wish.mode and item.kind is Kind.STATE and is_fleeting else set()
            courses = kept | {new for old in courses for new in self._after(old, item, before)}
            if item.kind is Kind.MESSAGE:
                facts.note_told(item)
            if not courses:
                fault = "Lost" if item.kind is Kind.CALM else "Invented"
                case = f"{self.wish.name}, {facts.entity_id} {facts.phone}"
                return "\n".join([f"{fault}: {case}", *lines])
            courses = {after for course in courses for after in self._skipping(course)}
            on_disk = on_disk | courses
        return None

    def _in_order(self) -> list[Happening]:
        return sorted(self.story.happenings, key=lambda item: item.at)

    def _concerns(self, item: Happening) -> bool:
        if item.kind is Kind.STATE:
            is_condition = item.subject == AWAY and self.wish.only_if_away
            is_person = item.subject in PEOPLE and self.wish.people == "home"
            return is_condition or is_person or item.subject in self.facts.parts
        return item.subject in ("", self.wish.name, self.facts.entity_id)

    def _by_now(self, course: Course) -> Iterator[Course]:
        """Let a hold end. One whose entity is out of sight waits for it."""
        ends = course.hold_ends if self.facts.is_in_sight else None
        if ends is None or self.facts.now <= ends + self.slack:
            yield course
        if ends is not None and self.facts.now >= ends - self.slack:
            yield from self._matched(course)

    def _after(self, course: Course, item: Happening, before: Wish | None) -> Iterable[Course]:
        match item.kind:
            case Kind.STATE if item.subject not in self.facts.parts:
                return self._after_only_if(course)
            case Kind.STATE:
                return self._after_state(course)
            case Kind.MESSAGE:
                return self._after_message(course, item)
            case Kind.EDIT:
                return self._after_edit(course, before)
            case Kind.ACKNOWLEDGE:
                return [replace(course, reminds_until=min(course.reminds_until, item.at))]
            case Kind.HIDE:
                # An alert may carry on if its entity is soon exposed again.
                return [course, Course(is_met=course.is_met)]
            case Kind.CRASH if self.wish.is_measured and course.matched_at:
                is_recorded = item.at > course.matched_at + UNRECORDED_SECONDS + self.slack
                forgotten = replace(course, is_met=False, is_spent=False, matched_at=None)
                return [course] if is_recorded else [course, *_owing_at_least(forgotten, 0)]
            case Kind.CRASH if self.wish.cooldown or self.facts.is_quiet(BACKLOG_SECONDS):
                # A follow-up must still come, but its count may be too low.
                return _owing_at_least(course, 1)
            case Kind.CALM if not self.facts.is_quiet(
                self.wish.after + self.wish.repeat + self.slack
            ):
                return [replace(course, all_clears_allowed=0)] if self._is_settled(course) else []
        return [course]

    def _after_state(self, course: Course) -> Iterator[Course]:
        if not self.facts.is_watched:
            yield course
            return
        for verdict in self.facts.verdicts(is_active=course.is_active):
            if verdict is None:
                yield course
            elif not verdict:
                yield self._ended(course)
            elif not course.is_met:
                yield from self._begun(course)
            elif course.hold_ends is not None:
                yield replace(course, hold_ends=max(course.hold_ends, self.facts.now))
            else:
                yield course

    def _after_only_if(self, course: Course) -> Iterable[Course]:
        if course.awaits_only_if and AWAY in self.facts.in_sight:
            return self._matched(replace(course, awaits_only_if=False))
        return [course]

    def _after_edit(self, course: Course, before: Wish | None) -> Iterator[Course]:
        facts, wish = self.facts, self.wish
        if not facts.is_watched:
            yield from _owing_at_least(self._ended(course), 0)
        elif before and (before.above, before.hold) == (wish.above, wish.hold):
            is_news = wish.is_critical and course.is_met and not course.is_active
            yield from self._begun(course) if is_news else [course]
        elif wish.mode:
            yield from self._after_state(course)
        elif not wish.is_met_by(facts.values[facts.entity_id], is_active=course.is_active):
            yield self._ended(course)
        elif course.is_active:
            yield course
        elif wish.hold or wish.is_trouble(facts.entity_id):
            yield from self._after_state(replace(course, is_met=False))
        else:
            yield replace(course, is_met=True)

    def _begun(self, course: Course) -> Iterable[Course]:
        course = replace(course, is_met=True)
        if self.wish.hold:
            return [replace(course, hold_ends=self.facts.now + self.wish.hold)]
        return self._matched(course)

    def _matched(self, course: Course) -> Iterator[Course]:
        facts, wish, course = self.facts, self.wish, replace(course, hold_ends=None)
        asks_now = wish.only_if_away and not wish.mode
        if asks_now and AWAY not in facts.in_sight:
            yield replace(course, awaits_only_if=True)
            if facts.now > facts.started_at + START_UP_SECONDS:
                yield course
        elif course.is_spent or facts.is_hidden or (asks_now and facts.values[AWAY] != "on"):
            yield course
        elif wish.once_per_hour:
            yield from self._first_of_hour(course)
        else:
            yield from self._told(course)

    def _first_of_hour(self, course: Course) -> Iterator[Course]:
        facts = self.facts
        hours = {(facts.now + late) // HOUR for late in (-self.slack, self.slack)}
        if facts.now <= facts.snoozed_until:
            # It counts when the snooze ends, and not at all if it is over by then.
            hours.add((facts.now + 2 * BACKLOG_SECONDS) // HOUR)
            if hours != {course.hour}:
                yield from self._told(course)
        for hour in hours:
            if hour != course.hour:
                yield from self._told(replace(course, hour=hour))
                continue
            yield course
            if course.stands:
                # An alert goes on if its all-clear has not gone yet.
                yield replace(course, is_active=True, reminds_until=inf)
                yield replace(course, is_active=True)

    def _told(self, course: Course) -> Iterator[Course]:
        for is_addressed in self.facts.is_addressed:
            yield replace(
                course,
                # No story lasts so long that a figure's highest value would fall again.
                is_spent=self.wish.once or self.wish.is_measured,
                matched_at=self.facts.now if self.wish.is_measured else None,
                is_active=True,
                is_left_out=not is_addressed,
                reminds_until=inf if self.wish.repeat else -inf,
                alerts_owed=course.alerts_owed + is_addressed,
            )

    def _ended(self, course: Course) -> Course:
        return replace(
            course,
            is_met=False,
            hold_ends=None,
            awaits_only_if=False,
            is_active=False,
            is_left_out=False,
            reminds_until=min(course.reminds_until, self.facts.now),
            all_clears_allowed=course.all_clears_allowed
            + (course.is_active and self.wish.all_clear),
        )

    def _skipping(self, course: Course) -> Iterable[Course]:
        """What is still true must be told, unless the phone shows it already."""
        if not self.facts.may_skip_what_is_over:
            return [course]
        is_shown = course.stands and self.wish.all_clear and self.facts.is_after_outage()
        return _owing_at_least(
            course, int(course.is_active and not (is_shown or course.is_left_out))
        )

    def _after_message(self, course: Course, message: Happening) -> Iterator[Course]:
        facts, count = self.facts, message.count(self.facts.entity_id)
        is_snoozed = facts.snoozed_from + self.slack < facts.now < facts.snoozed_until - self.slack
        is_quiet = all(
            self.wish.is_quiet(facts.entity_id, at, at)
            for at in (facts.now - self.slack, facts.now + self.slack)
        )
        if facts.is_hidden or ((is_snoozed or is_quiet) and not facts.is_disturbed()):
            return
        yield from self._after_news(course, message, count)

    def _after_news(self, course: Course, message: Happening, count: int) -> Iterator[Course]:
        if message.stage is Stage.REMINDER:
            if self._may_remind(course):
                yield course
        elif message.stage is Stage.ALERT:
            if course.alerts_owed >= count:
                yield replace(course, alerts_owed=course.alerts_owed - count, stands=True)
                if self.story.may_repeat(message):
                    yield replace(course, stands=True)
                # What came and went in the quiet hours needs no all-clear after this.
                if self._is_of_night(course, message):
                    yield replace(course, alerts_owed=course.alerts_owed - count, stands=False)
        elif message.stage is Stage.ALL_CLEAR and self._may_clear(course):
            yield replace(course, all_clears_allowed=course.all_clears_allowed - 1, stands=False)
            if self.story.may_repeat(message):
                yield course

    def _is_of_night(self, course: Course, message: Happening) -> bool:
        is_morning = self.wish.is_quiet(self.facts.entity_id, -inf, self.facts.now)
        is_over = message.may_say_it_is_over(self.facts.entity_id)
        return is_morning and is_over and not course.is_active

    def _may_remind(self, course: Course) -> bool:
        facts, repeat = self.facts, self.wish.repeat
        is_due = facts.now >= facts.told_at + repeat - self.slack or facts.is_disturbed(repeat)
        late = SLOW_SECONDS if facts.is_disturbed() else self.slack
        return course.stands and is_due and facts.now - course.reminds_until <= late

    def _may_clear(self, course: Course) -> bool:
        is_true = course.stands and (
            not course.is_active or course.is_left_out or course.alerts_owed > 0
        )
        return course.all_clears_allowed > 0 and (is_true or self.facts.is_disturbed())

    def _is_settled(self, course: Course) -> bool:
        facts, wish = self.facts, self.wish
        if facts.is_hidden:
            return True
        is_shown = course.stands == course.is_active or course.is_left_out
        if course.alerts_owed or (wish.all_clear and not is_shown):
            return False
        is_tired = facts.now > facts.alerted_at + (MAX_REMINDERS - 2) * wish.repeat
        if course.reminds_until < inf or is_tired or not facts.is_in_sight:
            return True
        # Waiting to share a message with another entity can take a second interval.
        return facts.now <= facts.told_at + 2 * wish.repeat + self.slack


class _LaterJudge(_Judge):
    """Judges the phone of somebody who is told only of what nobody has answered in time."""

    def _told(self, course: Course) -> Iterator[Course]:
        # It counts from the first message, which is at the match or later.
        escalates_at = self.facts.now + self.wish.after
        yield replace(
            course, is_active=True, is_left_out=True, reminds_until=inf, escalates_at=escalates_at
        )

    def _after_news(self, course: Course, message: Happening, count: int) -> Iterator[Course]:
        facts = self.facts
        if message.stage is not Stage.ESCALATION:
            yield from super()._after_news(course, message, count)
        # After an outage, a reminder may have taken its place.
        is_stand_in = message.stage is Stage.REMINDER and facts.is_disturbed()
        if not (message.stage is Stage.ESCALATION or is_stand_in) or course.escalates_at is None:
            return
        late = SLOW_SECONDS if facts.is_disturbed() else self.slack
        if course.escalates_at - self.slack <= facts.now <= course.reminds_until + late:
            told = replace(course, stands=True, is_left_out=False)
            yield replace(told, escalates_at=None)
            if self.story.may_repeat(message):
                yield told

    def _may_remind(self, course: Course) -> bool:
        """Reminders keep the first recipient's time."""
        late = SLOW_SECONDS if self.facts.is_disturbed() else self.slack
        return course.stands and self.facts.now - course.reminds_until <= late

    def _is_settled(self, course: Course) -> bool:
        is_owed = course.escalates_at is not None and course.reminds_until == inf
        return not is_owed and not (self.wish.all_clear and course.stands and not course.is_active)


def _owing_at_least(course: Course, fewest: int) -> list[Course]:
    owed = course.alerts_owed
    return [replace(course, alerts_owed=count) for count in range(min(fewest, owed), owed + 1)]
