"""Cooldowns, follow-ups, digests, and what waits across a reload."""

import asyncio
import random
import time

import pytest

from custom_components.ha_claude_mcp.alerts.limits import Limits, RateLimiter
from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.common.codec import decode, encode
from custom_components.ha_claude_mcp.subscriptions.models import Subscription
from homeassistant.core import CoreState
from tests.watch import DOOR, WITH_MODEL, notes_of

BACK_DOOR = "binary_sensor.back_door"


async def test_both_openings_go_at_once_and_the_closing_when_the_cooldown_ends(watch):
    for door in (DOOR, BACK_DOOR):
        await watch.set(door, "off")
    await watch.create("binary_sensor.*")

    await watch.set(DOOR, "off", battery=50)
    await watch.wait(1)
    await watch.set(DOOR, "on")
    await watch.wait(1)
    await watch.set(BACK_DOOR, "on")
    assert watch.entity_ids == [DOOR, BACK_DOOR]
    await watch.wait(8)
    await watch.set(DOOR, "off")
    await watch.wait(50)
    assert len(watch.messages) == 2
    await watch.wait(1)

    assert watch.messages[2:] == ["door closed at 12:00."]


async def test_flapping_door_becomes_one_follow_up(watch):
    await watch.set(DOOR, "off")
    await watch.create()

    await watch.set(DOOR, *["on", "off"] * 10)
    await watch.wait(300, step=60)

    assert watch.messages[1:] == [
        "door closed at 12:00. That is the latest of 19 changes since 12:00."
    ]


@pytest.mark.parametrize("options", [WITH_MODEL | {"model_calls_per_hour": 4}])
async def test_500_changes_on_an_unfiltered_subscription(watch, hass, model):
    for number in range(50):
        hass.states.async_set(f"sensor.s{number}", "0")
    created = await watch.create(None)

    for number in range(500):
        hass.states.async_set(f"sensor.s{number % 50}", str(number + 1))
    await watch.settle()

    assert "noisy" in notes_of(created)
    assert (len(watch.messages), len(model.prompts)) == (10, 4)
    assert (await watch.health(created["subscription"]["id"]))["held_back"] == 490
    await watch.wait(180, step=60)
    assert sum(entry["matches"] for entry in await watch.inbox()) == 500
    assert watch.messages[10].startswith("400 alerts in one message:\n")
    assert watch.messages[10].splitlines()[-1].startswith("And 300 more. (s20, s21, ")


async def test_digest_tells_the_rare_match_first(watch):
    await watch.set("binary_sensor.rare", "off")
    await watch.subscribe(None)
    await watch.set("sensor.noise", *range(30))
    await watch.set("binary_sensor.rare", "on")

    await watch.wait(60)

    digest = (await watch.inbox())[-1]
    assert digest["entity_ids"] == ["binary_sensor.rare", "sensor.noise"]
    assert digest["message"].splitlines()[1] == "rare changed from off to on at 12:00."


async def test_flood_and_a_hung_target_on_one_subscription_do_not_delay_another(watch, hass, phone):
    phone.script = ["hang"] * 30
    await watch.set("binary_sensor.leak", "off")
    await watch.subscribe("sensor.noise", name="Noise", notify=phone.target)
    await watch.subscribe("binary_sensor.leak", name="Leak")
    for number in range(2000):
        hass.states.async_set("sensor.noise", str(number))

    await watch.set("binary_sensor.leak", "on")

    assert [notification["title"] for notification in watch.shown] == ["Leak"]
    assert watch.entry.runtime_data.delivery.messages_under_way == 10


async def test_own_notifications_do_not_pile_up(watch):
    await watch.subscribe("sensor.it")

    for number in range(30):
        await watch.set("sensor.it", number)
        await watch.wait(10)

    assert (len(watch.messages), len(watch.shown)) == (29, 20)


@pytest.mark.parametrize("action", ["disable", "delete"])
async def test_switching_off_drops_what_is_held_back(watch, action):
    await watch.create()
    await watch.set(DOOR, "off", "on", "off")

    await watch.mcp.manage(action, name="Watch")
    await watch.wait(120)

    assert len(watch.messages) == 1


async def test_shorter_cooldown_applies_to_the_one_under_way(watch):
    await watch.create(cooldown_seconds=3600)
    await watch.set(DOOR, "off", "on", "off")

    await watch.mcp.manage("update", name="Watch", cooldown_seconds=10)
    await watch.wait(10)

    assert len(watch.messages) == 2


