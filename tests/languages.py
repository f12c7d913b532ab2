"""What the checks of catalogues and translations share."""

import re

from custom_components.ha_claude_mcp.common.text import CATALOGUES


def may_be_the_same(language, english):
    """A language in Latin letters shares single words with English, such as Name or min."""
    words = re.findall(r"\S*[a-z]\S*", english.replace("Claude Code", "Claude"))
    return len(words) <= (CATALOGUES[language]["language.script"] == "latin")
