"""Repairs' flows, in Chromium on the real frontend."""

import json

from playwright.sync_api import expect
import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import wait_for
from tests.live.browser.visit import CHINESE, DESKTOP, ENGLISH, PHONE


@pytest.mark.parametrize(
    ("release", "language", "viewport"), [(NEWEST, ENGLISH, DESKTOP), (OLDEST, CHINESE, PHONE)]
)
def test_an_issue_shows_its_details_and_a_missing_file_is_restored(
    visiting, release, language, viewport
):
    with visiting(release, language, viewport) as visit:
        home, page = visit.home, visit.page
        home.api.add_integration()
        path = home.storage / "ha_claude_mcp.subscriptions"

        def choose(issue, option):
            wait_for(lambda: issue in home.api.issues(), "the issue")
            page.goto(f"{home.url}/config/repairs")
            title = language.text(f"issues.{issue}.title").partition("{")[0]
            page.get_by_role("button", name=title).click()
            label = language.text(f"issues.{issue}.fix_flow.step.init.menu_options.{option}")
            choice = visit.dialog.locator("step-flow-menu").get_by_text(label, exact=True)
            expect(choice).to_be_visible()
            expect(visit.dialog).to_contain_text("ha_claude_mcp.subscriptions")
            visit.photograph(issue)
            choice.click()

        records = [{"name": "Kept", "eventType": "x"}, {"name": "Bad", "above": "hot"}]
        path.write_text(json.dumps(records))
        choose("unreadable_records", "ignore")
        ignored = language.text("issues.unreadable_records.fix_flow.abort.ignored")
        expect(visit.dialog).to_contain_text(ignored)

        path.unlink()
        choose("missing_file", "restore")
        wait_for(path.exists, "the file")
        assert "Kept" in path.read_text()

        home.api.set_options(ai_task_entity="ai_task.gone")
        wait_for(lambda: "writer_missing" in home.api.issues(), "the issue")
        page.goto(f"{home.url}/config/repairs")
        page.get_by_role("button", name=language.text("issues.writer_missing.title")).click()
        visit.choose("issues.writer_missing.fix_flow.step.init", "options")
        visit.choose("options.step.init", "options")
        expect(visit.dialog).to_contain_text(language.text("options.step.options.data.notify"))
