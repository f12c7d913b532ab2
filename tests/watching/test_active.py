"""Subscriptions that have finished are disabled in the file."""

from pytest_homeassistant_custom_component.common import async_fire_time_changed_exact


async def test_once_that_fires_during_the_save_of_another_is_disabled_too(watch, hass):
    first = await watch.subscribe(None, event_type="first", once=True)
    second = await watch.subscribe(None, event_type="second", once=True)

    hass.bus.async_fire("first")
    hass.bus.async_fire("second")
    async_fire_time_changed_exact(hass)  # The debouncer drops the second call.
    await watch.settle()

    assert [(await watch.row(made))["enabled"] for made in (first, second)] == [False, False]


async def test_save_that_failed_is_tried_again_after_a_minute(watch, tmp_path, caplog):
    caplog.set_level("DEBUG", "custom_components.ha_claude_mcp")
    made = await watch.subscribe(None, event_type="knock", once=True)
    obstacle = tmp_path / ".storage/ha_claude_mcp.subscriptions.new"
    obstacle.mkdir()

    await watch.fire("knock")
    await watch.wait(30)
    assert caplog.text.count("could not be disabled yet") == 1
    obstacle.rmdir()
    await watch.wait(30)

    assert (await watch.row(made))["enabled"] is False
