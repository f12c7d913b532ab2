"""What is taken for a secret, and what is not."""

import pytest

from custom_components.ha_claude_mcp.home.redact import is_secret, scrub, scrub_error
from tests.history.conftest import past, recorder_config, zone
from tests.history.past import NOW, summary_of

__all__ = ["past", "recorder_config", "zone"]


@pytest.mark.parametrize(
    "key",
    [
        *("code", "PIN", "disarm_code", "usercode", "code_1", "otp", "webhook_id", "door_code"),
        *("alarm_code", "lock_code", "default_code", "garage_area_code", "unheard_of_code"),
        *("access_token", "token", "tokens", "refresh_tokens", "rfid_token_used", "input_token"),
        *("access_tokens_used", "token_counterpart", "token_budget_password", "token_limit_pin"),
        *("secret_weather_code", "weather_token", "status_pin_code", "station_pin"),
    ],
)
def test_secret_key(key):
    assert is_secret(key)


@pytest.mark.parametrize(
    "key",
    [
        *("error_code", "code_format", "barcode", "spin", "country_code", "weather_code"),
        *("status_code", "zip_code", "oem_fault_code", "exit_code", "lock_error_code"),
        *("token_budget", "tokens_used", "token_count", "tokenCount", "openai_tokens_today"),
        *("max_tokens", "claude_input_tokens", "tokens_per_second", "daily_token_limit"),
    ],
)
def test_open_key(key):
    assert not is_secret(key)


@pytest.mark.freeze_time(NOW)
async def test_history_tells_what_only_sounds_secret(past, mcp):
    await past.write("sensor.sky", [("08:00", "rainy")], weather_code=61)
    await past.write("input_number.token_budget", [("08:00", 5000)])
    await past.write("input_number.door_code", [("08:00", 4711)])

    assert (await summary_of(mcp, "sensor.sky", attribute="weather_code"))["last"] == 61
    assert (await summary_of(mcp, "input_number.token_budget"))["last"] == 5000
    refusal = await mcp.history("input_number.door_code")
    assert not refusal["success"]
    assert "4711" not in str(refusal)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Error code: E15", "Error code: E15"),
        ("weather code: 61, exit_code=1", "weather code: 61, exit_code=1"),
        ("default code: 12, door_pin=34", "default code: (hidden), door_pin=(hidden)"),
        ("alarm_code=1234", "alarm_code=(hidden)"),
        ("alarm code: e", "alarm code: (hidden)"),
        ("https://a/v1?key=AIza&b=1", "https://a/v1?key=(hidden)&b=1"),
        ("http://a/api/webhook/abc", "http://a/api/webhook/(hidden)"),
        ("rtsp://me:me@cam", "rtsp://me:(hidden)@cam"),
    ],
)
def test_text(text, told):
    assert scrub(text) == told


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (
            "404, url='https://chat.example/bot1:AAH/send'",
            "404, url='https://chat.example/(hidden)'",
        ),
        (f"webhook id(s) {'5f1c' * 8} not connected", "webhook id(s) (hidden) not connected"),
        ("notify.mobile_app_pixel_9_pro_xl_2 failed", "notify.mobile_app_pixel_9_pro_xl_2 failed"),
    ],
)
def test_error(error, told):
    assert scrub_error(error) == told
