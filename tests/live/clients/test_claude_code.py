"""Claude Code, set up with the commands that the integration shows."""

import json
import re
import shlex

import pytest

from scripts.harness.client import DOMAIN, Client
from scripts.harness.environments import ROOT
from scripts.harness.mock_anthropic import MockAnthropic, text_block, tool_use_block
from scripts.harness.port_forwarder import mapped_port
from scripts.harness.process import USERNAME, free_port

CLAUDE = "@anthropic-ai/claude-code/cli-wrapper.cjs"


@pytest.fixture
def model():
    with MockAnthropic(lambda request: [text_block("Done.")]) as mock:
        yield mock


@pytest.fixture
def claude(account, model):
    account.env |= {
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": model.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return lambda *arguments: account.run(CLAUDE, *arguments)


def shown_command(home, verb, endpoint=None):
    """Return the arguments of a command in the closing screen's text."""
    texts = json.loads((ROOT / "custom_components" / DOMAIN / "translations/en.json").read_text())
    command = re.search(
        f"^`claude (mcp {verb} .+)`$", texts["config"]["create_entry"]["default"], re.MULTILINE
    )
    return shlex.split(command[1].format(claude_code_url=endpoint or home.api.endpoint))


def tool_results(request):
    blocks = [block for message in request["messages"] for block in message["content"]]
    return [block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"]


def test_it_calls_both_tools_and_shows_the_model_a_chart(home, model, claude, errand):
    errand.calls[0][1]["chart"] = True
    steps = [tool_use_block(f"mcp__home__{tool}", arguments) for tool, arguments in errand.calls]
    steps.append(text_block("Done."))
    model.script = lambda request: [steps[len(tool_results(request)) if request["tools"] else -1]]
    claude(*shown_command(home, "add"), "-H", f"Authorization: Bearer {home.api.token}")

    answer = claude("-p", "Run the errand.", "--tools", "", "--allowedTools", "mcp__home")

    assert answer.strip() == "Done."
    last = max(model.requests, key=lambda request: len(tool_results(request)))
    assert {tool["name"] for tool in last["tools"]} >= {step["name"] for step in steps[:2]}
    history, created = tool_results(last)
    errand.check([history, created])
    assert history["content"][1]["source"]["media_type"] == "image/png"


@pytest.fixture(params=["own port", "mapped port"])
def address(request, home):
    with mapped_port(home) as port:
        yield Client(home.url if request.param == "own port" else f"http://localhost:{port}")


def test_it_signs_in_with_the_home_assistant_login(home, address, account, claude):
    # Home Assistant would have to fetch Claude Code's usual client id from the internet.
    port = free_port()
    local_id = ["--client-id", f"http://localhost:{port}/", "--callback-port", str(port)]
    claude(*shown_command(home, "add", address.endpoint), *local_id)
    assert "Needs authentication" in claude("mcp", "list")

    with account.terminal(CLAUDE, *shown_command(home, "login"), "--no-browser") as screen:
        authorize_url = screen.read(r"(http://\S+?/auth/authorize\?[\w%&=.+-]+)[\s\a\x1b]")[1]
        assert authorize_url.startswith(f"{address.url}/")
        screen.type(address.log_in(authorize_url, USERNAME, home.password))
        screen.read("Authenticated")

    assert "Connected" in claude("mcp", "list")


def test_it_runs_the_prompts_as_slash_commands(home, model, claude):
    claude(*shown_command(home, "add"), "-H", f"Authorization: Bearer {home.api.token}")
    command = "/mcp__home__what_did_i_miss 2026-02-16 22:00"

    output = claude("-p", command, "--tools", "", "--output-format", "stream-json", "--verbose")

    start = next(line for line in map(json.loads, output.splitlines()) if "slash_commands" in line)
    names = ("check_up", "what_did_i_miss", "suggest_alerts")
    assert {f"mcp__home__{name}" for name in names} <= set(start["slash_commands"])
    sent = json.dumps([request["messages"] for request in model.requests])
    assert "Tell me what I missed at home" in sent
    # Only the first word arrives, as docs/asking.md says.
    assert "2026-02-16T00:00:00+01:00" in sent
