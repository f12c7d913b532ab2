"""What every browser test does: logging in, reading its language, taking screenshots."""

from dataclasses import dataclass
import json

from playwright.sync_api import expect

from scripts.harness.client import DOMAIN
from scripts.harness.environments import ROOT
from scripts.harness.process import USERNAME

SCREENSHOTS = ROOT / ".cache" / "screenshots"
DESKTOP = {"width": 1100, "height": 1250}
PHONE = {"width": 390, "height": 844}


@dataclass
class Language:
    code: str
    locale: str
    subscriptions: tuple[str, str, str]

    def text(self, key):
        found = self._read("translations")
        for part in key.split("."):
            found = found[part]
        return found

    def words(self, key):
        return self._read("catalogues")[key]

    def _read(self, folder):
        path = ROOT / "custom_components" / DOMAIN / folder / f"{self.code}.json"
        return json.loads(path.read_text(encoding="utf-8"))


ENGLISH = Language("en", "en-US", ("Front door left open", "CO2 above 1000", "Washer finished"))
CHINESE = Language("zh-Hant", "zh-TW", ("前門沒關", "二氧化碳超過 1000", "洗衣完成"))


class Visit:
    """One person's way through the frontend."""

    def __init__(self, page, home, language):
        self.page, self.home, self.language = page, home, language
        self.dialog = page.locator("dialog-data-entry-flow")

    def photograph(self, name):
        size = "-phone" if self.page.viewport_size == PHONE else ""
        path = SCREENSHOTS / f"{self.home.release}-{self.language.code}{size}-{name}.png"
        self.page.mouse.move(0, 0)
        self.page.screenshot(path=path, animations="disabled")

    def submit(self):
        self.dialog.locator("ha-button[slot=primaryAction]").click()

    def pick(self, label):
        """Choose from the picker that has just been opened."""
        choice = self.page.locator("ha-picker-combo-box").get_by_text(label, exact=True).first
        choice.wait_for()
        # The frontend can drop a choice that is made while the picker still slides open.
        self.page.wait_for_timeout(1000)
        choice.click()

    def pick_in(self, field, label):
        field.locator("ha-picker-field, ha-button").first.click()
        self.pick(label)
        expect(self.page.locator("ha-picker-combo-box")).to_have_count(0)
        # The choice is taken only once the picker has closed.
        expect(field).to_contain_text(label)

    def choose(self, step, option):
        label = self.language.text(f"{step}.menu_options.{option}")
        self.dialog.locator("step-flow-menu").get_by_text(label, exact=True).click()

    def expect_nothing_cut(self):
        """Check that no part of the dialog's text needs scrolling sideways."""
        for part in self.dialog.locator("ha-markdown, ha-markdown :is(p, pre, li)").all():
            assert part.evaluate("element => element.scrollWidth <= element.clientWidth")

    def log_in(self):
        self.page.goto(f"{self.home.url}/config/integrations/dashboard")
        self.page.locator("input[name=username]").fill(USERNAME)
        self.page.locator("input[name=password]").fill(self.home.password)
        self.page.keyboard.press("Enter")
        self.page.locator("ha-config-integrations-dashboard").wait_for(state="attached")

    def open_integration(self):
        self.page.goto(f"{self.home.url}/config/integrations/integration/{DOMAIN}")
