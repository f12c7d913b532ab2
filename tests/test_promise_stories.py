"""The promise about alerts, in short fixed stories: trouble, outages, edits and renames."""

from dataclasses import replace
import time

import pytest

from scripts.harness.promise import Kind, Story, faults
from scripts.harness.promise.story import Stage
from scripts.harness.promise.wishes import AWAY, LEAK, METERS, NORMAL, WINDOWS, Wish

from .unreliable_home import DOMAIN, PHONE, UnreliableHome

WINDOW, OTHER_WINDOW = WINDOWS
METER = METERS[0]
SIDEBAR = "notify.persistent_notification"
NAME = "Watch"
OPEN = Wish(NAME, (WINDOW,), repeat=60, all_clear=True)
STUFFY = Wish(NAME, (METER,), above=1000, repeat=60, all_clear=True)
ALERT, REMINDER, ALL_CLEAR, ESCALATION = Stage

each_trouble = pytest.mark.parametrize(
    ("wish", "state"),
    [
        (Wish(NAME, (LEAK,), all_clear=True), "on"),
        (Wish(NAME, (WINDOW,), is_critical=True), "on"),
        (Wish(NAME, (METER,), above=1000, is_critical=True), "1200"),
    ],
    ids=["leak", "critical state", "critical bound"],
)


@pytest.fixture
def exposed_only():
    return False


@pytest.fixture
async def home(tmp_path, frozen, monkeypatch, exposed_only):
    story = Story([], slack=0.01)
    home = UnreliableHome(
        tmp_path, story, frozen, monkeypatch, registered=NORMAL, exposed_only=exposed_only
    )
    await home.start(before=NORMAL, during={})
    await home.wait(150)
    yield home
    await home.close()


async def go_through(home, entity_id, *states, pause=5):
    for state in states:
        home.set_states({entity_id: state})
        await home.wait(pause)


async def subscribe(home, entity_filter, **arguments):
    """Make a subscription of a kind that the model does not know."""
    defaults = {"event_type": "state_changed", "entity_filter": entity_filter, "notify": [PHONE]}
    await home.manage("create", name=NAME, **defaults | arguments)
    await home.wait(3)


def stages(home):
    return [message.stage for message in home.story.messages]


async def assert_kept(home, *, alerts):
    await home.wait(150)
    home.record(Kind.CALM)
    found = faults(home.story)
    assert not found, "\n\n".join(found)
    assert stages(home).count(ALERT) == alerts


@each_trouble
async def test_trouble_at_creation_is_told_once(home, wish, state):
    await go_through(home, wish.entity_ids[0], state)
    await home.create(wish)
    await home.wait(5)
    await home.edit(NAME, description="Be brief.")
    await home.wait(5)
    await home.crash()
    await home.start(before=NORMAL | {wish.entity_ids[0]: state}, during={})
    await assert_kept(home, alerts=1)


@each_trouble
async def test_trouble_that_began_while_disabled_is_told_on_enable(home, wish, state):
    await home.create(wish)
    await home.edit(NAME, enabled=False)
    await go_through(home, wish.entity_ids[0], state)
    await home.edit(NAME, enabled=True)
    await assert_kept(home, alerts=1)


@each_trouble
async def test_trouble_that_is_added_to_the_filter_is_told(home, wish, state):
    other = METERS[1] if wish.above else OTHER_WINDOW
    await home.create(replace(wish, entity_ids=(other,)))
    await go_through(home, wish.entity_ids[0], state)
    await home.edit(NAME, entity_ids=(other, *wish.entity_ids))
    await assert_kept(home, alerts=1)


@each_trouble
async def test_trouble_that_was_away_at_creation_is_told_when_it_returns(home, wish, state):
    await go_through(home, wish.entity_ids[0], "unavailable")
    await home.create(wish)
    await home.wait(5)
    await go_through(home, wish.entity_ids[0], state)
    await assert_kept(home, alerts=1)


async def test_trouble_that_meets_an_edited_bound_is_told(home):
    await home.create(Wish(NAME, (METER,), above=1000, is_critical=True))
    await go_through(home, METER, "900")
    await home.edit(NAME, above=800)
    await assert_kept(home, alerts=1)


