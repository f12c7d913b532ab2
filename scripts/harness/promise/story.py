"""What the home did and what the phones received."""

from dataclasses import dataclass, field
from enum import Enum, auto
import re

from .wishes import Wish

# What happened this long before a crash may not have reached the disk.
UNSAVED_SECONDS = 2


class Kind(Enum):
    STATE = auto()  # Home Assistant got an entity's state.
    HIDE = auto()  # An entity is no longer exposed, in a home with `exposed_only`.
    EXPOSE = auto()
    MESSAGE = auto()  # A phone received one.
    EDIT = auto()  # A subscription was made, changed, or turned off or on.
    SNOOZE = auto()  # Its text is the seconds.
    ACKNOWLEDGE = auto()
    PHONE = auto()  # Its text is `works`, or what is wrong.
    START = auto()
    STOP = auto()
    CRASH = auto()
    LAST_SAFE_MOMENT = auto()  # The next crash forgets nothing from before this.
    CALM = auto()  # All has worked and nothing has changed for so long that nothing may wait.
    NOTE = auto()  # For whoever reads a failure. A reload or a rename changes nothing that is owed.


class Stage(Enum):
    ALERT = auto()
    REMINDER = auto()
    ALL_CLEAR = auto()
    ESCALATION = auto()


@dataclass
class Happening:
    at: float
    kind: Kind
    # An entity and its state, or a subscription's name and its message.
    subject: str = ""
    text: str = ""
    # What a subscription has become.
    wish: Wish | None = None
    # When the call that brought a message returned. None: it was cut off.
    answered_at: float | None = None
    # The person whose phone received it.
    phone: str = ""

    @property
    def stage(self) -> Stage:
        if self.text.startswith("Reminder"):
            return Stage.REMINDER
        if self.text.startswith("Nobody has pressed Done"):
            return Stage.ESCALATION
        is_over = self.text.startswith("All clear") or "” no longer applies" in self.text
        return Stage.ALL_CLEAR if is_over else Stage.ALERT

    def count(self, entity_id: str) -> int:
        """Return how many of an entity's matches a message tells of."""
        lines = self._lines_on(entity_id)
        # Own words may have a line for each match. A count is of all of them.
        count = re.search(r"(\d+) (?:more )?(?:times|changes) since", "\n".join(lines))
        return int(count[1]) if count else len(lines)

    def may_say_it_is_over(self, entity_id: str) -> bool:
        return any(re.search("is now|is over now", line) for line in self._lines_on(entity_id))

    def _lines_on(self, entity_id: str) -> list[str]:
        """A digest has a line for each entity. With no entity, the first but a heading counts."""
        name = entity_id.partition(".")[2].replace("_", " ")
        # What follows own words on a line of its own belongs to them.
        lines = self.text.replace("\nThat ", " That ").lower().replace("_", " ").splitlines()
        lines = [line for line in lines if name in line and not line.endswith(":")]
        return lines if entity_id else lines[:1]


@dataclass
class Story:
    """All that happened, from a moment at which every entity was NORMAL."""

    wishes: list[Wish]
    # How far the test's clock and Home Assistant's may disagree.
    slack: float
    # Whether a situation that begins just as Home Assistant stops may be told twice.
    allows_repeat_at_stop: bool = False
    happenings: list[Happening] = field(default_factory=list)

    def add(
        self, at: float, kind: Kind, subject: str = "", text: str = "", wish: Wish | None = None
    ) -> Happening:
        if kind is Kind.CRASH:
            started = max(item.at for item in self.happenings if item.kind is Kind.START)
            self.add(max(started, at - UNSAVED_SECONDS), Kind.LAST_SAFE_MOMENT)
        self.happenings.append(happening := Happening(at, kind, subject, text, wish))
        return happening

    @property
    def messages(self) -> list[Happening]:
        return [item for item in self.happenings if item.kind is Kind.MESSAGE]

    @property
    def all_wishes(self) -> list[Wish]:
        """Return every form that a subscription has had, oldest first."""
        return self.wishes + [item.wish for item in self.happenings if item.wish]

    def wish(self, name: str) -> Wish:
        return [wish for wish in self.all_wishes if wish.name == name][-1]

    def may_repeat(self, message: Happening) -> bool:
        """Tell whether Home Assistant may not know that a message has arrived."""
        if self.allows_repeat_at_stop and self.wish(message.subject).mode:
            stops = (item.at for item in self.happenings if item.kind is Kind.STOP)
            if any(abs(message.at - at) <= self.slack for at in stops):
                return True
        return message.answered_at is None or any(
            item.kind is Kind.CRASH
            and message.at <= item.at <= message.answered_at + UNSAVED_SECONDS
            for item in self.happenings
        )
