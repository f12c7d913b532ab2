"""Adding, editing, renaming and deleting a subscription, in Chromium on the real frontend."""

import re

from playwright.sync_api import expect
import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import wait_for
from tests.live.browser.visit import CHINESE, DESKTOP, ENGLISH, PHONE

MANAGE = "manage_event_subscription"
DOOR = "binary_sensor.back_door"
# The door's name, its subscription's, and Home Assistant's own words.
WORDS = {
    "en": ("Back door", "Back door left open", "Open", "Rename", "Delete"),
    "zh-Hant": ("後門", "後門沒關", "開啟", "重新命名", "刪除"),
}


class Manager:
    def __init__(self, visit):
        self.visit, self.page, self.dialog = visit, visit.page, visit.dialog
        self.door, self.name, self.open, self.rename_word, self.delete_word = WORDS[
            visit.language.code
        ]
        self.rows = self.page.locator("ha-config-sub-entry-row")

    def text(self, key):
        return self.visit.language.text(f"config_subentries.subscription.{key}")

    def stored(self):
        listed = self.visit.home.api.call_tool(MANAGE, action="list")["subscriptions"]
        return {record["name"]: record for record in listed}

    def choose(self, option, step="review"):
        self.visit.choose(f"config_subentries.subscription.step.{step}", option)

    def save(self):
        self.choose("save")
        self.close_with(self.name)

    def close_with(self, text):
        expect(self.dialog.locator("step-flow-abort")).to_contain_text(text)
        self.dialog.locator("ha-button[slot=secondaryAction]").click()
        expect(self.dialog.locator("step-flow-abort")).to_have_count(0)

    def pick(self, selector, label):
        self.visit.pick_in(self.dialog.locator(selector).first, label)

    def set_minutes(self, duration, minutes):
        duration.locator("input[name=minutes]").fill(str(minutes))
        duration.locator("input[name=minutes]").blur()

    def add(self):
        self.page.get_by_role("button", name=self.text("initiate_flow.user")).click()
        expect(self.dialog).to_contain_text(self.text("step.user.menu_options.briefing"))
        self.visit.photograph("goals")
        self.choose("lasts", step="user")
        self.dialog.locator("ha-selector-text input").first.fill(self.name)
        self.pick("ha-selector-entity", self.door)
        self.pick("ha-selector-state", self.open)
        self.set_minutes(self.dialog.locator("ha-selector-duration").first, 5)
        self.visit.photograph("form")
        self.visit.submit()
        expect(self.dialog.locator("step-flow-menu ha-markdown")).to_contain_text(self.door)
        self.visit.photograph("review")
        self.choose("form")
        expect(self.dialog.locator("ha-selector-text input").first).to_have_value(self.name)
        self.visit.submit()
        self.save()

    def open_form(self, name):
        row = self.rows.filter(has_text=name)
        row.get_by_role("button", name=self.text("initiate_flow.reconfigure")).click()
        self.choose("edit", step="status")
        expect(self.dialog.locator("ha-selector-text input").first).to_have_value(name)

    def section(self, key):
        title = self.text(f"step.form.sections.{key}.name")
        section = self.dialog.locator("ha-form-expandable").filter(has_text=title)
        if not section.locator("ha-expansion-panel[expanded]").count():
            section.get_by_text(title, exact=True).click()
        return section

    def edit(self):
        self.open_form(self.name)
        reminder = self.dialog.locator("ha-selector-duration").nth(1)
        self.set_minutes(reminder, 10)
        self.section("ending").locator("ha-selector-text input").fill("*soon*")
        self.visit.submit()
        refusal = self.dialog.locator("ha-alert")
        expect(refusal).to_contain_text('"*soon*"')
        expect(self.dialog.get_by_text("⚠")).to_be_in_viewport()
        refusal.scroll_into_view_if_needed()
        self.visit.photograph("refusal")
        self.section("ending").locator("ha-selector-text input").fill("")
        self.visit.submit()
        self.save()

    def submit_untouched(self, name):
        self.open_form(name)
        for key in self.text("step.form.sections"):
            self.section(key).locator("ha-selector").last.scroll_into_view_if_needed()
            self.visit.photograph(f"section-{key}")
        self.visit.submit()
        self.choose("save")
        self.close_with(self.text("abort.unchanged").format(name=name))

    def empty_fields(self, name):
        self.open_form(name)
        conditions = self.section("conditions")
        conditions.locator("ha-selector-number input").fill("")
        for field in (
            self.dialog.locator("ha-selector-duration").first,
            self.section("messages").locator("ha-selector-duration").last,
            *conditions.locator("ha-selector-time").all(),
        ):
            field.locator("ha-icon-button[label=clear]").click()
        self.visit.submit()
        self.choose("save")
        self.close_with(name)

    def watch_unlocking(self, name):
        """Change a custom event to an action's call, whose data is typed on one line."""
        self.open_form(name)
        watching = self.section("watching")
        kind = watching.locator("ha-selector-select").last
        self.visit.pick_in(
            kind, self.visit.language.text("selector.event_type.options.call_service")
        )
        watching.locator("ha-selector-text input").last.fill("domain: lock, service: unlock")
        kind.scroll_into_view_if_needed()
        self.visit.photograph("event")
        self.visit.submit()
        self.choose("save")
        self.close_with(name)

    def from_menu(self, name, label):
        menu = self.rows.filter(has_text=name).locator("ha-dropdown").first
        menu.locator("[slot=trigger]").click()
        menu.locator("ha-dropdown-item").filter(has_text=re.compile(label)).click()
        return self.page.locator("dialog-box")

    def rename(self, name):
        box = self.from_menu(self.name, self.rename_word)
        box.locator("input").fill(name)
        box.locator("ha-button[slot=primaryAction]").click()

    def delete(self, name):
        self.from_menu(name, self.delete_word).locator("ha-button[slot=primaryAction]").click()


