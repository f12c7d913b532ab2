"""Notes the matches and ends that watches hand to their policies."""

import pytest

from custom_components.ha_claude_mcp.alerts.policy import AlertPolicy


class Told:
    def __init__(self):
        self.matches = []
        self.ends = []

    @property
    def ids(self):
        return [match.entity_id for match in self.matches]


@pytest.fixture(autouse=True)
def told(monkeypatch):
    told = Told()

    def note(name, notes):
        original = getattr(AlertPolicy, name)

        def noting(policy, match, *args, **kwargs):
            notes.append(match)
            original(policy, match, *args, **kwargs)

        monkeypatch.setattr(AlertPolicy, name, noting)

    note("fire", told.matches)
    note("resolve", told.ends)
    return told
