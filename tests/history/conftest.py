"""A real recorder, in a home whose time zone is not UTC."""

import logging

import pytest

from .past import Past


@pytest.fixture
def recorder_config():
    # The plugin's default commits every row apart, which is slow.
    return {"commit_interval": 30, "exclude": {"entities": ["sensor.excluded"]}}


@pytest.fixture
def zone():
    return "Asia/Taipei"


@pytest.fixture
async def past(recorder_mock, hass, zone, caplog):
    # Logging every statement would take most of the time.
    for name in ("sqlalchemy.engine", "homeassistant.core", "homeassistant.components.recorder"):
        caplog.set_level(logging.WARNING, name)
    await hass.config.async_set_time_zone(zone)
    return Past(hass)
