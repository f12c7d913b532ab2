"""A person's first five minutes, in Chromium on the real frontend."""

import json
import re

from playwright.sync_api import expect
import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.probe import PHONE as FAILING_PHONE, install_probe, set_phone_outage
from scripts.harness.process import wait_for
from tests.live.browser.visit import CHINESE, DESKTOP, ENGLISH, PHONE

MANAGE = "manage_event_subscription"
ARCHIVE = "ha_claude_mcp_archive.db"
BUILT_IN = "notify.persistent_notification"
CLOUD = f"https://{'m' * 32}.ui.example.com"
MARKUP = "![a](http://localhost/a.png) <img src=/a.png> www.example.com me@example.com"


def add_integration(visit):
    visit.page.locator("ha-config-integrations-dashboard ha-button[slot=fab]").click()
    search = visit.page.locator("dialog-add-integration")
    search.locator("input").fill("Claude MCP")
    search.get_by_text("Claude MCP", exact=True).click()
    expect(visit.dialog.get_by_text(visit.home.api.endpoint)).to_be_visible()
    label = visit.language.text("config.step.user.data.ai_task_entity")
    expect(visit.dialog.get_by_text(label).first).to_be_visible()
    expect(years_field(visit, "config.step.user")).to_have_value("2")
    visit.photograph("setup")
    visit.submit()
    expect_commands(visit)
    visit.photograph("added")
    visit.submit()


def years_field(visit, step):
    """Return the archive's field, once it is seen to say what is never kept."""
    field = visit.dialog.locator("ha-selector-number").last
    expect(field).to_contain_text(visit.language.text(f"{step}.data.keep_years"))
    help_text = visit.language.text(f"{step}.data_description.keep_years")
    expect(field.locator("strong")).to_have_text(re.findall(r"\*\*(.+?)\*\*", help_text))
    return field.locator("input")


def expect_commands(visit):
    add = f"claude mcp add -s user -t http home {visit.home.api.endpoint}"
    expect(visit.dialog.locator("code")).to_have_text([add, "claude mcp login home"])
    visit.expect_nothing_cut()


def open_configure(visit):
    visit.open_integration()
    configure = re.compile("^(Configure|設定)$")
    visit.page.locator("ha-config-entry-row").get_by_role("button", name=configure).first.click()


def choose(visit, step, choice):
    visit.choose(f"options.step.{step}", choice)


def read_how_to_connect(visit):
    visit.home.api.ws("config/core/update", external_url="https://home.example.com:8123")
    open_configure(visit)
    # The three things to ask Claude.
    expect(visit.dialog.locator("ha-markdown li")).to_have_count(3)
    visit.photograph("welcome")
    choose(visit, "welcome", "connect")
    choose(visit, "connect", "claude_code")
    expect_commands(visit)
    visit.photograph("connect")
    # The command wraps, and must be copied as one line.
    command = visit.dialog.locator("code").first
    command.click(click_count=3)
    assert visit.page.evaluate("getSelection().toString()").strip() == command.text_content()
    choose(visit, "claude_code", "connect")
    choose(visit, "connect", "connector")
    expect(visit.dialog.locator("ha-markdown li")).to_have_text([re.compile("443")])
    visit.photograph("connector")
    visit.home.api.ws("config/core/update", external_url=CLOUD)
    choose(visit, "connector_port", "connect")
    choose(visit, "connect", "connector")
    expect(visit.dialog.locator("code")).to_have_text(f"{CLOUD}/api/{DOMAIN}")
    visit.expect_nothing_cut()
    visit.photograph("connector-address")


