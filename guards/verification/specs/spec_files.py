"""Loads a repository's spec files and validates their front matter."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from guards.core.entries import DocumentKind
from guards.core.errors import GuardsError, UsageError
from guards.core.policy import Policy
from guards.core.text import decode
from guards.policy import frontmatter
from guards.policy.problems import did_you_mean
from guards.system import files, worktree
from guards.verification.specs import tables

PROMPT = "prompt"
COMMAND = "command"
JUNIT_PLACEHOLDER = "{junit}"
ROWS_PLACEHOLDER = "{rows}"
_PLACEHOLDER = re.compile(r"""(?<!\$)(["']?)\{([A-Za-z_][\w-]*)\}\1""")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


class InvalidSpecError(GuardsError):
    """A spec's front matter is wrong. The message has two sentences: the cause and the fix."""

    def __init__(self, message: str, key: str = "runner") -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Spec:
    name: str
    file: str  # from the root
    description: str
    fields: Mapping[str, Any]
    body: str
    runners: Mapping[str, str] = field(default_factory=dict)

    def text(self, key: str) -> str:
        value = self.fields.get(key, "")
        if not isinstance(value, str):
            raise InvalidSpecError(f"`{key}` is not text. Put quotes around it.", key)
        return value

    def words(self, key: str) -> list[str]:
        """Return the value of a key that takes a string or a list of strings."""
        value = self.fields.get(key)
        given: list[Any] = value if isinstance(value, list) else [value]
        return given if all(word and isinstance(word, str) for word in given) else []

    @property
    def runner(self) -> str:
        return str(self.fields.get("runner") or "")

    @property
    def placeholders(self) -> list[str]:
        """The front matter keys that the spec's named runner uses."""
        return [found[2] for found in _PLACEHOLDER.finditer(self.runners.get(self.runner, ""))]

    @property
    def rows(self) -> list[tables.SpecRow]:
        return tables.rows(self.body)

    @property
    def stands(self) -> list[str]:
        """The stands on which it can run. With none, it runs anywhere."""
        return self.words("stands")

    def home(self, root: str) -> str:
        """Return the directory in which the spec's commands run.

        A spec that comes through `extends` runs in its own repository.
        """
        if not self.file.startswith("../"):
            return root
        return worktree.root_of(os.path.dirname(f"{root}/{self.file}")) or root

    def timeout(self) -> float | None:
        if not self.text("timeout"):
            return None
        found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh]?)", self.text("timeout"))
        if not found or not float(found[1]):
            raise InvalidSpecError("`timeout` is not a duration. Write it like 90, 90s or 5m.", "timeout")
        return float(found[1]) * _SECONDS[found[2]]

    def expected_tests(self) -> int | None:
        if "expect_tests" not in self.fields:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", self.text("expect_tests")):
            raise InvalidSpecError("`expect_tests` is not a number. Write it like 540.", "expect_tests")
        return int(self.text("expect_tests"))

    def budget(self) -> float | None:
        if "budget_usd" not in self.fields:
            return None
        if not re.fullmatch(r"\d*\.?\d+", self.text("budget_usd")):
            raise InvalidSpecError("`budget_usd` is not an amount. Write it like 2 or 0.50.", "budget_usd")
        return float(self.text("budget_usd"))

    def command(self) -> str:
        if self.runner == COMMAND:
            if not self.text("run").strip():
                raise InvalidSpecError("`runner: command` needs `run`. Add the command.")
            return self.text("run")
        if self.runner not in self.runners:
            near = did_you_mean(self.runner, [PROMPT, COMMAND, *self.runners]) or "Add it under `runners` in the map."
            raise InvalidSpecError(f"the runner `{self.runner}` is missing. {near}")
        return _PLACEHOLDER.sub(self._filled, self.runners[self.runner])

    def _filled(self, placeholder: re.Match[str]) -> str:
        key = placeholder[2]
        if key in ("junit", "rows") and key not in self.fields:  # the run fills these in
            return f"{{{key}}}"
        words = [self.name] if key == "name" else self.words(key)
        if not words:
            raise InvalidSpecError(f"the runner `{self.runner}` needs `{key}`. Add it to the front matter.")
        return shlex.join(words)

    def validate(self) -> None:
        self.timeout()
        self.expected_tests()
        self.budget()
        self.text("ready")
        self.text("junit")
        if "stands" in self.fields and not self.stands:
            raise InvalidSpecError("`stands` is not a list of names. Write it like [staging].", "stands")
        if (self.runner == PROMPT or ROWS_PLACEHOLDER in self.command()) and not self.rows:
            raise InvalidSpecError("the spec's runner needs a table with at least one row. Add one.")
        if self.runner == PROMPT and self.text("evidence") not in ("", "screenshot", "text"):
            raise InvalidSpecError("`evidence` is neither screenshot nor text. Correct it.", "evidence")


def load(root: str, policy: Policy) -> list[Spec]:
    runners = policy.verification.get("runners", {})
    found = []
    for document in policy.documents:
        if document.kind is DocumentKind.SPEC:
            fields, body = frontmatter.split(decode(files.read(f"{root}/{document.file}") or b""))
            found.append(Spec(document.name, document.file, document.description, fields, body, runners))
    return found


def named(specs: list[Spec], names: list[str]) -> list[Spec]:
    known = [spec.name for spec in specs]
    for name in names:
        if name not in known:
            raise UsageError(f"no spec is named `{name}`. {did_you_mean(name, known) or 'See `guards spec list`.'}")
    return [spec for spec in specs if spec.name in names]


def unreadable(policy: Policy) -> list[str]:
    return [text for text in policy.document_errors if f"this {DocumentKind.SPEC} cannot be read" in text]