async def test_trouble_in_a_first_report_is_told(home):
    await subscribe(home, "class:moisture", to_state="on")
    await go_through(home, "binary_sensor.new_leak_bath", "on")
    assert stages(home) == [ALERT]


async def test_trouble_waits_for_no_cooldown_but_cannot_flood(home):
    await home.create(Wish(NAME, (LEAK,), cooldown=600))
    await go_through(home, LEAK, "on", "off", "on", pause=1)
    assert stages(home) == [ALERT, ALERT]

    await go_through(home, LEAK, *["off", "on"] * 60, pause=0.25)
    assert len(stages(home)) < 40


async def test_trouble_whose_only_sensor_is_offline_for_hours_says_so_once(home, frozen):
    await home.create(Wish(NAME, (LEAK,)))
    await go_through(home, LEAK, "unavailable")
    for _ in range(48):
        frozen.tick(1800)
        await home.wait(0.25)
    assert len(home.story.messages) == 1


async def test_an_entity_that_is_away_while_another_is_added_is_still_compared(home):
    await home.create(OPEN)
    await go_through(home, WINDOW, "unavailable")
    await home.edit(NAME, entity_ids=WINDOWS)
    await home.wait(5)
    await go_through(home, WINDOW, "on")
    await assert_kept(home, alerts=1)


async def test_a_match_that_waited_for_only_if_is_not_told_after_its_end(home):
    await home.create(Wish(NAME, (WINDOW,), only_if_away=True))
    await home.stop()
    await home.start(before=NORMAL | {AWAY: "unknown", WINDOW: "on"}, during={})
    await home.wait(5)
    await go_through(home, WINDOW, "off", "unavailable")
    await go_through(home, AWAY, "on")
    await assert_kept(home, alerts=0)


async def test_a_snooze_holds_an_alert_until_it_ends(home):
    await home.create(OPEN)
    await home.snooze(NAME, 60)
    await home.wait(5)
    await go_through(home, WINDOW, "on", pause=60)
    await assert_kept(home, alerts=1)


async def test_what_is_no_trouble_takes_a_change(home):
    await go_through(home, WINDOW, "on")
    await home.create(OPEN)
    await assert_kept(home, alerts=0)


async def test_an_alert_outlasts_a_long_outage_and_comes_once(home, frozen):
    await home.create(replace(OPEN, repeat=600))
    home.set_phone("fails")
    await go_through(home, WINDOW, "on")
    for _ in range(70):
        frozen.tick(60)
        await home.wait(0.25)
    home.set_phone("works")
    await home.wait(90)
    assert len(home.story.messages) == 1


async def test_no_reminder_comes_after_an_outage_for_what_is_over(home):
    await home.create(OPEN)
    await go_through(home, WINDOW, "on")
    home.set_phone("fails")
    await home.wait(130)
    await go_through(home, WINDOW, "off", pause=30)
    home.set_phone("works")
    await assert_kept(home, alerts=1)
    assert stages(home) == [ALERT, ALL_CLEAR]


@pytest.mark.parametrize("seconds", [45, 55])
async def test_an_all_clear_does_not_overtake_its_alert_when_an_outage_ends(home, seconds):
    await home.create(replace(OPEN, repeat=0))
    home.set_phone("hangs")
    await go_through(home, WINDOW, "on", "off", pause=seconds / 2)
    home.set_phone("works")
    await home.wait(150)
    assert stages(home) in ([], [ALL_CLEAR], [ALERT, ALL_CLEAR])


async def test_an_alert_that_waits_through_a_rename_does_not_follow_its_all_clear(home):
    await home.create(replace(OPEN, repeat=0))
    home.set_phone("fails")
    await go_through(home, WINDOW, "on", pause=60)
    home.rename(WINDOW)
    await home.wait(30)
    await go_through(home, WINDOW, "off", pause=30)
    home.set_phone("works")
    await home.wait(150)
    assert stages(home) == [ALL_CLEAR]


async def test_an_alert_that_waits_through_a_rename_is_not_given_up(home, frozen):
    await home.create(Wish(NAME, (WINDOW,)))
    home.set_phone("fails")
    await go_through(home, WINDOW, "on", pause=60)
    assert len(home.sidebar) == 1
    home.rename(WINDOW)
    for _ in range(70):
        frozen.tick(60)
        await home.wait(0.25)
    home.set_phone("works")
    await home.wait(90)
    assert stages(home) == [ALERT]
    assert not home.sidebar


