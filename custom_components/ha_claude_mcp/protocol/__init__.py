"""JSON-RPC and MCP, with no knowledge of the home."""
