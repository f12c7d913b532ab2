"""What went wrong is told in Chinese in a Chinese home, on a real process."""

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for

TOOL = "manage_event_subscription"
CONFIG = {"homeassistant": {"language": "zh-Hant"}}


@pytest.mark.parametrize("release", [NEWEST, OLDEST])
def test_a_hand_edit_is_explained_in_chinese_and_to_claude_in_english(tmp_path, release):
    with HomeAssistant(tmp_path, release, config=CONFIG) as home:
        home.api.add_integration()

        record = {"name": "門", "eventType": "state_changed", "above": "hot"}
        home.store("ha_claude_mcp.subscriptions", 1, {"subscriptions": [record]})

        def issues():
            listed = home.api.ws("repairs/list_issues")["issues"]
            return [issue for issue in listed if issue["issue_id"] == "unreadable_records"]

        [issue] = wait_for(issues, "the issue")
        shown = home.api.open_issue(issue["issue_id"])["description_placeholders"]["items"].replace(
            "\\", ""
        )
        assert shown == '- 第 1 筆 ("門")：above："hot" 不是數字（例如 21.5）。'
        notes = " ".join(home.api.call_tool(TOOL, action="list")["notes"])
        assert '"hot" is not a number such as 21.5.' in notes
    assert home.log_problems() == []
