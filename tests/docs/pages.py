"""The manual's pages, and what they hold."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
FRONT = ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")
PAGES = [*(ROOT / name for name in FRONT), *sorted((ROOT / "docs").glob("*.md"))]


class Block(NamedTuple):
    language: str  # sh, python, or output: lines that the block before prints
    text: str


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """The code to run, in order. A comment such as `<!-- not run: why -->` exempts the block after it."""
    found, before = [], ""
    for token in tokens(page):
        if token.type in ("fence", "code_block") and not before.startswith("<!-- not run: "):
            if (language := token.info.replace("bash", "sh")) in ("sh", "python", "output"):
                found.append(Block(language, token.content))
            else:
                assert not re.search(r"^grnfit |grnfit\.\w+\(", token.content, re.MULTILINE), (
                    f"{page.name}, line {token.map[0] + 1}: fence this as sh or python, so that it is run"
                )
        before = token.content
    return found


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [token.attrs[key] for token in inline for key in ("href", "src") if key in token.attrs]


def anchors(page):
    headings = [text.content for token, text in pairwise(tokens(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