async def test_what_a_cooldown_held_outlasts_a_snooze(home):
    await subscribe(home, None, event_type="bell_rang", cooldown_seconds=60)
    for _ in range(3):
        home.hass.bus.async_fire("bell_rang")
        await home.wait(1)
    await home.snooze(NAME, 2)
    await home.wait(90)
    assert stages(home) == [ALERT, ALERT]


async def test_a_person_who_wobbles_makes_one_alert(home):
    person = "person.anna"
    await go_through(home, person, "not_home")
    await subscribe(home, person, to_state="home", notify_resolved=True)
    await go_through(home, person, "home", "not_home", "home", pause=10)
    await home.wait(150)
    assert stages(home) == [ALERT]


async def test_an_alert_carries_on_while_the_stored_file_is_missing(home):
    await home.create(OPEN)
    await go_through(home, WINDOW, "on")
    (home.storage / f"{DOMAIN}.subscriptions").unlink()
    await home.wait(70)
    await go_through(home, WINDOW, "off", "on")
    await assert_kept(home, alerts=2)


async def test_a_crash_just_after_a_rename_loses_no_alert(home):
    await home.create(OPEN)
    await home.wait(5)
    home.rename(WINDOW)
    await home.wait(0.6)
    await home.crash()
    await home.start(before=NORMAL, during={})
    await home.wait(5)
    await go_through(home, WINDOW, "on")
    await assert_kept(home, alerts=1)


async def test_a_crash_soon_after_a_rename_invents_no_all_clear(home):
    await home.create(replace(OPEN, mode="while"))
    await go_through(home, WINDOW, "on")
    home.rename(WINDOW)
    await home.wait(5)
    await home.crash()
    await home.start(before=NORMAL | {WINDOW: "on"}, during={})
    await assert_kept(home, alerts=1)


async def test_a_rename_completes_no_situation(home):
    await home.create(Wish(NAME, METERS, above=800, mode="all"))
    await home.wait(5)
    home.rename(METER)
    home.set_states({METERS[1]: "1300"})
    await assert_kept(home, alerts=0)


async def test_a_situation_that_begins_at_a_stop_is_told_once(home):
    await home.create(Wish(NAME, (WINDOW,), mode="while"))
    for turns in range(6):
        await go_through(home, WINDOW, "off")
        home.set_states({WINDOW: "on"})
        await home.turn(turns)
        await home.stop()
        await home.start(before=NORMAL | {WINDOW: "on"}, during={})
        await home.wait(5)
    await assert_kept(home, alerts=6)


@pytest.mark.parametrize("exposed_only", [True])
async def test_an_alert_carries_on_when_its_exposed_entity_loads_late(home):
    await home.create(OPEN)
    await go_through(home, WINDOW, "on")
    await home.stop()
    await home.start(before={}, during={})
    await home.wait(3)
    await go_through(home, WINDOW, "on", "off", pause=70)
    await assert_kept(home, alerts=1)


@pytest.mark.parametrize("changes", [{"above": 900}, {"above": 1300}], ids=["met", "not met"])
async def test_an_alert_gets_its_all_clear_after_its_bound_is_edited(home, changes):
    await home.create(STUFFY)
    await go_through(home, METER, "1200")
    await home.edit(NAME, **changes)
    await go_through(home, METER, "1200", "600", pause=70)
    await assert_kept(home, alerts=1)


@pytest.mark.parametrize(
    ("mode", "changes"), [(None, {"hold": 10}), ("while", {"above": 900})], ids=["hold", "while"]
)
async def test_an_alert_that_still_holds_after_an_edit_is_not_told_again(home, mode, changes):
    await home.create(replace(STUFFY, mode=mode))
    await go_through(home, METER, "1200")
    await home.edit(NAME, **changes)
    await assert_kept(home, alerts=1)