async def test_follow_up_digest_cooldown_and_health_survive_a_reload(watch):
    door = await watch.subscribe(cooldown_seconds=90)
    await watch.subscribe("sensor.it")
    await watch.set(DOOR, "off", "on", "off")
    await watch.set("sensor.it", *range(16))

    await watch.reload()
    await watch.set(DOOR, "on")
    await watch.wait(120, step=30)

    assert [(entry["to"], entry["matches"]) for entry in (await watch.inbox())[11:]] == [
        ("15", 5),
        ("on", 2),
    ]
    assert (await watch.health(door))["matches"] == 3


@pytest.mark.parametrize("seed", range(30))
def test_limiter_accounts_for_every_match_and_keeps_both_limits(seed):
    rng = random.Random(seed)
    cooldown, entities = rng.choice([0, 5, 60, 600, 86400]), rng.choice([1, 3, 40, 7000])
    subscription = Subscription(record={}, name="A", event_type="e", cooldown_seconds=cooldown)
    limiter, now, sent = RateLimiter(subscription, Limits()), 1e9, []

    def flush(until):
        while (due := limiter.next_due) is not None and due <= until:
            sent.extend((due, batch) for batch in limiter.take_due(due))

    total = 15_000 if entities > 1000 else 1000
    for number in range(total):
        now += rng.choice([0, 0.01, 0.2, 3])
        flush(now)
        if batch := limiter.offer(Match(now, "e", f"sensor.s{rng.randrange(entities)}"), now):
            sent.append((now, batch))
        if number % 400 == 399:
            limiter = RateLimiter(subscription, decode(Limits, encode(limiter.lasting(now))))
    flush(float("inf"))

    assert (sum(batch.count for _, batch in sent), limiter.held_back) == (total, 0)
    assert all(late[0] - early[0] >= 59.999 for early, late in zip(sent, sent[10:], strict=False))
    last_told = {}
    for moment, batch in sent if entities < 1000 else ():
        for item in batch.items:
            assert moment >= last_told.get(item.key, 0) + cooldown
            last_told[item.key] = moment


async def test_digest_names_every_entity_and_fits_in_a_push(watch, hass):
    await watch.create("binary_sensor.*", to_state="on")
    for state in ("off", "on"):
        for number in range(40):
            name = {"friendly_name": f"漏水感測器{number}號"}
            hass.states.async_set(f"binary_sensor.s{number}", state, name)
        for number in range(40, 400):
            hass.states.async_set(f"binary_sensor.s{number}", state, {"friendly_name": "長" * 50})

    await watch.wait(60)

    assert all(f"器{number}號" in "".join(watch.messages) for number in range(40))
    assert len(watch.messages[-1].encode()) < 3010
    assert len((await watch.inbox())[-1]["entity_ids"]) > 150


async def test_new_conditions_first_send_what_the_old_ones_held_back(watch):
    await watch.create("sensor.co2", above=1000)
    await watch.set("sensor.co2", 500, 1100, 900, 1200)

    await watch.mcp.manage("update", name="Watch", below=400, clear="above")
    await watch.wait(120)

    assert watch.messages[1:] == ["co2 is 1200 at 12:00, above 1000."]


async def test_follow_up_is_left_for_the_next_start_once_home_assistant_stops(watch, hass):
    subscription_id = await watch.subscribe(cooldown_seconds=60)
    await watch.set(DOOR, "off", "on", "off")

    hass.set_state(CoreState.final_write)
    await watch.wait(60)
    hass.set_state(CoreState.running)

    assert (len(watch.messages), (await watch.health(subscription_id))["held_back"]) == (1, 1)


async def test_named_state_that_the_cooldown_has_not_told_goes_at_once(watch):
    await watch.create("lock.door", to_state=["unlocked", "open"])
    await watch.set("lock.door", "locked", "unlocked")

    await watch.reload()
    await watch.set("lock.door", "open", *["unlocked", "open"] * 5)
    assert await watch.changes() == [("locked", "unlocked"), ("unlocked", "open")]
    await watch.wait(60)

    assert [entry["matches"] for entry in await watch.inbox()] == [1, 1, 10]


@pytest.mark.parametrize("step", [-3600, 3600])
async def test_cooldown_lasts_its_real_length_when_the_clock_steps(watch, monkeypatch, step):
    await watch.create()
    await watch.set(DOOR, "off", "on")
    frozen_time = time.time

    async def wait(seconds):
        # Not watch.wait, which takes a stepped clock for time that has passed.
        watch.freezer.tick(seconds)
        for _ in range(50):
            await asyncio.sleep(0)

    monkeypatch.setattr(time, "time", lambda: frozen_time() + step)
    watch.hass.states.async_set(DOOR, "off")
    assert await watch.hass.config_entries.async_reload(watch.entry.entry_id)
    await wait(59)
    assert len(watch.messages) == 1
    await wait(2)

    assert len(watch.messages) == 2
