"""Claude Code, set up with the commands that the integration shows."""

import json
import re
import shlex

import pytest

from scripts.harness.client import DOMAIN, Client
from scripts.harness.environments import ROOT
from scripts.harness.process import USERNAME, free_port

CLAUDE = "@anthropic-ai/claude-code/cli-wrapper.cjs"


@pytest.fixture
def claude(account):
    account.env |= {
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{free_port()}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return lambda *arguments: account.run(CLAUDE, *arguments)


def shown_command(home, verb):
    """Return the arguments of a command in the closing screen's text."""
    texts = json.loads((ROOT / "custom_components" / DOMAIN / "translations/en.json").read_text())
    command = re.search(f"`claude (mcp {verb} .+?)`", texts["config"]["create_entry"]["default"])
    return shlex.split(command[1].format(url=home.api.endpoint))


def test_it_signs_in_with_the_home_assistant_login(home, account, claude):
    # Home Assistant would have to fetch Claude Code's usual client id from the internet.
    port = free_port()
    local_id = ["--client-id", f"http://localhost:{port}/", "--callback-port", str(port)]
    claude(*shown_command(home, "add"), *local_id)
    assert "Needs authentication" in claude("mcp", "list")

    with account.terminal(CLAUDE, *shown_command(home, "login"), "--no-browser") as screen:
        authorize_url = screen.read(r"(http://\S+?/auth/authorize\?[\w%&=.+-]+)[\s\a\x1b]")[1]
        screen.type(Client(home.url).log_in(authorize_url, USERNAME, home.password))
        screen.read("Authenticated")

    assert "Connected" in claude("mcp", "list")
