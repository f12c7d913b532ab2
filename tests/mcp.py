"""A small MCP client for the in-process tests."""

import json

from custom_components.ha_claude_mcp.const import ENDPOINT_PATH


class Mcp:
    def __init__(self, http):
        self.http = http

    async def rpc(self, method, params=None):
        """Send a request of the handshake generation, and return the response message."""
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        response = await self.http.post(ENDPOINT_PATH, json=message)
        assert response.status == 200, await response.text()
        return await response.json()

    async def content(self, tool, /, **arguments):
        """Call a tool, check what every result promises, and return its blocks."""
        result = (await self.rpc("tools/call", {"name": tool, "arguments": arguments}))["result"]
        text = result["content"][0]["text"]
        assert len(text) <= 20_000
        assert "unexpected error" not in text
        assert result["isError"] is not json.loads(text)["success"]
        return result["content"]

    async def call(self, tool, /, **arguments):
        return json.loads((await self.content(tool, **arguments))[0]["text"])

    async def history(self, entity_id, /, **arguments):
        return await self.call("get_history", entity_id=entity_id, **arguments)

    async def manage(self, action, /, **arguments):
        return await self.call("manage_event_subscription", action=action, **arguments)
