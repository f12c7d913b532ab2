"""A home that has used a release is upgraded to the working tree, and finds everything again.

Both are driven through HTTP and files only. The working tree may add to what the release gave.
"""

from dataclasses import dataclass
from datetime import datetime
import io
import re
import shutil
import subprocess
import tarfile
import time

import pytest

from scripts.harness.archive import ARCHIVE_FILE, purge, wait_for_copy
from scripts.harness.client import DOMAIN
from scripts.harness.environments import ROOT
from scripts.harness.mock_anthropic import MockAnthropic, text_block
from scripts.harness.probe import PHONE, install_probe, phone_log
from scripts.harness.process import WORKING_TREE, HomeAssistant, wait_for
from scripts.harness.sample_home import sample_home
from tests.live.push_service import push_service, register
from tests.live.upgrade import alerts, customisations, household, questions
from tests.live.upgrade.comparison import losses, schema_losses
from tests.live.upgrade.household import inbox, listed, manage, rpc, stored

# The commit of each release, oldest first.
RELEASES = ["444e290", "7bdf870"]
FIRST, *SINCE_0_2 = RELEASES


@dataclass
class Upgrade:
    """The upgraded home, and what it showed before the upgrade and just after."""

    release: str
    home: HomeAssistant
    questions: dict
    cursors: dict
    button_event: dict
    before: dict
    after: dict
    last_inbox: list
    stopped_at: float


