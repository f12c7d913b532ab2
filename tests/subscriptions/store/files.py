"""The stored file, handled as a person or another program would."""

import asyncio
from contextlib import contextmanager
import json
import logging
from pathlib import Path

from custom_components.ha_claude_mcp.subscriptions.watcher import DEBOUNCE_SECONDS, POLL_SECONDS

KEY = "ha_claude_mcp.subscriptions"
SAMPLE = Path(__file__).parents[1] / "samples" / "version_1.json"


def record(name, **fields):
    return {"name": name, "eventType": "state_changed", **fields}


def envelope(records, **keys):
    return {"version": 1, "minor_version": 6, "key": KEY, "data": {"subscriptions": records}} | keys


def names(records):
    return [item["name"] for item in records]


class File:
    def __init__(self, path):
        self.path = path

    def write(self, content, *, by_rename=False):
        """Save bytes, text, or anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2, ensure_ascii=False)
        self.path.parent.mkdir(exist_ok=True)
        target = self.path.with_suffix(".swap") if by_rename else self.path
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        if by_rename:
            target.replace(self.path)

    @property
    def content(self):
        return self.path.read_bytes()

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def records(self):
        return self.json["data"]["subscriptions"]

    def append(self, *records):
        self.write(envelope([*self.records, *records]))

    @contextmanager
    def during_saves(self, action):
        """Run `action` in the writing thread, after the store has read and before it replaces."""

        def hook(entry):
            if entry.msg.startswith("Writing data for") and entry.args[0] == KEY:
                action()
            return True

        logger = logging.getLogger("homeassistant.helpers.storage")
        level = logger.level
        logger.setLevel(logging.DEBUG)
        logger.addFilter(hook)
        try:
            yield
        finally:
            logger.removeFilter(hook)
            logger.setLevel(level)


async def until(check):
    for _ in range(1500):
        if check():
            return
        await asyncio.sleep(0.02)
    raise TimeoutError


async def watcher_has_had_its_chance():
    await asyncio.sleep(DEBOUNCE_SECONDS + 3 * POLL_SECONDS)
