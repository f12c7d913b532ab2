"""A phone's daily pushes."""

from bisect import bisect_left
from random import Random

import pytest

from custom_components.ha_claude_mcp.alerts.budget import Allowance, PushBudget
from custom_components.ha_claude_mcp.alerts.limits import Limits, RateLimiter
from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.subscriptions.models import Subscription

DAY = 86400
START = 1e9


@pytest.mark.parametrize("noisy", [1, 3, 12, 40])
def test_phone_stays_under_its_limit_and_the_quiet_subscription_never_waits(noisy):
    random, budget, pushes, counted = Random(noisy), PushBudget(), [], 0

    def limiter_of(name):
        subscription = Subscription(record={}, name=name, event_type="state_changed")
        return RateLimiter(subscription, Limits(), Allowance(budget, name, lambda _: ["phone"]))

    limiters = [limiter_of(f"noisy {number}") for number in range(noisy)]
    quiet = limiter_of("quiet")
    steps = range(0, 3 * DAY, 30)
    for step in steps:
        now = START + step
        batches = []
        for limiter in limiters:
            if limiter.next_due is not None and limiter.next_due <= now:
                batches += limiter.take_due(now)
        match = Match(now, "state_changed", f"sensor.s{random.randrange(12)}")
        batches += filter(None, [random.choice(limiters).offer(match, now)])
        counted += sum(batch.count for batch in batches)
        pushes += [now] * len(batches)
        if step % (6 * 3600) == 3600:
            assert quiet.offer(Match(now, "state_changed", "binary_sensor.leak"), now)
            pushes.append(now)

    busiest = max(bisect_left(pushes, start + DAY) - index for index, start in enumerate(pushes))
    assert 100 < busiest <= 410
    assert counted + sum(limiter.held_back for limiter in limiters) == len(steps)


async def make_noise(watch, minutes):
    for minute in range(minutes):
        for number in range(12):
            watch.hass.states.async_set(f"sensor.s{number}", f"{len(watch.messages)}.{minute}")
        await watch.settle()
        await watch.wait(60)


async def test_twelve_busy_sensors_are_slowed_also_after_a_reload(watch, phone):
    await watch.set("binary_sensor.leak", "off")
    noisy = (await watch.create("sensor.*", name="Noise", notify=phone.target))["subscription"]
    quiet = await watch.subscribe("binary_sensor.leak", name="Leak", notify=phone.target)

    await make_noise(watch, 10)
    assert len(phone.received) == 50
    await watch.reload()
    await make_noise(watch, 15)
    await watch.set("binary_sensor.leak", "on")

    digest, leak = phone.received[50:]
    assert digest["message"].endswith("it is slowed to spare the phone's daily pushes.")
    assert leak["title"] == "Leak"
    assert "daily pushes" in (await watch.health(noisy["id"]))["warnings"][-1]
    assert "warnings" not in await watch.health(quiet)


async def test_subscription_with_no_phone_is_not_slowed(watch):
    await watch.create("sensor.*")

    await make_noise(watch, 10)

    assert len(watch.messages) > 80


async def test_preview_counts_the_slowed_messages(recorder_mock, watch, phone):
    await watch.set("sensor.it", 0)
    subscription_id = await watch.subscribe("sensor.it", notify=phone.target)
    for number in range(1, 71):
        await watch.set("sensor.it", number)
        await watch.wait(10)

    reply = await watch.mcp.manage("preview", id=subscription_id)
    await watch.wait(900)

    assert (reply["matches"], reply["messages"], len(phone.received)) == (70, 51, 51)
