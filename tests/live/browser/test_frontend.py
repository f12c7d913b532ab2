"""A person's first five minutes, in Chromium on the real frontend."""

from dataclasses import dataclass
import json
import re
import shutil

from playwright.sync_api import expect, sync_playwright
import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.environments import NEWEST, OLDEST, ROOT
from scripts.harness.process import USERNAME, HomeAssistant, wait_for

SCREENSHOTS = ROOT / ".cache" / "screenshots"
MANAGE = "manage_event_subscription"
BUILT_IN = "notify.persistent_notification"
expect.set_options(timeout=25_000)


@dataclass
class Language:
    code: str
    locale: str
    subscriptions: tuple[str, str, str]

    def text(self, key):
        path = ROOT / "custom_components" / DOMAIN / "translations" / f"{self.code}.json"
        found = json.loads(path.read_text(encoding="utf-8"))
        for part in key.split("."):
            found = found[part]
        return found


ENGLISH = Language("en", "en-US", ("Front door left open", "CO2 above 1000", "Washer finished"))
CHINESE = Language("zh-Hant", "zh-TW", ("前門沒關", "二氧化碳超過 1000", "洗衣完成"))


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    assert executable, f"None of {names} is on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


class Visit:
    """One person's way through the frontend."""

    def __init__(self, page, home, language):
        self.page, self.home, self.language = page, home, language
        self.dialog = page.locator("dialog-data-entry-flow")

    def photograph(self, name):
        path = SCREENSHOTS / f"{self.home.release}-{self.language.code}-{name}.png"
        self.page.mouse.move(0, 0)
        self.page.screenshot(path=path, animations="disabled")

    def submit(self):
        self.dialog.locator("ha-button[slot=primaryAction]").click()

    def log_in(self):
        self.page.goto(f"{self.home.url}/config/integrations/dashboard")
        self.page.locator("input[name=username]").fill(USERNAME)
        self.page.locator("input[name=password]").fill(self.home.password)
        self.page.keyboard.press("Enter")

    def add_integration(self):
        self.page.locator("ha-config-integrations-dashboard ha-button[slot=fab]").click()
        search = self.page.locator("dialog-add-integration")
        search.locator("input").fill("Claude MCP")
        search.get_by_text("Claude MCP", exact=True).click()
        expect(self.dialog.get_by_text(self.home.api.endpoint)).to_be_visible()
        label = self.language.text("config.step.user.data.ai_task_entity")
        expect(self.dialog.get_by_text(label).first).to_be_visible()
        self.photograph("setup")
        self.submit()
        self.expect_guide(marks="✗✗✗")
        self.photograph("added")
        self.submit()

    def expect_guide(self, marks):
        command = re.compile(f"claude mcp add .* {re.escape(self.home.api.endpoint)}")
        expect(self.dialog.get_by_text(command)).to_be_visible()
        checks = self.dialog.locator("ha-markdown li")
        expect(checks).to_have_text([re.compile(f"^{mark}") for mark in marks])

    def change_options(self):
        self.page.goto(f"{self.home.url}/config/integrations/integration/{DOMAIN}")
        configure = re.compile("^(Configure|設定)$")
        self.page.locator("ha-config-entry-row").get_by_role("button", name=configure).click()
        self.expect_guide(marks="✓✓✗")
        for label in self.language.text("options.step.init.data").values():
            expect(self.dialog.get_by_text(label).first).to_be_attached()
        self.photograph("options")
        self.dialog.locator("ha-selector-number input").fill("12")
        self.dialog.locator("ha-selector-boolean ha-switch").click()
        self.dialog.locator("ha-selector-select").get_by_role("button").first.click()
        self.dialog.get_by_text(BUILT_IN).first.click()
        self.submit()
        expect(self.dialog.locator("step-flow-form")).to_have_count(0)

    def toggle(self, name):
        devices = self.home.api.ws("config/device_registry/list")
        (device,) = [device for device in devices if device["name"] == "Claude MCP"]
        self.page.goto(f"{self.home.url}/config/devices/device/{device['id']}")
        rows = self.page.locator("hui-toggle-entity-row")
        expect(rows).to_have_count(len(self.language.subscriptions))
        rows.filter(has_text=name).locator("ha-entity-toggle").click()


def saved_options(home):
    entries = json.loads((home.storage / "core.config_entries").read_text())["data"]["entries"]
    return next((entry["options"] for entry in entries if entry["domain"] == DOMAIN), None)


def disabled(home):
    listed = home.api.call_tool(MANAGE, action="list")["subscriptions"]
    return [record["name"] for record in listed if not record["enabled"]]


@pytest.mark.parametrize(
    ("release", "language"),
    [(NEWEST, ENGLISH), (NEWEST, CHINESE), (OLDEST, ENGLISH)],
    ids=["newest-en", "newest-zh-Hant", "oldest-en"],
)
def test_add_change_an_option_and_toggle_a_subscription(tmp_path, browser, release, language):
    # With no core settings in YAML, the internet address is changed as the UI changes it.
    with (
        HomeAssistant(tmp_path, release, config={"homeassistant": {}}, port=8123) as home,
        browser.new_context(
            locale=language.locale, viewport={"width": 1100, "height": 1250}
        ) as tab,
    ):
        tab.set_default_timeout(25_000)
        visit = Visit(tab.new_page(), home, language)
        try:
            visit.log_in()
            visit.add_integration()

            for name in language.subscriptions:
                home.api.call_tool(MANAGE, action="create", name=name, event_type="doorbell")
            visit.toggle(language.subscriptions[1])
            assert wait_for(lambda: disabled(home), "the switch") == [language.subscriptions[1]]
            visit.photograph("switches")

            home.api.ws("config/core/update", external_url="https://home.example.com:8123")
            visit.change_options()
            options = wait_for(lambda: saved_options(home), "the options to be saved")
            assert options == {
                "notify": [BUILT_IN],
                "model_calls_per_hour": 12,
                "exposed_only": True,
            }
        except BaseException:
            visit.photograph("failure")
            raise
    assert home.log_problems() == []