async def test_an_alert_gets_its_all_clear_after_its_states_are_widened(home):
    await home.create(OPEN)
    await go_through(home, WINDOW, "on")
    await home.manage("update", name=NAME, to_state=["on", "unknown"])
    await go_through(home, WINDOW, "off")
    await assert_kept(home, alerts=1)


async def test_the_sidebar_is_put_right_after_off_and_on(home):
    await home.create(OPEN, notify=[SIDEBAR])
    await go_through(home, WINDOW, "on")
    await home.edit(NAME, enabled=False)
    await home.edit(NAME, enabled=True)
    await go_through(home, WINDOW, "off", pause=150)
    assert [text for text in home.sidebar if not text.startswith("All clear")] == []


@pytest.mark.parametrize("how", ["fails", "hangs"])
async def test_what_begins_again_during_an_outage_and_a_restart_is_told(home, how):
    await home.create(replace(OPEN, repeat=0))
    home.set_phone(how)
    await go_through(home, WINDOW, "on", pause=86)
    await go_through(home, WINDOW, "off", pause=2)
    await home.stop()
    await home.wait(15)
    await home.start(before=NORMAL | {WINDOW: "on"}, during={})
    await home.wait(22)
    home.set_phone("works")
    await home.wait(150)
    assert stages(home)[-1:] == [ALERT]


async def test_no_reminder_comes_from_a_hung_phone_for_what_is_over(home):
    await home.create(OPEN)
    await go_through(home, WINDOW, "on")
    home.set_phone("hangs")
    await home.wait(70)
    await go_through(home, WINDOW, "off")
    home.set_phone("works")
    await home.wait(150)
    assert stages(home) == [ALERT, ALL_CLEAR]


async def test_an_all_clear_gives_no_value_for_an_entity_that_has_none(home):
    await home.create(replace(OPEN, mode="while", only_if_away=True))
    await go_through(home, AWAY, "on")
    await go_through(home, WINDOW, "on")
    await home.stop()
    await home.start(before={AWAY: "off"}, during={})
    await home.wait(150)
    assert stages(home) == [ALERT, ALL_CLEAR]
    assert "None" not in home.story.messages[-1].text


async def test_a_situation_that_comes_and_goes_during_a_reload_is_told(home):
    await go_through(home, AWAY, "on")
    await home.create(Wish(NAME, (WINDOW,), mode="while", only_if_away=True))
    await home.wait(5)
    (entry,) = home.hass.config_entries.async_entries(DOMAIN)
    await home.finish(home.hass.config_entries.async_unload(entry.entry_id))
    await go_through(home, WINDOW, "on", "off", pause=1)
    await home.finish(home.hass.config_entries.async_setup(entry.entry_id))
    await assert_kept(home, alerts=1)


async def test_an_idle_washer_is_not_done(home):
    await go_through(home, "sensor.washer", "0")
    await subscribe(home, "sensor.washer", below=5, reset_at=100, mode="while")
    await home.wait(150)
    assert stages(home) == []


async def test_the_first_report_of_an_idle_plug_is_no_alert(home):
    await go_through(home, "sensor.washer", "unknown")
    await subscribe(home, "sensor.washer", below=5)
    await home.wait(150)
    await go_through(home, "sensor.washer", "0")
    assert stages(home) == []


async def test_a_clock_that_is_briefly_ahead_spends_no_subscription(home, frozen, monkeypatch):
    await subscribe(home, WINDOW, to_state="on", expires_at="12h")
    jump, steady = 2 * 86400, time.monotonic
    with monkeypatch.context() as patch:
        frozen.tick(jump)
        patch.setattr(time, "monotonic", lambda: steady() - jump)
        await home.reload(after_turns=0, states={})
        await home.wait(35)
        frozen.tick(-jump)
    await home.wait(70)
    await go_through(home, WINDOW, "on")
    assert stages(home) == [ALERT]


async def test_a_reminder_that_is_restored_has_its_own_time(home):
    await home.create(replace(OPEN, repeat=600), notify=[SIDEBAR])
    await go_through(home, WINDOW, "on", pause=720)  # At 20:02, so it reminds at 20:12.
    await home.stop()
    await home.start(before=NORMAL | {WINDOW: "on"}, during={})
    await home.wait(5)
    (reminder,) = home.sidebar
    assert "20:02" not in reminder
