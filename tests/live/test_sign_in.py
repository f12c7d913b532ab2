"""What a client without a token is told."""

import re

from scripts.harness.client import ENDPOINT, Client

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def test_401_leads_to_metadata_that_names_the_endpoint(any_home):
    stranger = Client(any_home.url)
    refusal = stranger.request(ENDPOINT, PING)
    assert refusal.status == 401

    metadata_url = re.search(r'resource_metadata="(.+?)"', refusal.headers["WWW-Authenticate"])[1]
    assert metadata_url.startswith(any_home.url)
    metadata = stranger.request(metadata_url.removeprefix(any_home.url)).json()
    assert metadata["resource"] == stranger.endpoint
    assert metadata["authorization_servers"] == [any_home.url]


def test_only_a_wrong_token_counts_as_a_failed_login(any_home):
    assert Client(any_home.url).request(ENDPOINT, PING).status == 401
    assert any_home.api.notifications() == []

    assert Client(any_home.url, "wrong").request(ENDPOINT, PING).status == 401
    assert [notice["notification_id"] for notice in any_home.api.notifications()] == ["http-login"]
