"""`reset_at`."""

POWER, CO2 = "sensor.washer_power", "sensor.co2"
WASHER = {"below": 5, "reset_at": 100, "for_seconds": 180}


async def run(watch, *steps):
    for watts, seconds in steps:
        await watch.set(POWER, watts)
        await watch.wait(seconds)


async def test_the_washer_is_quiet_when_idle_and_in_a_pause(watch, told):
    await watch.set(POWER, 1)
    await watch.subscribe(POWER, **WASHER)
    await run(watch, (2, 600), (9, 60), (1, 600), (1900, 600), (3, 170), (60, 600), (4, 100))
    assert told.matches == []

    await run(watch, (2, 80), (9, 60), (1, 600))
    assert [(match.old, match.new) for match in told.matches] == [("60", "2")]
    await run(watch, (500, 600), (0, 180))
    assert (len(told.matches), len(told.ends)) == (2, 1)


async def test_a_wash_that_ended_across_a_crash_is_told_once(watch, told, power):
    await watch.set(POWER, 1)
    await watch.subscribe(POWER, **WASHER)
    await run(watch, (1900, 600))
    for _ in range(2):
        await power.crash()
        await watch.set(POWER, "unavailable")
        await power.start()
        await run(watch, (1, 200))

    assert [match.began_unseen for match in told.matches] == [True]


async def test_an_idle_washer_that_appears_later_is_quiet(watch, told, power):
    await watch.set(POWER, "unavailable")
    await watch.subscribe(POWER, **WASHER)
    await power.crash()
    await power.start()
    await run(watch, (1, 600))

    assert told.matches == []


async def test_a_value_that_hovers_is_one_occurrence(watch, told):
    await watch.set(CO2, 1000)
    await watch.subscribe(CO2, above=1200, reset_at=900)
    await watch.set(CO2, 1250, 1150, 1300, "unavailable", 950, 1300)
    assert (len(told.matches), told.ends) == (1, [])

    await watch.set(CO2, 1000, 850, 1201)
    assert [match.new for match in told.matches] == ["1250", "1201"]
    assert [end.new for end in told.ends] == ["850"]


async def test_only_if_is_judged_at_the_crossing(watch, told):
    await watch.set(CO2, 800)
    await watch.set("person.alex", "not_home")
    await watch.subscribe(CO2, above=1200, reset_at=900, only_if=["person.alex=home"])
    await watch.set(CO2, 1250)
    await watch.set("person.alex", "home")
    assert told.matches == []

    await watch.set(CO2, 1100, 1300)
    assert told.ids == [CO2]


async def test_a_situation_that_was_told_waits_for_the_reset(watch, told):
    await watch.set(CO2, 1300)
    await watch.set("person.alex", "home")
    await watch.subscribe(CO2, above=1200, reset_at=900, mode="while", only_if=["person.alex=home"])
    await watch.set("person.alex", "not_home", "home")
    assert (len(told.matches), len(told.ends)) == (1, 1)

    await watch.set(CO2, 800, 1300)
    assert (len(told.matches), len(told.ends)) == (2, 1)
