"""The demo and its sample home."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
import subprocess

import pytest

from scripts.harness import sample_things as things
from scripts.harness.environments import ROOT
from scripts.harness.sample_home import report


def test_demo_check_passes():
    demo = subprocess.run([ROOT / "scripts/demo", "--check"], capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    for shown in ("Cellar sensor: offline since", " EUR: ", "| Needs attention:", "tour passed."):
        assert shown in demo.stdout
    assert '"source": "archive"' in " ".join(demo.stdout.split())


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


def test_sample_past_has_the_attributes_that_core_records_of_the_live_entities(home):
    now = datetime.now(UTC)
    entity_ids = [
        *things.PARTS,
        *things.HAND_MADE,
        things.GRID_COST,
        things.ANNA.person,
        "zone.home",
    ]
    history = home.api.ws(
        "history/history_during_period",
        entity_ids=entity_ids,
        start_time=(now - timedelta(days=5)).isoformat(),
        significant_changes_only=False,
    )

    assert history.keys() == set(entity_ids)
    for entity_id, rows in history.items():
        available = [row for row in rows if row["s"] != "unavailable"]
        assert available[0]["a"].keys() == available[-1]["a"].keys(), entity_id
        assert rows[0]["a"]["friendly_name"] == rows[-1]["a"]["friendly_name"]


def test_sample_devices_can_be_operated(home):
    def state(entity_id):
        return home.api.request(f"/api/states/{entity_id}").json()

    last_ring = state(things.DOORBELL)["state"]
    home.api.call_service("lock.unlock", entity_id=things.FRONT_LOCK)
    report(home.api, things.DOORBELL, "ring")
    lock, bell = state(things.FRONT_LOCK), state(things.DOORBELL)
    home.api.call_service("lock.lock", entity_id=things.FRONT_LOCK)

    assert lock["state"] == "unlocked"
    assert lock["context"]["user_id"] == home.api.ws("auth/current_user")["id"]
    assert bell["state"] > last_ring
    assert bell["context"]["user_id"] is None
