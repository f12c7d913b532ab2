"""The action's form under Tools, in Chromium on the real frontend."""

from playwright.sync_api import expect
import pytest

from scripts.harness.environments import NEWEST, OLDEST
from tests.live.browser.visit import CHINESE, ENGLISH

MANAGE = "manage_event_subscription"


@pytest.mark.parametrize(
    ("release", "language"), [(NEWEST, ENGLISH), (OLDEST, CHINESE)], ids=["newest", "oldest"]
)
def test_words_typed_into_the_form_are_answered(visiting, release, language):
    with visiting(release, language) as visit:
        api, page = visit.home.api, visit.page
        api.add_integration()
        api.set_state("binary_sensor.contact_7", "on", friendly_name="Front door")

        page.goto(f"{visit.home.url}/config/tools/action?service=ha_claude_mcp.get_history")
        form = page.locator("ha-service-control")
        label = language.text("services.get_history.fields.start_time.name")
        expect(form.get_by_text(label, exact=True)).to_be_visible()
        form.locator("ha-selector-text input").first.fill("front door")
        visit.photograph("action")
        page.locator("ha-progress-button").click()

        expect(page.get_by_text("binary_sensor.contact_7").first).to_be_attached()

        api.call_tool(MANAGE, action="create", name="Bell", event_type="doorbell")
        page.goto(f"{visit.home.url}/config/tools/action?service=ha_claude_mcp.{MANAGE}")
        expect(form).to_contain_text(language.text(f"services.{MANAGE}.fields.for_seconds.name"))
        visit.photograph("action-manage")
