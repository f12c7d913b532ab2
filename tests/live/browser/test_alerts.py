"""Stopping a reminder, snoozing and mending a subscription, in Chromium on the real frontend."""

import time

from playwright.sync_api import expect
import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import wait_for
from tests.live.browser.visit import CHINESE, DESKTOP, ENGLISH, PHONE

MANAGE = "manage_event_subscription"
DOOR, OLD, NEW = (f"binary_sensor.0x00158d000{number}_contact" for number in range(3))
NAMES = {
    "en": ("Front door", "Cellar window", "Cellar window (new)", "Cellar window opened"),
    "zh-Hant": ("前門", "地下室窗戶", "地下室窗戶（新）", "地下室窗戶開了"),
}
REMINDER_SECONDS = 10


class Resident:
    def __init__(self, visit):
        self.visit, self.page, self.dialog = visit, visit.page, visit.dialog
        self.api, self.language = visit.home.api, visit.language
        self.words = self.language.words

    def listed(self, name):
        return self.api.call_tool(MANAGE, action="list", name=name)["subscriptions"][0]

    def sent(self, name):
        return self.api.call_tool(MANAGE, action="events", name=name)["events"]

    def row(self, name, standing=None):
        title = f"{self.words(f'standing.{standing}')} · {name}" if standing else name
        row = self.page.locator("ha-config-sub-entry-row")
        return row.filter(has=self.page.get_by_text(title, exact=True))

    def open(self, name, standing):
        label = self.language.text("config_subentries.subscription.initiate_flow.reconfigure")
        self.row(name, standing).get_by_role("button", name=label).click()
        self.expect_status(standing)

    def expect_status(self, standing):
        headline = self.dialog.locator("step-flow-menu ha-markdown strong").first
        expect(headline).to_contain_text(self.words(f"standing.{standing}"))
        self.visit.expect_nothing_cut()

    def choose(self, step, option):
        self.visit.choose(f"config_subentries.subscription.step.{step}", option)

    def close(self):
        self.dialog.locator("ha-icon-button").first.click()
        expect(self.dialog.locator("step-flow-menu")).to_have_count(0)

    def expect_no_more_reminders(self, name):
        count = len(self.sent(name))
        time.sleep(REMINDER_SECONDS + 2)
        assert len(self.sent(name)) == count


@pytest.mark.parametrize(
    ("release", "language", "viewport"),
    [(NEWEST, ENGLISH, PHONE), (NEWEST, CHINESE, PHONE), (OLDEST, ENGLISH, DESKTOP)],
    ids=["newest-en-phone", "newest-zh-Hant-phone", "oldest-en"],
)
def test_stop_a_reminder_snooze_and_fix_a_missing_entity(visiting, release, language, viewport):
    with visiting(release, language, viewport) as visit:
        api, page, resident = visit.home.api, visit.page, Resident(visit)
        door, old, new, window = NAMES[language.code]
        left_open, _, washer = language.subscriptions

        def report(entity_id, state, name):
            api.set_state(entity_id, state, device_class="opening", friendly_name=name)

        api.add_integration()
        for entity_id, name in ((DOOR, door), (OLD, old), (NEW, new)):
            report(entity_id, "off", name)
        watch = {"action": "create", "event_type": "state_changed", "to_state": "on"}
        api.call_tool(MANAGE, name=window, entity_filter=OLD, **watch)
        watch |= {"repeat_seconds": REMINDER_SECONDS, "cooldown_seconds": 0}
        api.call_tool(MANAGE, name=left_open, entity_filter=DOOR, **watch)
        api.call_tool(MANAGE, action="create", name=washer, event_type="washer_finished")
        api.call_tool(MANAGE, action="disable", name=washer)
        api.request(f"/api/states/{OLD}", method="DELETE").raise_for_status()
        visit.open_integration()

        # Done, from the row.
        expect(resident.row(left_open)).to_be_visible()
        report(DOOR, "on", door)
        wait_for(lambda: len(resident.sent(left_open)) > 1, "a reminder")
        resident.open(left_open, "alerting")
        expect(visit.dialog).to_contain_text(resident.sent(left_open)[0]["name"])
        visit.photograph("status-alerting")
        resident.choose("status", "done")
        expect(visit.dialog).to_contain_text(resident.words("status.done"))
        visit.photograph("status-done")
        resident.close()
        resident.expect_no_more_reminders(left_open)

        # Dismiss, in the sidebar.
        report(DOOR, "off", door)
        report(DOOR, "on", door)
        wait_for(lambda: not resident.listed(left_open)["active"][0].get("acknowledged"), "it")
        page.locator("home-assistant-main").dispatch_event("hass-show-notifications")
        notice = page.locator("persistent-notification-item").filter(has_text=left_open)
        expect(notice.locator("a")).to_have_count(1)
        visit.photograph("sidebar")
        notice.locator("ha-button").click()
        wait_for(lambda: resident.listed(left_open)["active"][0].get("acknowledged"), "Done")
        resident.expect_no_more_reminders(left_open)

        # Snooze.
        visit.open_integration()
        resident.open(left_open, "alerting")
        resident.choose("status", "snooze")
        expect(visit.dialog.locator("ha-selector-duration")).to_be_visible()
        visit.photograph("snooze")
        visit.submit()
        resident.expect_status("snoozed")
        visit.photograph("status-snoozed")
        resident.close()
        assert "snoozed_until" in resident.listed(left_open)

        # Repairs.
        wait_for(api.issues, "the issue", seconds=150)
        for name, standing in ((left_open, "snoozed"), (window, "broken"), (washer, "off")):
            expect(resident.row(name, standing)).to_be_visible()
        visit.photograph("marks")
        resident.open(window, "broken")
        expect(visit.dialog).not_to_contain_text(OLD)
        visit.photograph("status-broken")
        page.goto(f"{visit.home.url}/config/repairs")
        title = language.text("issues.entity_missing.title").format(name=window)
        page.get_by_role("button", name=title).click()
        expect(visit.dialog.locator("ha-markdown li")).to_contain_text([old])
        visit.photograph("repair")
        visit.choose("issues.entity_missing.fix_flow.step.init", "replace")
        expect(visit.dialog.locator("ha-markdown strong")).to_have_text(old)
        visit.pick_in(visit.dialog.locator("ha-selector-entity"), new)
        visit.photograph("repair-replace")
        visit.submit()
        expect(visit.dialog.locator("step-flow-menu")).to_contain_text(new)
        visit.photograph("repair-review")
        resident.choose("review", "save")
        expect(visit.dialog.locator("step-flow-abort")).to_contain_text(window)
        wait_for(lambda: not api.issues(), "the issue to go", seconds=10)
        report(NEW, "on", new)
        assert wait_for(lambda: resident.sent(window), "the alert")[0]["entity_id"] == NEW
