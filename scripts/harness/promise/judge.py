"""Names each message of a story that was lost or invented.

A crash may forget its last moments, and some things are left open, so the judge follows every
course that is still possible. A message that none of them allows is invented. If all of them owe
one after a calm, it is lost.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import inf

from .facts import Facts
from .story import Happening, Kind, Stage, Story
from .wishes import AWAY, Wish

# A situation may be judged once for changes that are this close together.
FLEETING_SECONDS = 0.05
# A match that is found this soon after a start waits for `only_if` to have a value.
START_UP_SECONDS = 100
# A slow phone may still get a reminder this long after its cause has passed.
SLOW_SECONDS = 15
MAX_REMINDERS = 20


@dataclass(frozen=True)
class Course:
    """One way that things may stand for one subscription and entity."""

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


def faults(story: Story) -> list[str]:
    """Return each broken promise, with what led to it."""
    pairs = dict.fromkeys(
        (wish.name, entity_id)
        for wish in story.all_wishes
        for entity_id in (("",) if wish.mode == "all" else wish.entity_ids)
    )
    found = [
        f"Invented: {item}"
        for item in story.messages
        if not any(item.subject == name and item.count(entity_id) for name, entity_id in pairs)
    ]
    return found + [fault for pair in pairs if (fault := _Judge(story, *pair).first_fault())]


class _Judge:
    def __init__(self, story: Story, name: str, entity_id: str) -> None:
        self.story, self.slack = story, story.slack
        first = next(wish for wish in story.all_wishes if wish.name == name)
        self.facts = Facts(replace(first, enabled=first in story.wishes), entity_id)

    @property
    def wish(self) -> Wish:
        return self.facts.wish

    def first_fault(self) -> str | None:
        facts, courses, on_disk = self.facts, {Course()}, set[Course]()
        items, lines = list(filter(self._concerns, self._in_order())), []
        for item, following in zip_longest(items, items[1:]):
            facts.now = item.at
            if item.kind is Kind.MESSAGE:
                facts.message_times.append(item.at)
                if not item.count(facts.entity_id):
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
                return "\n".join([f"{fault}: {self.wish.name}, {facts.entity_id}", *lines])
            courses = {after for course in courses for after in self._skipping(course)}
            on_disk = on_disk | courses
        return None

    def _in_order(self) -> list[Happening]:
        return sorted(self.story.happenings, key=lambda item: item.at)

    def _concerns(self, item: Happening) -> bool:
        if item.kind is Kind.STATE:
            is_condition = item.subject == AWAY and self.wish.only_if_away
            return is_condition or item.subject in self.facts.parts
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
            case Kind.CRASH if self.wish.cooldown:
                # A follow-up must still come, but its count may be too low.
                return _owing_at_least(course, 1)
            case Kind.CALM:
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
        else:
            yield replace(
                course,
                is_spent=wish.once,
                is_active=True,
                reminds_until=inf if wish.repeat else -inf,
                alerts_owed=course.alerts_owed + 1,
            )

    def _ended(self, course: Course) -> Course:
        return replace(
            course,
            is_met=False,
            hold_ends=None,
            awaits_only_if=False,
            is_active=False,
            reminds_until=min(course.reminds_until, self.facts.now),
            all_clears_allowed=course.all_clears_allowed
            + (course.is_active and self.wish.all_clear),
        )

    def _skipping(self, course: Course) -> Iterable[Course]:
        """What is still true must be told, unless the phone shows it already."""
        if not self.facts.may_skip_what_is_over:
            return [course]
        is_shown = course.stands and self.wish.all_clear and self.facts.is_after_outage()
        return _owing_at_least(course, int(course.is_active and not is_shown))

    def _after_message(self, course: Course, message: Happening) -> Iterator[Course]:
        facts, count = self.facts, message.count(self.facts.entity_id)
        is_snoozed = facts.snoozed_from + self.slack < facts.now < facts.snoozed_until - self.slack
        if facts.is_hidden or (is_snoozed and not facts.is_disturbed()):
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
        elif self._may_clear(course):
            yield replace(course, all_clears_allowed=course.all_clears_allowed - 1, stands=False)
            if self.story.may_repeat(message):
                yield course

    def _may_remind(self, course: Course) -> bool:
        facts, repeat = self.facts, self.wish.repeat
        is_due = facts.now >= facts.told_at + repeat - self.slack or facts.is_disturbed(repeat)
        late = SLOW_SECONDS if facts.is_disturbed() else self.slack
        return course.stands and is_due and facts.now - course.reminds_until <= late

    def _may_clear(self, course: Course) -> bool:
        is_true = course.stands and (not course.is_active or course.alerts_owed > 0)
        return course.all_clears_allowed > 0 and (is_true or self.facts.is_disturbed())

    def _is_settled(self, course: Course) -> bool:
        facts, wish = self.facts, self.wish
        if facts.is_hidden:
            return True
        if course.alerts_owed or (wish.all_clear and course.stands != course.is_active):
            return False
        is_tired = facts.now > facts.alerted_at + (MAX_REMINDERS - 2) * wish.repeat
        if course.reminds_until < inf or is_tired or not facts.is_in_sight:
            return True
        # Waiting to share a message with another entity can take a second interval.
        return facts.now <= facts.told_at + 2 * wish.repeat + self.slack


def _owing_at_least(course: Course, fewest: int) -> list[Course]:
    owed = course.alerts_owed
    return [replace(course, alerts_owed=count) for count in range(min(fewest, owed), owed + 1)]
