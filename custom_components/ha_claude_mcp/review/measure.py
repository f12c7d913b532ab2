"""Reads a subscription's figures as they are now: to refuse one that has none, and for notes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
import time

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..common.errors import RefusedError
from ..common.text import EntityId, Text
from ..history.api import MAX_ENTITIES
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.conditions import Threshold
from ..home.power import RUNNING_WATTS
from ..home.traits import class_meant
from ..home.units import conversion
from ..measures.reading import async_read_figures, pause_seconds
from ..subscriptions.criteria import measure_of
from ..subscriptions.measures import OF_STATES
from ..subscriptions.models import Subscription
from ..watching.gauge import Course, Figure, Subject, question_at
from ..watching.triggers.measured import too_early_by
from ..wording.measure import amount_words, bound_words, figure_name, hours_words
from .checks import watched_entities
from .onset import some

# Of a large selection, the figures that can be read in this time stand for all.
_SECONDS = 3
_SHOWN = 3

type _Figures = Mapping[Subject, Figure]


async def async_require_figures(
    access: Access, subscription: Subscription, catalog: Catalog
) -> None:
    """Refuse a `measure` that none of the selected entities has."""
    entity_ids = await access.hass.async_add_executor_job(watched_entities, subscription, catalog)
    if len(entity_ids) > MAX_ENTITIES:
        raise RefusedError(Text("measure.too_many", limit=MAX_ENTITIES, count=len(entity_ids)))
    figures: _Figures = {}
    # The notes tell of a recorder that cannot be read.
    with suppress(RefusedError):
        figures = await _async_figures(access, subscription, catalog, entity_ids)
    if len(entity_ids) == sum(figure.is_impossible for figure in figures.values()) > 0:
        raise RefusedError(next(_lacks(figures)))


async def async_measure_notes(
    access: Access, subscription: Subscription, catalog: Catalog, entity_ids: list[str]
) -> list[str]:
    """Say what the figures are now, and how they are meant."""
    if not subscription.measure:
        return []
    try:
        figures = await _async_figures(access, subscription, catalog, entity_ids)
    except RefusedError as err:
        return [Text("measure.not_now", cause=err)]
    return [
        *_present(access.hass, subscription, figures),
        *_lacks(figures),
        *_doubts(figures),
        *_which_time_counts(subscription),
        *([Text("measure.each_alone", count=len(entity_ids))] if len(entity_ids) > 1 else []),
        *([Text("measure.count_told_once")] if _seems_to_repeat(subscription) else []),
        *_sign(subscription.threshold, figures),
        *_what_counts(figures, catalog),
    ]


async def _async_figures(
    access: Access, subscription: Subscription, catalog: Catalog, entity_ids: list[str]
) -> _Figures:
    if not entity_ids:
        return {}
    measure, now, zone = measure_of(subscription), time.time(), dt_util.get_default_time_zone()
    subjects = [
        Subject(measure, item, class_meant(catalog.traits(item)))
        for item in entity_ids[:MAX_ENTITIES]
    ]
    questions = [question_at(subject, now, zone) for subject in subjects]
    figures = await async_read_figures(access, questions, seconds=_SECONDS)
    judged = (figure.judged_by(subscription.threshold) for figure in figures)
    return dict(zip(subjects, judged, strict=False))


def _present(hass: HomeAssistant, subscription: Subscription, figures: _Figures) -> Iterator[str]:
    """Give the first few figures, those that meet the bounds first."""
    threshold = subscription.threshold or Threshold(None, None)
    values = {key: figure.value for key, figure in figures.items() if figure.value is not None}
    met = [key for key, value in values.items() if threshold.holds(value)]
    for key in list(dict.fromkeys((*met, *values)))[:_SHOWN]:
        unit = figures[key].unit
        limits, effect = bound_words(hass, subscription, unit), _effect(subscription, figures[key])
        yield Text(
            "measure.now",
            figure=figure_name(hass, subscription, key.entity_id, EntityId(key.entity_id)),
            amount=amount_words(hass, values[key], unit),
            effect=Text("measure.now_met", bounds=limits, effect=effect)
            if key in met
            else Text("measure.now_not_met", bounds=limits),
        )
    if rest := met[_SHOWN:]:
        limits = bound_words(hass, subscription, None)
        yield Text("measure.more_met", bounds=limits, entities=some([it.entity_id for it in rest]))


def _effect(subscription: Subscription, figure: Figure) -> str:
    if subscription.at:
        return Text("measure.judged_at_check")
    if too_early_by(subscription, figure):
        return Text("measure.fires_when_fair")
    if subscription.only_if or subscription.between or subscription.days:
        return Text("measure.fires_when_allowed")
    if seconds := subscription.for_seconds:
        return Text("onset.fires_if_it_lasts", seconds=seconds)
    return Text("onset.fires_at_once")


def _lacks(figures: _Figures) -> Iterator[str]:
    by_cause: dict[str, list[str]] = {}
    for subject, figure in figures.items():
        if figure.lack and (figure.is_impossible or figure.counted_seconds):
            by_cause.setdefault(figure.lack, []).append(subject.entity_id)
    for cause, entity_ids in by_cause.items():
        yield Text("measure.unreadable", entities=some(entity_ids), cause=cause)


def _doubts(figures: _Figures) -> Iterator[str]:
    known = {key.entity_id: it for key, it in figures.items() if it.value is not None}
    if purged := [key for key, figure in known.items() if figure.kept_days]:
        yield Text("measure.kept_days", entities=some(purged), days=known[purged[0]].kept_days)
    elif partial := [key for key, figure in known.items() if figure.is_partial]:
        yield Text("measure.may_be_low", entities=some(partial))


def _which_time_counts(subscription: Subscription) -> Iterator[str]:
    measure = measure_of(subscription)
    if measure.key == "mean" and not (measure.span or subscription.at):
        yield Text("measure.mean_so_far")
    if measure.hours:
        yield Text("measure.only_hours", hours=hours_words(measure.hours))
    if subscription.days and measure.most_days > 1 and not subscription.at:
        yield Text("measure.all_days")
    if subscription.only_if:
        yield Text("measure.all_times")


def _seems_to_repeat(subscription: Subscription) -> bool:
    """Tell whether it may be meant as "each time after the first", which it is not."""
    counts_up = subscription.measure == "count" and subscription.above is not None
    return counts_up and not subscription.at


def _sign(threshold: Threshold | None, figures: _Figures) -> Iterator[str]:
    has_levels = any(figure.course is Course.LEVEL for figure in figures.values())
    if threshold is None or threshold.is_range or not has_levels:
        return
    amount = max(map(abs, threshold.bounds)) or 1
    ways = {(True, False): Text("measure.asks_rise"), (False, True): Text("measure.asks_fall")}
    far = 2 * amount
    asked = ways.get((threshold.holds(far), threshold.holds(-far)), Text("measure.asks_either"))
    asked = Text("measure.asks_still") if threshold.holds(0) else asked
    yield Text("measure.sign", asked=asked, amount=amount, negative=-amount)


def _what_counts(figures: _Figures, catalog: Catalog) -> Iterator[str]:
    """Say what is counted or timed, where that is not plainly `to_state`."""
    subjects = [
        key
        for key, figure in figures.items()
        if key.measure.key in OF_STATES and not (figure.is_impossible or key.counts_moments)
    ]
    listings = {key: catalog.listings[key.entity_id] for key in subjects}
    powers = [key for key in subjects if conversion(listings[key].unit, "W")]
    if powers:
        entities, seconds = some([it.entity_id for it in powers]), pause_seconds(powers[0].measure)
        yield Text("measure.power_runs", entities=entities, watts=RUNNING_WATTS, seconds=seconds)
    if unsaid := [key for key in subjects if not (key.measure.states or key in powers)]:
        states = ", ".join(sorted(map(str, unsaid[0].states)))
        yield Text("measure.active_states", entities=EntityId(unsaid[0].entity_id), states=states)
    plugs = {it.device: it.id for it in listings.values() if it.domain == "switch" and it.device}
    for other in catalog.listings.values() if plugs and not powers else ():
        if other.device in plugs and other.domain == "sensor" and conversion(other.unit, "W"):
            switch = EntityId(plugs[other.device])
            yield Text("measure.plug_switch", switch=switch, power=EntityId(other.id))
            return
