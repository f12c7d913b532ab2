"""Words a briefing: one line for each of its parts, and one for what it could not see."""

from collections.abc import Iterator
from datetime import datetime

from homeassistant.const import UnitOfTime
from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..alerts.briefing import Briefing, Fact, Section, Use
from ..common.calendar_words import date_text
from ..common.text import Reader, Term, Text, joined, listed
from ..home.redact import scrub
from .amounts import rounded_duration
from .markup import one_line
from .names import EntityKind, placed_name
from .phrases import being

# Four such lines and the doubts fit a push.
_LINE_BYTES = 550
_NAME_CHARACTERS = 60
_WEEK_DAYS = 7
_WHOLE_FROM = 100
_HEADINGS = {
    "attention": "briefing.attention",
    "unusual": "briefing.unusual",
    "events": "briefing.events",
    "energy": "briefing.energy",
}


class BriefingText:
    """The lines of one briefing, in the home's language."""

    def __init__(self, hass: HomeAssistant, briefing: Briefing, *, skipped: int = 0) -> None:
        self._hass = hass
        self._briefing = briefing
        self._skipped = skipped
        self._reader = Reader.of(hass)
        self._say = self._reader.say

    def __str__(self) -> str:
        briefing, parts, doubts = self._briefing, self.parts, self.doubts
        lines = [self._say(_HEADINGS[part], facts=facts) for part, facts in parts.items()]
        since = self._when(briefing.start)
        if briefing.blind.unanswered or briefing.blind.selects_nothing:
            # A lock screen shows only the beginning, which must not read as good news.
            lines.insert(1 if "attention" in parts else 0, doubts)
            return "\n".join(lines)
        if parts.keys() - {"energy"}:
            lines.append(self._say("briefing.span", time=since))
        else:
            lines.insert(
                0, self._say("briefing.nothing_seen" if doubts else "briefing.quiet", time=since)
            )
        return "\n".join(filter(None, [*lines, doubts]))

    @property
    def parts(self) -> dict[str, str]:
        """Return the facts of each part that has any."""
        briefing = self._briefing
        parts = {
            "attention": self._section(briefing.attention),
            "unusual": self._section(briefing.unusual),
            "events": self._section(briefing.events),
            "energy": self._join(list(map(self._use, briefing.energy)), more=0),
        }
        return {key: facts for key, facts in parts.items() if facts}

    @property
    def doubts(self) -> str:
        """Return the sentences on what could not be seen."""
        return self._reader.render(joined(" ", self._doubts()))

    def _doubts(self) -> Iterator[str]:
        blind = self._briefing.blind
        if blind.selects_nothing:
            yield self._say("briefing.selects_nothing")
        if blind.unanswered:
            parts = listed(Text(f"briefing.part_{part}") for part in blind.unanswered)
            yield self._say("briefing.unanswered", parts=parts)
        if blind.recorded_from is not None:
            yield self._say("briefing.recorded_from", time=self._when(blind.recorded_from))
        if blind.off_seconds:
            yield self._say("briefing.off", duration=rounded_duration(blind.off_seconds))
        if blind.is_recorder_behind:
            yield self._say("briefing.behind")
        if blind.unrecorded:
            total = len(blind.unrecorded) + blind.more_unrecorded
            who = listed(map(self._name, blind.unrecorded), total=total)
            yield self._say("briefing.unrecorded", who=who)
        if blind.lacks_past:
            yield self._say("briefing.lacks_past")
        if self._skipped:
            yield self._say("briefing.skipped", count=self._skipped)

    def _section(self, section: Section) -> str:
        return self._join(list(map(self._fact, section.facts)), section.more)

    def _join(self, entries: list[str], more: int) -> str:
        total = len(entries) + more
        return self._reader.render(
            listed(entries, room=_LINE_BYTES, total=total, style="list_facts")
        )

    def _fact(self, fact: Fact) -> str:
        variants = {
            f"fact.{fact.kind}_often": fact.count > 1,
            f"fact.{fact.kind}_since": fact.time is not None,
            f"fact.{fact.kind}_at": fact.value is not None,
        }
        fitting = (key for key, fits in variants.items() if fits and key in self._reader.catalogue)
        key = next(fitting, f"fact.{fact.kind}")
        words = self._say(
            key,
            who=one_line(scrub(fact.name), _NAME_CHARACTERS)
            if fact.name
            else self._name(fact.entity_id),
            value=self._value(fact, fact.value),
            state=self._value(fact, fact.state),
            count=fact.count,
            until=self._when(fact.until or self._briefing.end),
            time=self._when(fact.time or self._briefing.end),
        )
        if usual := self._value(fact, fact.usual):
            key = "briefing.at_most" if fact.kind == "unusually_long" else "briefing.usually"
            words += self._say(key, usual=usual)
        return words

    def _value(self, fact: Fact, value: str | float | None) -> str:
        if value is None:
            return ""
        if isinstance(value, str):
            return self._reader.render(being(EntityKind.meant(self._hass, fact.entity_id), value))
        if fact.unit == UnitOfTime.SECONDS:
            return rounded_duration(value)
        return self._amount(value, self._reader.render(Term("term.unit", fact.unit or "")))

    def _use(self, use: Use) -> str:
        who = self._reader.catalogue.get(f"briefing.meter.{use.meter_id}") or self._name(
            use.meter_id
        )
        if use.amount is None:
            return self._say("briefing.no_use", who=who)
        words = self._say("briefing.use", who=who, amount=self._amount(use.amount, use.unit))
        if use.usual is not None:
            words += self._say("briefing.usually", usual=self._amount(use.usual, None))
        if use.cost is not None:
            cost = one_line(f"{self._money(use.cost)} {use.currency or ''}")
            words += self._say(
                "briefing.estimated_cost" if use.is_cost_estimated else "briefing.cost", cost=cost
            )
            if use.usual_cost is not None:
                words += self._say("briefing.usually", usual=self._money(use.usual_cost))
        return words + (self._say("briefing.partial") if use.is_partial else "")

    def _name(self, entity_id: str) -> str:
        return one_line(placed_name(self._hass, entity_id), _NAME_CHARACTERS)

    def _when(self, moment: float) -> str:
        """Return a time as people say it on the day of the briefing."""
        zone = dt_util.get_default_time_zone()
        local, end = (datetime.fromtimestamp(item, zone) for item in (moment, self._briefing.end))
        days, clock = (end.date() - local.date()).days, f"{local:%H:%M}"
        if days <= 1:
            return self._say("briefing.yesterday" if days == 1 else "briefing.today", clock=clock)
        if days < _WEEK_DAYS:
            day = self._say("briefing.weekdays").split()[local.weekday()]
            return self._say("briefing.on_weekday", day=day, clock=clock)
        return self._say("briefing.dated", date=date_text(local), clock=clock)

    def _amount(self, number: float, unit: str | None) -> str:
        digits = f"{number:,.0f}" if abs(number) >= _WHOLE_FROM else f"{round(number, 3):.3g}"
        return one_line(f"{self._reader.number(digits)} {unit or ''}")

    def _money(self, number: float) -> str:
        return self._reader.number(f"{number:,.2f}")
