"""The demo and its sample home."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
import subprocess

import pytest

from scripts.harness.environments import ROOT


def test_demo_check_passes():
    demo = subprocess.run([ROOT / "scripts/demo", "--check"], capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "The tour passed." in demo.stdout


def test_sample_statistics_span_a_year_and_agree_with_the_states(home):
    co2 = "sensor.living_room_co2"
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(days=1)
    start = end - timedelta(days=7)
    hours = home.api.ws(
        "recorder/statistics_during_period",
        statistic_ids=[co2],
        start_time=(end - timedelta(days=364)).isoformat(),
        end_time=end.isoformat(),
        period="hour",
    )[co2]
    rows = home.api.ws(
        "history/history_during_period",
        entity_ids=[co2],
        start_time=start.isoformat(),
        end_time=end.isoformat(),
    )[co2]

    assert len(hours) == 364 * 24
    spans = pairwise([*rows, {"lu": end.timestamp()}])
    area = sum(float(row["s"]) * (following["lu"] - row["lu"]) for row, following in spans)
    assert area == pytest.approx(sum(hour["mean"] * 3600 for hour in hours[-7 * 24 :]), rel=1e-4)
    assert home.api.ws("recorder/validate_statistics") == {}
