"""Real formatters, with unusual options so that they also change code that is formatted already."""

from collections.abc import Callable
from typing import NamedTuple

from tests.support.repo import BIN, TOOLS

CONDA = TOOLS / "formatters/bin"
PRETTIER = TOOLS / "js/node_modules/.bin/prettier"
WEB = ".js .jsx .mjs .ts .tsx .css .json .yml .yaml .md"


class Formatter(NamedTuple):
    suffixes: str
    command: list
    disturb: Callable[[bytes], bytes] = bytes  # for a formatter without options: what to do to its input


FORMATTERS = {
    "black": Formatter(".py", [CONDA / "black", "-q", "-l60", "--workers=1"]),
    "ruff": Formatter(".py", [BIN / "ruff", "format", "--line-length=60", "--config=format.quote-style='single'"]),
    "ruff imports": Formatter(".py", [BIN / "ruff", "check", "--fix", "--select=I,F401", "--line-length=40"]),
    "isort": Formatter(".py", [CONDA / "isort", "--force-single-line-imports", "--force-sort-within-sections"]),
    "prettier": Formatter(WEB, [PRETTIER, "-w", "--print-width=50", "--prose-wrap=always", "--quote-props=consistent"]),
    "prettier, terse": Formatter(
        WEB, [PRETTIER, "-w", "--print-width=160", "--no-semi", "--single-quote", "--arrow-parens=avoid", "--use-tabs"]
    ),
    "rustfmt": Formatter(".rs", [CONDA / "rustfmt", "--edition=2021", "--config=max_width=70,skip_children=true"]),
    "gofmt": Formatter(".go", [CONDA / "gofmt", "-s", "-w"], lambda code: code.replace(b" := ", b":=")),
}
