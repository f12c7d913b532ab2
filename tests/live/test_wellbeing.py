"""The integration does without the recorder, and leaves nothing behind in the process."""

from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
import json
import sqlite3

from scripts.harness.client import DOMAIN, ENDPOINT
from scripts.harness.database import DATABASE_FILE, write_database
from scripts.harness.probe import PHONE, install_probe, phone_log, probe
from scripts.harness.process import HomeAssistant, wait_for

TOOL = "manage_event_subscription"
DOOR = "binary_sensor.door"
WINDOW = "binary_sensor.window"
ON_DOOR = {"event_type": "state_changed", "entity_filter": [DOOR]}
RELOADS = 50


@contextmanager
def running(home, **probe_settings):
    with install_probe(home, **probe_settings):
        home.api.add_integration()
        home.api.set_state(DOOR, "off")
        yield
    assert home.log_problems() == []


def create(home, name, **arguments):
    reply = home.api.call_tool(
        TOOL, action="create", name=name, notify=[PHONE], **ON_DOOR | arguments
    )
    assert reply["success"], reply


def history(home):
    return home.api.call_tool("get_history", entity_id=DOOR)


def door_states(reply):
    return [row["state"] for row in reply["entities"][DOOR]["states"]]


def preview(home):
    return home.api.call_tool(TOOL, action="preview", **ON_DOOR)


def assert_a_new_subscription_fires(home):
    create(home, "Door")
    home.api.set_state(DOOR, "on")
    (message,) = wait_for(lambda: phone_log(home), "the message")
    assert message["title"] == "Door"


def assert_both_refuse(home, cause):
    # A wait that ran out would be worded otherwise, so this also shows that there was none.
    for reply in (history(home), preview(home)):
        assert reply["success"] is False
        assert cause in reply["error"]


def test_without_a_recorder(tmp_path):
    home = HomeAssistant(tmp_path)
    path = tmp_path / "configuration.yaml"
    config = json.loads(path.read_text())
    del config["recorder"], config["history"]
    path.write_text(json.dumps(config))

    with running(home):
        assert "recorder" not in home.api.request("/api/config").json()["components"]
        assert_both_refuse(home, "recorder is not running")
        assert_a_new_subscription_fires(home)


def test_with_a_database_that_cannot_be_opened(tmp_path):
    url = f"sqlite:///{tmp_path}/no_such_folder/{DATABASE_FILE}"
    recorder = {"db_url": url, "db_max_retries": 1, "db_retry_wait": 0}
    home = HomeAssistant(tmp_path, config={"recorder": recorder})

    with running(home):
        assert_both_refuse(home, "database is not ready")
        assert_a_new_subscription_fires(home)


def test_while_the_database_is_locked_for_a_backup(tmp_path):
    home = HomeAssistant(tmp_path)
    with running(home):
        wait_for(lambda: history(home)["success"], "the first row")
        probe(home, "begin_backup")

        assert_a_new_subscription_fires(home)
        rows, replay = history(home), preview(home)

        assert (door_states(rows), replay["matches"]) == (["off"], 0)
        assert all("in a backup" in " ".join(reply["notes"]) for reply in (rows, replay))
        probe(home, "end_backup")
        wait_for(lambda: door_states(history(home)) == ["off", "on"], "the recorder to catch up")
        assert preview(home)["matches"] == 1


def test_while_the_database_is_migrated(tmp_path):
    home = HomeAssistant(tmp_path)
    write_database(home, [], purged_before=0, end=datetime.now(UTC).timestamp())
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as database, database:
        database.execute("ALTER TABLE statistics_meta DROP COLUMN unit_class")
        database.execute("UPDATE schema_changes SET schema_version = 51")

    with running(home, hold_migration=True):
        wait_for(lambda: "Upgrading recorder db schema to version 52" in home.log(), "the upgrade")

        assert_both_refuse(home, "upgrading its database")
        assert_a_new_subscription_fires(home)

        probe(home, "resume_migration")
        wait_for(lambda: history(home)["success"], "the end of the upgrade")
        assert "Upgrade to version 52 done" in home.log()
        wait_for(lambda: door_states(history(home)) == ["off", "on"], "the recorder to catch up")
        assert preview(home)["matches"] == 1


@contextmanager
def open_stream(home):
    """Yield the messages that follow the stream's first."""
    request = {"jsonrpc": "2.0", "id": 1, "method": "events/stream"}
    body = json.dumps(request | {"params": {"name": f"{DOMAIN}_notification"}})
    with closing(HTTPConnection("127.0.0.1", home.port, timeout=60)) as http:
        http.request("POST", ENDPOINT, body, {"Authorization": f"Bearer {home.api.token}"})
        messages = (json.loads(line[6:]) for line in http.getresponse() if line.strip())
        assert next(messages)["method"] == "notifications/events/active"
        yield messages


def held_back(home):
    listed = home.api.call_tool(TOOL, action="list")["subscriptions"]
    return sum(record["health"]["held_back"] for record in listed)


def reload_while_busy(home):
    with open_stream(home) as messages:
        for state in ("on", "off"):
            home.api.set_state(DOOR, state)
        assert held_back(home) > 0
        home.api.reload_integration()
        assert "result" in list(messages)[-1]


def census(home, timers, tasks):
    """Count, once the passing timers and tasks of messages and writes have gone."""
    counts = {}

    def is_settled():
        counts.update(probe(home, "census"))
        return (counts["timers"], counts["tasks"]) == (timers, tasks)

    # What never goes is a leak, and the assertion names it.
    with suppress(TimeoutError):
        wait_for(is_settled, "the timers and tasks to settle")
    assert (counts["timers"], counts["tasks"]) == (timers, tasks)
    # Each of core's delayed writes has one for a while, so their number is never steady.
    assert counts["listeners"].pop("homeassistant_final_write", 0) < RELOADS / 2
    return counts


def test_fifty_reloads_leave_nothing_behind(tmp_path):
    home = HomeAssistant(tmp_path)
    with running(home):
        home.api.set_state(WINDOW, "on")
        tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        create(home, "Hold", entity_filter=[WINDOW], to_state=["on"], for_seconds=3600)
        create(home, "Expiry", event_type="doorbell", entity_filter=None, expires_at=tomorrow)
        create(home, "Follow-up", cooldown_seconds=3600)
        assert "entities" in home.api.call_tool("get_history", entity_id=DOOR, chart=True)
        reload_while_busy(home)
        # The timetable of the hold, expiry and follow-up; the last values; the check for faults;
        # the archive's next round.
        lasting = {"timers": 4, "tasks": [f"{DOMAIN} file watcher"]}
        before = census(home, **lasting)
        assert before["objects"]["Runtime"] == 1

        for _ in range(RELOADS):
            reload_while_busy(home)

        assert census(home, **lasting) == before
        (entry,) = home.api.ws("config_entries/get", domain=DOMAIN)
        home.api.ws("config_entries/disable", entry_id=entry["entry_id"], disabled_by="user")
        unloaded = census(home, timers=0, tasks=[])
        assert unloaded["threads"] == 0
        assert not unloaded["objects"].keys() & {
            "Runtime",
            "Checkpoint",
            "Watch",
            "Supervisor",
            "DeadlineTimer",
            "Inbox",
            "Archiver",
        }
        # The form's blank one is a constant.
        assert unloaded["objects"]["Subscription"] == 1
        assert "doorbell" in before["listeners"].keys() - unloaded["listeners"].keys()
