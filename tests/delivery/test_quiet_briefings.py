"""A briefing in the quiet hours. Its recorder must be there before the watch."""

from tests.briefing.conftest import leak, past, subscribe, wait

__all__ = ["past"]

HOUR = 3600


async def test_a_briefing_waits_and_outlasts_a_crash(past, watch, power):
    await leak(past, ("03:00", "on"), ("03:05", "off"))
    await subscribe(watch, at="13:00", quiet_hours="12:30-15:00")
    await wait(watch, HOUR)
    await power.crash()
    await power.start()
    await wait(watch, HOUR, step=600)
    assert watch.messages == []

    await wait(watch, HOUR, step=600)
    [text] = watch.messages
    assert "Sink leak was wet at 03:00." in text