def unpack(commit, folder):
    """Return the integration's folder as it was at a commit, or skip."""
    if not shutil.which("git"):
        pytest.skip(f"Release {commit} is taken from git, which is not installed")
    git = ["git", "-C", ROOT]
    found = subprocess.run([*git, "cat-file", "-t", commit], capture_output=True, check=False)
    if found.returncode:
        pytest.skip(f"This checkout lacks release {commit}: {found.stderr.decode().strip()}")
    archive = subprocess.check_output([*git, "archive", commit, "custom_components"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder)
    return folder / "custom_components" / DOMAIN


def look_at(home, asked):
    return {
        "subscriptions": listed(home),
        "first page": manage(home, "list"),
        "switches": household.switches(home),
        "customisations": customisations.look_at(home),
        "file": stored(home, household.SUBSCRIPTIONS_FILE),
        "options": household.options_form(home),
        "inbox": manage(home, "events"),
        "tools": {tool["name"]: tool for tool in rpc(home, "tools/list")["tools"]},
        "history": {name: questions.pages_of(home.api, asked[name]) for name in asked},
    }


@pytest.fixture(scope="module")
def anthropic():
    with MockAnthropic(lambda _request: [text_block("Written by the model.")]) as mock:
        yield mock


@pytest.fixture(scope="module", params=RELEASES)
def upgrade(request, tmp_path_factory, anthropic):
    release = unpack(request.param, tmp_path_factory.mktemp("release"))
    folder, env = tmp_path_factory.mktemp("upgrade"), {"ANTHROPIC_BASE_URL": anthropic.url}
    with sample_home(folder, integration=release, env=env) as home:
        household.set_up(home)
        customisations.customise(home)
        household.fill_inbox(home)
        cursors = {
            "events": manage(home, "events")["next_cursor"],
            "poll": rpc(home, "events/poll", name=household.NOTIFICATION_EVENT)["cursor"],
        }
        button_event = household.press_button(home)
        asked = questions.history_questions(questions.record_odd_sensors(home.api))
        if request.param in SINCE_0_2:
            asked |= questions.questions_since_0_2()
        before = look_at(home, asked)
        household.leave_things_under_way(home)
        last_inbox = inbox(home)
        home.stop()
        stopped_at, known_problems = time.time(), home.log_problems()

        home.install(WORKING_TREE)
        install_probe(home)  # It brings the phone.
        home.start()
        questions.bring_back_odd_sensors(home.api)
        yield Upgrade(
            release=request.param,
            home=home,
            questions=asked,
            cursors=cursors,
            button_event=button_event,
            before=before,
            after=look_at(home, asked),
            last_inbox=last_inbox,
            stopped_at=stopped_at,
        )
    assert home.log_problems()[len(known_problems) :] == []


def messages_since_the_upgrade(upgrade, name):
    """Wait for a subscription's first new message, and return all the new ones."""
    earlier = sum(entry["name"] == name for entry in upgrade.last_inbox)
    return wait_for(lambda: inbox(upgrade.home, name=name)[earlier:], f"a message of {name}")


def without_progress(items, key):
    """Leave out a key that tells of matches, for the subscriptions that were left under way."""
    return {
        name: {k: v for k, v in item.items() if k != key or name not in household.UNDER_WAY}
        for name, item in items.items()
    }


def without_conditions(switches):
    """Every user can read a switch, so it no longer says what is watched."""
    gone = ("summary", "event_type")
    return {
        name: item | {"attributes": {k: v for k, v in item["attributes"].items() if k not in gone}}
        for name, item in switches.items()
    }


def without_alarms(answer):
    """`view=unusual` has gained a kind of finding."""
    if "finding" not in answer.get("columns", ()):
        return answer
    rows = [row for row in answer["rows"] if row[answer["columns"].index("finding")] != "alarm"]
    return answer | {"rows": rows, "count": answer["count"] - len(answer["rows"]) + len(rows)}


def test_every_argument_and_view_of_the_release_is_tried(upgrade):
    history, managing = (
        tool["inputSchema"]["properties"] for tool in upgrade.before["tools"].values()
    )
    asked = upgrade.questions.values()
    wanted = household.AT_REST | household.UNDER_WAY
    if upgrade.release in SINCE_0_2:
        wanted |= alerts.SUBSCRIPTIONS
        assert {item.get("view", "summary") for item in asked} == set(history["view"]["enum"])

    assert history.keys() - set().union(*asked) == {"cursor"}
    not_fields = {"action", "id", "name", "clear", "cursor", "wait_seconds"}
    assert managing.keys() - set().union(*wanted.values()) == not_fields


def test_options_are_kept(upgrade):
    assert all(upgrade.before["options"].values())
    assert losses(upgrade.before["options"], upgrade.after["options"]) == []


def test_the_archive_is_suggested_and_stays_off(upgrade):
    assert "archive_suggested" in upgrade.home.api.issues()
    assert not (upgrade.home.folder / ARCHIVE_FILE).exists()


def test_tools_take_every_argument_that_they_took(upgrade):
    assert list(upgrade.after["tools"]) == list(upgrade.before["tools"])
    assert schema_losses(upgrade.before["tools"], upgrade.after["tools"]) == []


def test_subscriptions_are_listed_as_they_were(upgrade):
    before, after = upgrade.before["subscriptions"], upgrade.after["subscriptions"]

    assert list(after) == list(before) == [*household.AT_REST, *household.UNDER_WAY, "By hand"]
    assert [name for name in after if not after[name]["enabled"]] == ["Spent", "Disabled"]
    # Its locks are not back yet, so they have no names.
    gone = ["/Drop-out/names is gone"] if upgrade.release in SINCE_0_2 else []
    assert set(losses(without_progress(before, "health"), after)) <= set(gone)


def test_switches_keep_their_ids_and_states(upgrade):
    before, after = upgrade.before["switches"], upgrade.after["switches"]

    names = upgrade.before["subscriptions"].keys() - {customisations.DISABLED}
    assert after.keys() == before.keys() == names
    assert after["By hand"]["entity_id"] == "switch.renamed"
    expected = without_progress(without_conditions(before), "attributes")
    # A switch is late to show the matches that were held back, but the list has them.
    health = upgrade.before["subscriptions"]["Long cooldown"]["health"]
    expected["Long cooldown"]["attributes"]["last_match"] = health["last_match"]
    assert losses(expected, after) == []


def test_switches_and_their_service_keep_what_was_customised(upgrade):
    before, after = upgrade.before["customisations"], upgrade.after["customisations"]

    assert all(before["Button"][key] for key in ("name", "area_id", "labels", "icon"))
    assert before[customisations.DISABLED]["disabled_by"] == "user"
    assert after == before


def test_list_says_that_the_disabled_switch_sends_nothing(upgrade):
    warnings = upgrade.after["subscriptions"][customisations.DISABLED]["health"]["warnings"]

    assert any("disabled" in warning for warning in warnings)


def test_each_subscription_has_got_a_row(upgrade):
    api, subscriptions = upgrade.home.api, upgrade.before["subscriptions"]
    (entry,) = api.ws("config_entries/get", domain=DOMAIN)

    rows = api.ws("config_entries/subentries/list", entry_id=entry["entry_id"])

    # A title may begin with a mark.
    assert {row["title"].rpartition(" · ")[2]: row["unique_id"] for row in rows} == {
        name: record["id"] for name, record in subscriptions.items()
    }


def test_file_keeps_every_key_also_when_it_is_saved_again(upgrade):
    home, before = upgrade.home, upgrade.before["file"]
    kept = {key: before[key] for key in ("version", "key", "data")}
    assert losses(household.BY_HAND, kept["data"]["subscriptions"][-1]) == []
    assert losses(kept, upgrade.after["file"]) == []

    added = manage(home, "create", name="New", event_type="never_fired")["subscription"]
    manage(home, "delete", id=added["id"])

    assert losses(kept, stored(home, household.SUBSCRIPTIONS_FILE)) == []


def test_same_arguments_make_the_same_record(upgrade):
    home, old_records = upgrade.home, upgrade.before["file"]["data"]["subscriptions"]
    for name in ("Too warm 太熱", "Button", "Drop-out"):
        (old,) = (record for record in old_records if record["name"] == name)
        fields = household.AT_REST[name] | {"expires_at": old.get("expiresAt")}
        added = manage(home, "create", name=name, **fields)["subscription"]
        new = stored(home, household.SUBSCRIPTIONS_FILE)["data"]["subscriptions"][-1]
        manage(home, "delete", id=added["id"])

        own = {key: new[key] for key in ("id", "createdAt", "updatedAt")}
        assert losses(old | own, new) == []


def test_inbox_keeps_its_entries(upgrade):
    before, after = upgrade.before["inbox"], upgrade.after["inbox"]
    names = [entry["name"] for entry in before["events"]]
    assert names == ["Spent", "Long cooldown", "Too warm 太熱", "Button"]

    earlier = {"events": after["events"][: len(names)], "next_cursor": before["next_cursor"]}
    assert "next_cursor" in after
    assert losses(before, after | earlier) == []


def test_inbox_cursors_of_the_release_go_on_where_they_were(upgrade):
    home, cursors = upgrade.home, upgrade.cursors
    next_entry = upgrade.before["inbox"]["events"][-1]

    page = manage(home, "events", cursor=cursors["events"])
    poll = rpc(home, "events/poll", name=household.NOTIFICATION_EVENT, cursor=cursors["poll"])

    assert losses(next_entry, page["events"][0]) == []
    assert losses(next_entry, poll["events"][0]["data"]) == []
    assert (page["truncated"], poll["truncated"]) == (False, False)


def test_list_cursor_of_the_release_goes_on_where_it_was(upgrade):
    names, page = list(upgrade.before["subscriptions"]), upgrade.before["first page"]

    rest = listed(upgrade.home, page["next_cursor"])

    assert [record["name"] for record in page["subscriptions"]] + list(rest) == names


def test_history_gives_the_same_answers(upgrade):
    before, after = (
        {name: without_alarms(questions.joined(pages)) for name, pages in seen["history"].items()}
        for seen in (upgrade.before, upgrade.after)
    )

    assert [name for name in before if not before[name]["success"]] == ["no data", "refused"]
    assert questions.HIDDEN in before["some problems"]["problems"]
    assert [name for name in before if before[name].get("rows") == []] == []
    if upgrade.release != FIRST:
        found = losses(before, after)
        assert not found, "\n".join(found)
        return
    # The first release took a first state that was written just after a start for an event.
    idle = "/odd sensors/entities/sensor.washer/summary/states/idle"
    corrected = (f"{idle}/count was 1, and is 0", f"{idle}/last_at was ")
    found = [loss for loss in losses(before, after) if not loss.startswith(corrected)]
    assert [loss for loss in found if not is_a_stretch_now_counted(loss)] == []


def is_a_stretch_now_counted(loss):
    """The release missed a state that already held when only_if began to."""
    within = r"/(?:only_if|text attribute)/entities/(?:binary_sensor|climate)\.\S+/"
    grown = re.fullmatch(within + r"(?:count|rows/\d/[24]) was (\d+), and is (\d+)", loss)
    if later := re.fullmatch(within + r"last_at was '(.+)', and is '(.+)'", loss):
        return datetime.fromisoformat(later[1]) < datetime.fromisoformat(later[2])
    return int(grown[1]) < int(grown[2]) if grown else re.match(within + "last_at was None", loss)


@pytest.mark.parametrize("name", ["paged rows", "paged buckets", "paged timeline"])
def test_history_cursors_of_the_release_go_on_where_they_were(upgrade, name):
    if name not in upgrade.questions:
        pytest.skip("The release has no such view")
    pages, entity_id = upgrade.before["history"][name], upgrade.questions[name]["entity_id"]
    assert len(pages) > (1 if name == "paged timeline" else 2)

    for read in range(1, len(pages)):
        cursor = pages[read - 1]["next_cursor"]
        rest = questions.pages_of(upgrade.home.api, {"entity_id": entity_id}, cursor)
        assert losses(questions.joined(pages), questions.joined(pages[:read] + rest)) == []


def test_message_that_waited_for_its_target_arrives(upgrade):
    home, name = upgrade.home, "Waits for the phone"

    (sent,) = wait_for(lambda: phone_log(home), "the phone")

    (entry,) = inbox(home, name=name, wait_seconds=30)
    # On a busy machine the upgrade can take a minute, and then the message gives its age.
    text, _, age = sent["message"].partition("\nThis message is from ")
    assert (sent["title"], text) == (name, entry["message"])
    assert not age or sent["at"] - datetime.fromisoformat(entry["time"]).timestamp() >= 60
    wait_for(lambda: inbox(home, name=name)[0]["delivery"] == {PHONE: "sent"}, "the receipt")


def test_drop_out_is_judged_from_the_state_before_it(upgrade):
    upgrade.home.api.set_state("lock.gate", "locked")
    upgrade.home.api.set_state("lock.shed", "unlocked")

    (entry,) = messages_since_the_upgrade(upgrade, "Drop-out")

    assert (entry["entity_id"], entry["from"], entry["to"]) == ("lock.shed", "locked", "unlocked")


def test_subscription_fires_as_it_did_and_the_model_budget_stays_spent(upgrade):
    event = household.press_button(upgrade.home)

    (entry,) = messages_since_the_upgrade(upgrade, "Button")
    assert losses(upgrade.button_event | {"message": entry["message"]}, event) == []
    assert entry["delivery"] == {"notify.persistent_notification": "sent"}
    assert "written_by" in upgrade.before["inbox"]["events"][0]
    assert "written_by" not in entry


def test_cooldown_goes_on_and_its_follow_up_counts_the_earlier_matches(upgrade):
    home, name = upgrade.home, "Long cooldown"

    household.fire(home, "bell_rang")
    assert listed(home)[name]["health"]["held_back"] == 3
    manage(home, "update", name=name, cooldown_seconds=1)

    assert [entry["matches"] for entry in messages_since_the_upgrade(upgrade, name)] == [3]


def test_follow_up_comes_when_its_cooldown_ends(upgrade):
    (entry,) = messages_since_the_upgrade(upgrade, "Short cooldown")

    assert (entry["event_type"], entry["matches"]) == ("kettle_boiled", 1)


@pytest.mark.parametrize(
    ("name", "entity_id"), [("Hold", questions.DOOR), ("Hold from a state", questions.WINDOW)]
)
def test_hold_completes(upgrade, name, entity_id):
    (entry,) = messages_since_the_upgrade(upgrade, name)

    assert (entry["entity_id"], entry["to"]) == (entity_id, "on")
    assert datetime.fromisoformat(entry["time"]).timestamp() > upgrade.stopped_at


def test_the_archive_once_turned_on_keeps_what_was_recorded_before_the_upgrade(upgrade):
    """It comes last, as it changes the options and empties the recorder."""
    home, question = upgrade.home, questions.ask(questions.DOOR, 5, period="total")

    def door():
        return home.api.call_tool("get_history", **question)["entities"][questions.DOOR]

    before, turned_on = door(), time.time()
    home.api.set_options(keep_years=2)
    wait_for_copy(home, turned_on)
    purge(home, keep_days=0)

    assert "archive_suggested" not in home.api.issues()
    assert before["summary"]["states"]["on"]["count"] > 0
    assert door() == before | {"source": "archive"}


@dataclass
class MidCourse:
    """A home with a phone that was upgraded during its alerts."""

    home: HomeAssistant
    service: object
    webhook_id: str
    before: dict
    after: dict

    def stages_since(self, name):
        earlier = sum(entry["name"] == name for entry in self.before["inbox"])
        return alerts.stages(self.home, name)[earlier:]

    def wait_for(self, name, stage):
        wait_for(lambda: stage in self.stages_since(name), f"{stage} of {name}")
        count = len(alerts.stages(self.home, name))
        wait_for(lambda: len(alerts.pushes(self.service, name)) >= count, f"the push of {name}")
        return alerts.pushes(self.service, name)


def look_at_alerts(home):
    return {
        "subscriptions": listed(home),
        "file": stored(home, household.SUBSCRIPTIONS_FILE)["data"],
        "inbox": inbox(home),
        "sidebar": {item["notification_id"]: item["message"] for item in home.api.notifications()},
    }


@pytest.fixture(scope="module", params=SINCE_0_2)
def mid_course(request, tmp_path_factory):
    release = unpack(request.param, tmp_path_factory.mktemp("release"))
    home = HomeAssistant(
        tmp_path_factory.mktemp("alerts"), config=alerts.CONFIG, integration=release
    )
    with push_service() as service, home:
        service.script, service.pushes = [], []
        app = {"push_url": f"http://127.0.0.1:{service.server_port}/", "push_token": "Pixel"}
        webhook_id = register(home, "Pixel", "Google", app)
        alerts.set_up(home)
        alerts.leave_things_under_way(home, service, webhook_id)
        before = look_at_alerts(home)
        home.stop()
        before["pending"] = stored(home, f"{DOMAIN}.pending")["data"]
        known_problems = home.log_problems()

        home.install(WORKING_TREE)
        home.start()
        alerts.report(home, alerts.STIRRED)
        yield MidCourse(home, service, webhook_id, before, look_at_alerts(home))
    assert [
        item for item in home.log_problems()[len(known_problems) :] if "It broke" not in item
    ] == []


def test_the_release_left_something_in_each_part_of_its_pending_file(mid_course):
    """tests/test_stored_samples.py has the keys that need a crash or a frozen clock."""
    parts = {key for key, part in mid_course.before["pending"].items() if part}

    assert parts >= {"alerts", "buttons", "situations", "silence", "pushes", "unread", "channels"}
    assert parts >= {"checks", "checks_held", "briefing_times", "inbox", "matching", "renames"}


def test_alerts_snoozes_and_schedules_are_listed_and_stored_as_they_were(mid_course):
    before, after = mid_course.before, mid_course.after
    rows = before["subscriptions"]
    assert {name for name in rows if "active" in rows[name]} == {*alerts.TOLD, "Snoozed", "Silent"}
    # It goes on reminding.
    del rows["Reminds"]["health"]["messages"]
    # A key of one's own that looks like a field has moved.
    for record in (rows["Own"], before["file"]["subscriptions"][-1]):
        assert record.pop("ownKeys") == {"priority": record.pop("priority")}
        record["custom"] = {"priority": 5}
    rows["Reminds"]["active"][0].pop("reminders", None)

    assert losses(rows, after["subscriptions"]) == []
    assert losses(before["file"], after["file"]) == []
    assert losses(before["inbox"], after["inbox"][: len(before["inbox"])]) == []


def test_the_sidebar_keeps_its_notices_and_the_text_of_one_that_was_sent_there(mid_course):
    before, after = mid_course.before["sidebar"], mid_course.after["sidebar"]
    (leak,) = (key for key in before if "leak" in before[key])

    assert after.keys() >= before.keys()
    assert after[leak] == before[leak]


def test_reminders_go_on_in_place_of_the_alert_until_its_old_button_is_pressed(mid_course):
    home = mid_course.home
    alert, *_, reminder = mid_course.wait_for("Reminds", "reminder")
    # Each message has its own buttons, and a tap now opens the camera.
    kept = {k: v for k, v in alert["data"].items() if k not in ("actions", "clickAction")}
    assert kept.keys() >= {"tag", "channel", "image"}
    assert losses(kept, reminder["data"]) == []
    assert "alert" not in mid_course.stages_since("Reminds")

    alerts.press(home, mid_course.webhook_id, alert, "Done")

    wait_for(lambda: listed(home)["Reminds"]["active"][0].get("acknowledged"), "the press")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("All", {alerts.GATE: "off"}),
        ("Acknowledged", {alerts.SHED: "off"}),
        ("Snoozed on the phone", {alerts.PORCH: "off"}),
        ("While", {alerts.AWAY: "off"}),
        ("Crossing", {alerts.CO2: "900"}),
        ("Leak", {alerts.LEAK: "off"}),
        ("Silent", {alerts.FREEZER: "-17"}),
    ],
)
def test_what_was_told_is_not_told_again_and_gets_its_all_clear(mid_course, name, ending):
    assert mid_course.stages_since(name) == []

    alerts.report(mid_course.home, ending)

    alert, all_clear, *_ = mid_course.wait_for(name, "resolved")
    assert mid_course.stages_since(name)[0] == "resolved"
    assert all_clear["data"]["tag"] == alert["data"]["tag"]


@pytest.mark.parametrize(("name", "stage"), [("Snoozed", "alert"), ("Snoozed once", None)])
def test_what_a_snooze_held_is_told_when_it_ends(mid_course, name, stage):
    assert alerts.stages(mid_course.home, name) == []

    manage(mid_course.home, "snooze", name=name, for_seconds=0)

    assert len(mid_course.wait_for(name, stage)) == 1


def test_a_wash_that_began_before_the_upgrade_is_done_after_it(mid_course):
    alerts.report(mid_course.home, {alerts.WASHER: "1"})

    assert len(mid_course.wait_for("Armed", "alert")) == 1


def test_a_subscription_with_no_target_does_not_move_to_the_owners_phone(mid_course):
    home = mid_course.home
    household.fire(home, "break")

    def delivered():
        return [entry["delivery"] for entry in inbox(home, name="Failure")]

    wait_for(lambda: delivered() == [{alerts.SIDEBAR: "sent"}] * 2, "the second failure")
    assert alerts.pushes(mid_course.service, "Failure") == []
