"""The manual's links lead somewhere, and each tool's page names all that the tool takes."""

from pathlib import Path
import re

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', page.read_text())

    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_pages_that_the_code_names_exist():
    sources = [path for path in ROOT.glob("custom_components/**/*.*") if path.suffix != ".pyc"]
    text = b"".join(path.read_bytes() for path in sources).decode(errors="replace")
    named = set(re.findall(r"docs/[\w-]+\.md", text))

    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


async def test_each_tool_has_a_page_with_every_argument_and_choice(mcp):
    for tool in (await mcp.rpc("tools/list"))["result"]["tools"]:
        page = (ROOT / "docs" / f"{tool['name'].replace('_', '-')}.md").read_text()
        documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
        arguments = tool["inputSchema"]["properties"]
        choices = {choice for item in arguments.values() for choice in item.get("enum", ())}

        assert (arguments.keys() | choices) - documented == set()
