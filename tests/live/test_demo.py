"""The demo, its sample home, and the processes that the harness starts."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
import select
import signal
import socket
import subprocess
import sys

import pytest

from scripts.harness import sample_things as things
from scripts.harness.environments import ROOT
from scripts.harness.process import HomeAssistant, free_port, wait_for
from scripts.harness.sample_home import report

# The runner of the benchmarks, with a suite that only starts a home and waits.
IDLE_BENCHMARK = """
import sys, types
from scripts import run_bench
from scripts.harness.process import HomeAssistant, wait_for

def run(folder):
    with HomeAssistant(folder, integration=None) as home:
        print(home.process.pid, file=sys.stderr, flush=True)
        wait_for(lambda: False, "a signal", 120)

run_bench.import_module = lambda name: types.SimpleNamespace(run=run)
run_bench.main()
"""


def test_demo_check_passes():
    demo = subprocess.run([ROOT / "scripts/demo", "--check"], capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    for shown in ("Cellar sensor: offline since", " EUR: ", "| Needs attention:", "tour passed."):
        assert shown in demo.stdout
    assert '"source": "archive"' in " ".join(demo.stdout.split())


def test_two_homes_that_want_one_port_each_talk_to_their_own(tmp_path):
    port = free_port()
    # Both have chosen before either listens, as two demos have that generate their homes.
    first = HomeAssistant(tmp_path / "first", port=port, integration=None)
    second = HomeAssistant(tmp_path / "second", port=port, integration=None)

    assert first.port == port != second.port
    with second, first:
        for home in (first, second):
            assert home.api.request("/api/config").json()["config_dir"] == str(home.folder)
    assert HomeAssistant(tmp_path / "later", port=port, integration=None).port == port


def test_a_port_that_is_in_use_is_not_chosen(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert HomeAssistant(tmp_path, port=port, integration=None).port != port


@pytest.mark.parametrize("is_restart", [False, True], ids=["first start", "restart"])
def test_a_server_that_took_the_port_meanwhile_is_sent_nothing(tmp_path, is_restart):
    home = HomeAssistant(tmp_path, integration=None)
    if is_restart:
        home.start()
        home.kill()

    with socket.create_server(("127.0.0.1", home.port)) as other:
        with pytest.raises(RuntimeError, match=f"Another process listens on port {home.port}"):
            home.start()
        has_callers, _, _ = select.select([other], [], [], 0)

    assert not has_callers
    assert home.process is None


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text() != ""
    except FileNotFoundError, ProcessLookupError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda it: it.name)
def test_a_home_ends_with_its_benchmark(tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-c", IDLE_BENCHMARK]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as benchmark:
        pid = int(benchmark.stderr.readline())
        assert is_running(pid)
        benchmark.send_signal(ending)
        benchmark.communicate(timeout=90)

    wait_for(lambda: not is_running(pid), "the home to end", 5)
    assert ending is signal.SIGKILL or list(tmp_path.iterdir()) == []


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