@pytest.mark.parametrize(
    ("release", "language", "viewport"),
    [
        (NEWEST, ENGLISH, DESKTOP),
        (NEWEST, CHINESE, DESKTOP),
        (NEWEST, ENGLISH, PHONE),
        (NEWEST, CHINESE, PHONE),
        (OLDEST, ENGLISH, DESKTOP),
    ],
    ids=["newest-en", "newest-zh-Hant", "phone-en", "phone-zh-Hant", "oldest-en"],
)
def test_add_edit_rename_and_delete(visiting, release, language, viewport):
    with visiting(release, language, viewport) as visit:
        api, manager = visit.home.api, Manager(visit)
        _, by_claude, other = language.subscriptions
        api.add_integration()
        api.set_state(DOOR, "off", device_class="door", friendly_name=manager.door)
        api.set_state("sensor.co2", "600", device_class="carbon_dioxide", friendly_name="CO2")
        api.call_tool(MANAGE, action="create", name=other, event_type="washer_finished")
        api.call_tool(
            MANAGE,
            action="create",
            name=by_claude,
            event_type="state_changed",
            entity_filter=["class:carbon_dioxide", "!sensor.cellar_*"],
            above=1000,
            reset_at=800.5,
            for_seconds=100_000,
            only_if=f"{DOOR}=off",
            between="07:00-24:00",
            days="weekdays",
            expires_at="30d",
            cooldown_seconds=900,
        )
        visit.open_integration()

        manager.add()
        added = manager.stored()[manager.name]
        assert (added["entityFilter"], added["toState"]) == ([DOOR], ["on"])
        assert added["forSeconds"] == 300
        expect(manager.rows).to_have_count(3)
        visit.photograph("rows")

        manager.edit()
        edited = manager.stored()[manager.name]
        assert (edited["forSeconds"], edited["repeatSeconds"]) == (300, 600)
        assert "expiresAt" not in edited

        manager.submit_untouched(by_claude)
        before = manager.stored()[by_claude]
        manager.empty_fields(by_claude)
        emptied = before.keys() - manager.stored()[by_claude].keys()
        assert emptied == {"resetAt", "forSeconds", "between"}
        assert manager.stored()[by_claude]["cooldownSeconds"] == 0

        manager.watch_unlocking(other)
        assert manager.stored()[other]["eventData"] == {"domain": "lock", "service": "unlock"}

        manager.rename("Garden")
        assert wait_for(lambda: manager.stored().get("Garden"), "the name")["id"] == added["id"]

        manager.delete("Garden")
        wait_for(lambda: manager.stored().keys() == {by_claude, other}, "the deletion")
        expect(manager.rows).to_have_count(2)
