"""Reads the manual's pages."""

import re

from tests.support.repo import PROJECT

README = PROJECT / "README.md"
DOCS = PROJECT / "docs"
PAGES = [README, PROJECT / "CONTRIBUTING.md", PROJECT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def fenced(text):
    """The language and the text of each code block."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)


def blocks(text, language):
    return [block for found, block in fenced(text) if found == language]


def maps(text):
    return [block for block in blocks(text, "yaml") if block.startswith("version:")]


def exchanges(block):
    """Each command of a console block, with the output that is shown for it."""
    return re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)(?=^\$ |\Z)", block)


def is_as_shown(output, shown):
    """`...` stands for any text."""
    pattern = ".*".join(map(re.escape, shown.strip().split("...")))
    return re.fullmatch(pattern, output.strip(), re.DOTALL) is not None


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
