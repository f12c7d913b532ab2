"""The TypeScript SDK, mcp-remote and the Inspector each call both tools."""

import json
from pathlib import Path

SDK_CLIENT = Path(__file__).with_name("sdk_client.mjs")


def sdk_session(account, errand, **connection):
    job = {"packages": str(account.packages), "calls": errand.calls, **connection}
    session = json.loads(account.run(SDK_CLIENT, job=job))
    assert sorted(session["tools"]) == ["get_history", "manage_event_subscription"]
    return session["results"]


def test_typescript_sdk(home, account, errand):
    errand.check(sdk_session(account, errand, url=home.api.endpoint, token=home.api.token))


def test_mcp_remote(home, account, errand):
    """With the arguments that docs/connecting.md gives for Claude Desktop."""
    bridge = {
        "command": str(account.packages / ".bin/mcp-remote"),
        "args": [home.api.endpoint, "--allow-http", "--header", "Authorization:${AUTH}"],
        "env": {"AUTH": f"Bearer {home.api.token}"},
    }
    errand.check(sdk_session(account, errand, bridge=bridge))


def test_inspector(home, account, errand):
    def inspect(method, *arguments):
        server = ["--cli", home.api.endpoint, "--transport", "http", "--method", method]
        header = ["--header", f"Authorization: Bearer {home.api.token}"]
        return json.loads(account.run(".bin/mcp-inspector", *server, *header, *arguments))

    # --strict fails on a schema that some model vendors would refuse.
    assert len(inspect("tools/list", "--strict")["tools"]) == 2
    results = []
    for tool, arguments in errand.calls:
        pairs = [f"{key}={value}" for key, value in arguments.items()]
        results.append(inspect("tools/call", "--tool-name", tool, "--tool-arg", *pairs))
    errand.check(results)
