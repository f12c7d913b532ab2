"""The daily figure, from statistics alone and as a summary reads it, against a plain oracle."""

from collections import defaultdict
from datetime import date, datetime
from random import Random

import pytest
from pytest_homeassistant_custom_component.common import MockUser

from custom_components.ha_claude_mcp.common.hours import Hours
from custom_components.ha_claude_mcp.history.daily.figure import DailyReader
from custom_components.ha_claude_mcp.history.models import Query
from custom_components.ha_claude_mcp.history.reader import async_stream
from custom_components.ha_claude_mcp.history.window import Window
from custom_components.ha_claude_mcp.home.access import Access
from custom_components.ha_claude_mcp.home.conditions import Condition
from homeassistant.util import dt as dt_util

from ..past import CELSIUS, DAY, ENERGY, at
from .homes import hours_of, record

# Three weeks after the clocks went back in Europe, and two in America.
NOW = "2025-11-16T12:00:00+00:00"
pytestmark = pytest.mark.freeze_time(NOW)

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


async def figures(hass, entity_id, days_back=60, **more):
    """Return the figures by the days back. Both ways of reading must give the same."""
    window = Window(at(NOW) - days_back * DAY, at(NOW), dt_util.get_default_time_zone())

    def read(reader):
        [target] = reader.targets
        return [DailyReader(reader).read(target, is_exact=it).by_day for it in (False, True)]

    query = Query(items=[entity_id], window=window, **more)
    access = Access(hass, MockUser(is_owner=True), exposed_only=False)
    quick, exact = await async_stream(access, query, read)
    assert quick == pytest.approx(exact)
    return {dt_util.now().toordinal() - day: value for day, value in quick.items()}


