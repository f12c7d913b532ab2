"""What a message that has waited leaves out."""

from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.alerts.message import DIGEST_LINES, CountedMatch, gathered
from custom_components.ha_claude_mcp.alerts.redaction import batch_without_hidden


def test_a_digest_does_not_count_the_hidden_entities_that_had_no_line():
    doors = [f"binary_sensor.door_{number}" for number in range(DIGEST_LINES + 2)]
    items = [CountedMatch.of(Match(0, "state_changed", door, "off", "on")) for door in doors]
    hidden = {doors[0], doors[-1]}

    rest = batch_without_hidden(gathered(items, len(items)), hidden.__contains__)

    assert [item.key for item in rest.items] == doors[1:DIGEST_LINES]
    assert (rest.others, rest.count) == ([doors[-2]], len(doors) - 2)