def read_messages(visit):
    """Send a message that looks like markup, then one that also goes to a phone that is down."""
    api, name = visit.home.api, visit.language.subscriptions[0]
    door = "binary_sensor.front_door"
    api.set_state(door, "off", friendly_name=MARKUP, device_class="door")
    watch = {"event_type": "state_changed", "entity_filter": door, "to_state": "on"}
    api.call_tool(MANAGE, action="create", name=MARKUP, **watch)
    api.set_state(door, "on", friendly_name=MARKUP, device_class="door")
    (first,) = api.call_tool(MANAGE, action="events", wait_seconds=30)["events"]
    api.call_tool(MANAGE, action="update", name=name, notify=[BUILT_IN, FAILING_PHONE])
    set_phone_outage(visit.home, is_down=True)
    api.call_tool(MANAGE, action="test", name=name)
    second = api.call_tool(MANAGE, action="events")["events"][-1]

    open_configure(visit)
    choose(visit, "init", "messages")
    page = visit.dialog.locator("ha-markdown")
    expect(page.locator("p > strong")).to_have_text([name, MARKUP])
    expect(page).to_contain_text(second["message"])
    expect(page).to_contain_text(first["message"])
    failed = re.compile(f"^{FAILING_PHONE}.+The push service is down")
    sent = re.compile(": sent$" if visit.language is ENGLISH else "：已傳送$")
    expect(page.locator("li")).to_have_text([failed, sent, sent])
    expect(page.locator("a, img")).to_have_count(0)
    assert page.evaluate("element => element.scrollWidth <= element.clientWidth")
    visit.photograph("messages")


def change_options(visit):
    open_configure(visit)
    choose(visit, "init", "options")
    for label in visit.language.text("options.step.options.data").values():
        expect(visit.dialog.get_by_text(label).first).to_be_attached()
    years = years_field(visit, "options.step.options")
    expect(visit.dialog.locator("ha-selector-number").last).to_contain_text(re.compile(r"\d MB"))
    visit.photograph("options")
    years.fill("0")
    visit.dialog.locator("ha-selector-number input").first.fill("12")
    visit.dialog.locator("ha-selector-boolean ha-switch").click()
    sidebar = visit.language.words("describe.sidebar")
    visit.pick_in(visit.dialog.locator("ha-selector-select"), sidebar)
    visit.submit()
    expect(visit.dialog.locator("step-flow-menu")).to_contain_text(ARCHIVE)
    visit.photograph("delete-archive")
    choose(visit, "turn_off", "delete")
    expect(visit.dialog.locator("step-flow-menu")).to_have_count(0)


def toggle(visit, name):
    devices = visit.home.api.ws("config/device_registry/list")
    (device,) = [device for device in devices if device["name"] == "Claude MCP"]
    visit.page.goto(f"{visit.home.url}/config/devices/device/{device['id']}")
    rows = visit.page.locator("hui-toggle-entity-row")
    expect(rows).to_have_count(len(visit.language.subscriptions))
    rows.filter(has_text=name).locator("ha-entity-toggle").click()


def saved_options(home):
    entries = json.loads((home.storage / "core.config_entries").read_text())["data"]["entries"]
    return next((entry["options"] for entry in entries if entry["domain"] == DOMAIN), None)


def disabled(home):
    listed = home.api.call_tool(MANAGE, action="list")["subscriptions"]
    return [record["name"] for record in listed if not record["enabled"]]


@pytest.mark.parametrize(
    ("release", "language", "viewport"),
    [
        (NEWEST, ENGLISH, DESKTOP),
        (NEWEST, CHINESE, PHONE),
        (OLDEST, ENGLISH, PHONE),
        (OLDEST, CHINESE, DESKTOP),
    ],
    ids=["newest-en", "newest-zh-Hant-phone", "oldest-en-phone", "oldest-zh-Hant"],
)
def test_add_connect_toggle_read_a_message_and_change_options(
    visiting, release, language, viewport
):
    with visiting(release, language, viewport, prepare=install_probe) as visit:
        home = visit.home
        add_integration(visit)
        read_how_to_connect(visit)

        for name in language.subscriptions:
            home.api.call_tool(MANAGE, action="create", name=name, event_type="doorbell")
        toggle(visit, language.subscriptions[1])
        assert wait_for(lambda: disabled(home), "the switch") == [language.subscriptions[1]]
        visit.photograph("switches")

        read_messages(visit)
        change_options(visit)
        wait_for(lambda: "notify" in (saved_options(home) or ()), "the options to be saved")
        assert not (home.storage.parent / ARCHIVE).exists()
        assert saved_options(home) == {
            "notify": [BUILT_IN],
            "model_calls_per_hour": 12,
            "exposed_only": True,
            "keep_years": 0,
        }
