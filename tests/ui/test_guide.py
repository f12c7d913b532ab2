"""Configure's menu, and what it and set-up say about connecting."""

from pathlib import Path
import re

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN, ENDPOINT_PATH
from homeassistant.setup import async_setup_component

from .configure import TEXTS, choose, configure, text_of

LAN, PUBLIC = "http://192.168.1.5:8123", "https://home.example.com:8443"
LOG_IN = "claude mcp login home"
ADDRESS, HTTPS, PORT = "An internet address", "HTTPS.", "Port 443."


def blocks(text):
    return re.findall(r"^`(.+)`$", text, re.MULTILINE)


def commands(base, *, with_token):
    add = f"claude mcp add -s user -t http home {base}{ENDPOINT_PATH}"
    return [f'{add} -H "Authorization: Bearer TOKEN"'] if with_token else [add, LOG_IN]


async def test_the_menu_says_what_to_ask_until_there_is_a_subscription(hass, entry, watch):
    before = await configure(hass, entry)
    await watch.subscribe()
    after = await configure(hass, entry)

    assert before["menu_options"] == after["menu_options"] == ["connect", "options", "messages"]
    assert "Tell me when" in text_of(before)
    assert text_of(after) == ""


@pytest.mark.parametrize("client", ["claude_code", "connector"])
async def test_each_page_leads_back_to_the_menu(hass, entry, client):
    page = await configure(hass, entry, "connect", client, "connect", "init", "messages", "init")
    assert (await choose(hass, page, "options"))["type"] == "form"


@pytest.mark.parametrize(
    ("external_url", "remedies"),
    [
        ("https://home.example.com", []),
        ("https://home.example.com:443", []),
        ("https://home.example.com:8123", [PORT]),
        ("http://home.example.com", [HTTPS]),
        ("http://home.example.com:443", [HTTPS]),
        ("http://home.example.com:8123", [HTTPS, PORT]),
        ("https://192.168.1.5", [ADDRESS]),
        ("https://homeassistant.local", [ADDRESS]),
        (None, [ADDRESS]),
    ],
)
async def test_only_what_stops_claude_ai_has_a_remedy(hass, entry, external_url, remedies):
    hass.config.internal_url, hass.config.external_url = LAN, external_url

    text = text_of(await configure(hass, entry, "connect", "connector"))

    assert re.findall(r"^- \*\*(.+?)\*\*", text, re.MULTILINE) == remedies
    assert blocks(text) == ([] if remedies else [f"https://home.example.com{ENDPOINT_PATH}"])


@pytest.mark.parametrize(
    ("internal", "external", "host", "base", "with_token"),
    [
        (LAN, PUBLIC, "home.example.com:8443", PUBLIC, False),
        (LAN, PUBLIC, "192.168.1.5:8123", PUBLIC, False),
        (LAN, "http://home.example.com", "192.168.1.5:8123", LAN, True),
        (LAN, None, "nas:8123", LAN, True),
        (None, None, "nas:8123", "http://nas:8123", True),
        (None, None, "localhost:8349", "http://localhost:8349", False),
        (LAN, PUBLIC, "127.0.0.1:8349", "http://127.0.0.1:8349", False),
    ],
)
async def test_the_commands_suit_the_address_in_the_browser(
    hass, entry, hass_client, internal, external, host, base, with_token
):
    hass.config.internal_url, hass.config.external_url = internal, external
    assert await async_setup_component(hass, "config", {})
    client = await hass_client()

    async def post(path, **body):
        url = f"/api/config/config_entries/{path}"
        return await (await client.post(url, json=body, headers={"Host": host})).json()

    page = await post("options/flow", handler=entry.entry_id)
    for choice in ("connect", "claude_code"):
        page = await post(f"options/flow/{page['flow_id']}", next_step_id=choice)
    await hass.config_entries.async_remove(entry.entry_id)
    form = await post("flow", handler=DOMAIN)
    done = await post(f"flow/{form['flow_id']}")
    closing = TEXTS["config"]["create_entry"][done["description"]]

    wanted = commands(base, with_token=with_token)
    assert blocks(text_of(page)) == wanted
    assert blocks(closing.format(**done["description_placeholders"])) == wanted


@pytest.mark.parametrize("content", ["{", '[{"name": "No event type"}]'])
async def test_a_file_that_cannot_be_read_is_not_called_empty(hass, entry, content):
    store = entry.runtime_data.store
    await hass.async_add_executor_job(Path(store.path).write_text, content)
    await store.async_reload()

    assert (await configure(hass, entry))["step_id"] == "init"