def oracle(start, values, first, hours, days, *, is_meter):
    """Walk through the quarter hours, and keep the days that lie wholly inside."""
    zone, found, cut = dt_util.get_default_time_zone(), defaultdict(list), set()
    for quarter in range(-200, 4 * len(values) + 200):
        moment = start + quarter * 900
        local = datetime.fromtimestamp(moment, zone)
        minute, day = local.hour * 60 + local.minute, local.toordinal()
        if hours and hours[0] < hours[1] and not hours[0] <= minute < hours[1]:
            continue
        if hours and hours[1] <= minute < hours[0]:
            continue
        day -= bool(hours and minute < hours[1] < hours[0])
        if days and WEEKDAYS[date.fromordinal(day).weekday()] not in days:
            continue
        if first <= moment < at(NOW):
            found[day].append(values[quarter // 4])
        else:
            cut.add(day)
    return {
        dt_util.now().toordinal() - day: sum(parts) / (4 if is_meter else len(parts))
        for day, parts in found.items()
        if day not in cut
    }


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Asia/Kathmandu"])
@pytest.mark.parametrize("is_meter", [True, False])
async def test_days_agree_with_the_oracle(past, hass, zone, is_meter):
    random = Random(f"{zone} {is_meter}")
    start, values = hours_of(45, lambda *_: random.uniform(1, 3))
    given = iter(values)
    await record(past, "a:b", ENERGY if is_meter else CELSIUS, 45, lambda *_: next(given))

    for hours in (None, (120, 300), (1320, 360), tuple(random.sample(range(0, 1440, 15), 2))):
        days = tuple(random.sample(WEEKDAYS, random.choice([0, 0, 3])))
        back = random.uniform(36, 43) // 0.25 * 0.25
        found = await figures(hass, "a:b", back, hours=hours and Hours(*hours), days=days)

        expected = oracle(start, values, at(NOW) - back * DAY, hours, days, is_meter=is_meter)
        assert len(expected) > 10
        assert found == pytest.approx(expected)


async def test_figures_are_in_the_unit_that_is_shown(past, hass):
    await record(past, "sensor.t", CELSIUS, 5, lambda *_: 20, unit_of_measurement="°F")
    await record(past, "sensor.e", ENERGY, 5, lambda *_: 1, unit_of_measurement="Wh")

    assert await figures(hass, "sensor.t") == pytest.approx(dict.fromkeys((4, 3, 2, 1), 68))
    assert await figures(hass, "sensor.e") == pytest.approx(dict.fromkeys((4, 3, 2, 1), 24000))


async def test_gaps_and_catching_up_are_no_days(past, hass):
    def use(back, time):
        lumps = {(15, 4): 33, (10, 9): 3, (5, 3): 30}
        if (back, time.hour) in lumps:
            return lumps[back, time.hour]
        if (back, time.hour) in ((10, 7), (10, 8)) or (-17, 20) <= (-back, time.hour) < (-15, 4):
            return None
        # Core fills an outage with hours in which nothing was used.
        return 0 if (-7, 22) <= (-back, time.hour) < (-5, 3) else 1

    await record(past, "sensor.meter", ENERGY, 20, use)
    await record(past, "sensor.room", CELSIUS, 20, lambda *it: use(*it) and 20)
    whole = [19, 18, 14, 13, 12, 11, 10, 9, 8, 4, 3, 2, 1]

    assert await figures(hass, "sensor.meter") == dict.fromkeys(whole, 24)
    for hours in (Hours(180, 300), Hours(210, 330)):
        nights = await figures(hass, "sensor.meter", hours=hours)
        assert nights == dict.fromkeys([*whole, 17, 7, 0], 2)
    assert {17, 16, 15}.isdisjoint(await figures(hass, "sensor.room"))


async def test_an_outage_is_no_day_though_statistics_carry_on(past, hass):
    await record(past, "sensor.room", CELSIUS, 8, lambda *_: 20)
    await past.restart("2025-11-12T10:00", "2025-11-13T15:00")

    assert list(await figures(hass, "sensor.room")) == [7, 6, 5, 2, 1]


async def test_a_false_reading_is_left_out(past, hass):
    start, rows, total = at(NOW) - 10 * DAY, [], 0
    for hour in range(240):
        # It reads zero for an hour, and core then counts its whole reading again.
        total += 0 if hour == 100 else 5000 + hour if hour == 101 else 1
        rows.append({"sum": total, "state": 0 if hour == 100 else 5000 + hour})
    await past.hourly("a:b", start, rows, "kWh", "energy")

    assert await figures(hass, "a:b") == dict.fromkeys(range(9, 0, -1), 24)


async def test_gaps_of_habit_hide_nothing(past, hass):
    await record(past, "a:solar", ENERGY, 12, lambda _, time: 2 if 7 <= time.hour < 17 else None)
    await record(past, "a:daily", ENERGY, 12, lambda _, time: 9 if time.hour == 0 else None)

    assert await figures(hass, "a:solar") == dict.fromkeys(range(10, 0, -1), 20)
    assert await figures(hass, "a:daily") == dict.fromkeys(range(10, 0, -1), 9)
    assert await figures(hass, "a:daily", hours=Hours(0, 180)) == {}


async def test_only_the_time_in_which_a_condition_held_counts(past, hass):
    await record(past, "a:room", CELSIUS, 58, lambda _, time: time.hour)
    await record(past, "a:meter", ENERGY, 58, lambda *_: 2)
    rows = [("2025-11-10T12:00", "not_home")]
    for day in (11, 13):
        rows += [(f"2025-11-{day}T08:30", "home"), (f"2025-11-{day}T10:00", "not_home")]
    await past.write("person.anna", rows)
    only_if = (Condition.parse("person.anna=home"),)

    means = await figures(hass, "a:room", only_if=only_if)

    assert means == pytest.approx(dict.fromkeys((5, 3), (8 / 2 + 9) / 1.5))
    assert await figures(hass, "a:meter", only_if=only_if) == {5: 3, 3: 3}
    assert await figures(hass, "person.anna") == {5: 1.5, 4: 0, 3: 1.5, 2: 0, 1: 0}


async def test_absurd_numbers_are_no_values(past, hass):
    await record(past, "a:b", CELSIUS, 4, lambda back, _: 1e200 if back == 2 else 20)

    assert await figures(hass, "a:b") == {3: 20, 1: 20}


async def test_states_tell_the_parts_of_an_hour(past, hass):
    days = [at("06:00") - back * DAY for back in (4, 3, 2, 1)]
    await past.write("switch.pump", [row for d in days for row in ((d, "on"), (d + 2400, "off"))])

    found = await figures(hass, "switch.pump", hours=Hours(390, 450))

    assert found == pytest.approx({4: 1 / 6, 3: 1 / 6, 2: 1 / 6, 1: 1 / 6, 0: 0})
