"""The checks that `guards lint` makes on specs."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator

from guards.core.entries import REQUIRE_STAGES
from guards.core.errors import GuardsError
from guards.core.own_files import MAP
from guards.core.policy import Policy
from guards.core.text import decode
from guards.policy import frontmatter
from guards.policy.problems import ERROR, WARNING, Problem, did_you_mean, shown
from guards.shell.named_files import scripts_of
from guards.system import files
from guards.system.git import Git
from guards.system.worktree import WorkTree
from guards.verification import pipelines
from guards.verification.specs import controls, spec_files
from guards.verification.specs.spec_files import COMMAND, PROMPT, InvalidSpecError, Spec

_RUNNING_KEYS = ("run", "test", "ready", "timeout", "junit", "evidence", "controls", "expect_tests", "budget_usd")
_KEYS = ("name", "description", "runner", "require", "stands", *frontmatter.PATH_KEYS, *_RUNNING_KEYS)
# Rule folders, skills and site generators keep these in front matter.
_OTHER_TOOLS_KEYS = "alwaysApply title tags owner owners author status date version license id trigger rule".split()
TYPO_SIMILARITY = 0.74  # one wrong letter in four
_END_WITH_THE_CHECK = "Remove the fallback, or end it with `exit 1`."
_CHECKS_EXIT_CODES = re.compile(r"\bset +-\w*e|\berrexit\b|\$\?|\|\||\b(?:if|until|while) ")


def problems(tree: WorkTree, policy: Policy) -> list[Problem]:
    specs = spec_files.load(tree.root, policy)
    found = [problem for spec in specs for problem in _SpecLinter(tree, policy, spec).problems()]
    for command in filter(pipelines.swallows_failure, policy.verification.get("certs", ())):
        cause = f"the verifier {shown(command)} exits 0 even if it fails"
        found.append(Problem(WARNING, MAP, None, cause, _END_WITH_THE_CHECK))
    rigs = policy.verification.get("rigs", {})
    for binding in policy.bindings:
        for name in set(binding.rigs) - set(rigs):
            remedy = did_you_mean(name, rigs) or "Add it under `rigs`."
            found.append(Problem(ERROR, *binding.location, f"no rig is named {shown(name)}", remedy))
    expect = policy.verification.get("expect", {})
    if expect.get("specs", len(specs)) != len(specs):
        cause = f"specs: found {len(specs)}, expected {expect['specs']}"
        found.append(Problem(ERROR, expect["_file"], expect["_line"], cause, "Find what was lost, or change `expect`."))
    return found


class _SpecLinter:
    def __init__(self, tree: WorkTree, policy: Policy, spec: Spec) -> None:
        self._policy = policy
        self._spec = spec
        self._git = Git(spec.home(tree.root), tree.invocation.environ)
        self._text = decode(files.read(f"{tree.root}/{spec.file}") or b"")

    def problems(self) -> Iterator[Problem]:
        for check in (
            self._keys,
            self._runner,
            self._command,
            self._required,
            self._stands,
            self._control_keys,
            self._controls,
        ):
            try:
                yield from check()
            except InvalidSpecError as error:
                cause, _, remedy = str(error).partition(". ")
                yield self._problem(error.key, cause, remedy)

    def _problem(self, key: str, cause: str, remedy: str, level: str = ERROR) -> Problem:
        found = re.search(rf"(?m)^[\"']?{re.escape(key)}[\"']?[ \t]*:", self._text)
        line = self._text.count("\n", 0, found.start()) + 1 if found else 1
        return Problem(level, self._spec.file, line, cause, remedy)

    def _keys(self) -> Iterator[Problem]:
        known = {key.lower(): key for key in (*_KEYS, *self._spec.placeholders)}
        for key in self._spec.fields:
            if key in known.values() or key in _OTHER_TOOLS_KEYS:
                continue
            if near := difflib.get_close_matches(key.lower()[:100], known, 1, TYPO_SIMILARITY):
                yield self._problem(key, f"the key {shown(key)} is unknown", f"Did you mean `{known[near[0]]}`?")
            elif self._spec.runner:
                remedy = "Remove it, or name it in the runner's command."
                yield self._problem(key, f"nothing reads the key {shown(key)}", remedy, WARNING)

    def _runner(self) -> Iterator[Problem]:
        spec = self._spec
        if not spec.runner:
            for key in spec.fields.keys() & {"run", "expect_tests"}:
                yield self._problem(key, f"`{key}` has no effect, as the spec has no runner", "Add `runner: command`.")
            return
        spec.validate()
        if "run" in spec.fields and spec.runner != COMMAND and "run" not in spec.placeholders:
            yield self._problem("run", f"the runner `{spec.runner}` does not use `run`", "Write `runner: command`.")
        unused = "expect_tests" if spec.runner == PROMPT else "evidence"
        if unused in spec.fields and unused not in spec.placeholders:
            yield self._problem(unused, f"the runner `{spec.runner}` does not use `{unused}`", "Remove it.", WARNING)

    def _command(self) -> Iterator[Problem]:
        try:
            command = self._spec.command()
        except InvalidSpecError:  # it has none, or `_runner` has said what is wrong
            return
        if _hides_failure(self._spec):
            cause = "its command exits 0 even if the check fails"
            yield self._problem("run", cause, _END_WITH_THE_CHECK, WARNING)
        elif unchecked := _unchecked_scripts(command):
            cause = f"its command goes on if {unchecked[0]} fails"
            yield self._problem("run", cause, "Join its parts with `&&`, or begin it with `set -e`.", WARNING)
        for script in filter(self._is_missing, scripts_of(command)[:1]):
            yield self._problem("runner", f"its command runs {script}, which is missing", "Correct the path.", WARNING)

    def _is_missing(self, script: str) -> bool:
        """Whether a script is missing.

        An ignored file, or a program with no suffix, may be built or installed later.
        """
        if not os.path.splitext(script)[1] or os.path.exists(f"{self._git.root}/{script}"):
            return False
        return self._git.run("check-ignore", "--quiet", "--", script).code != 0

    def _required(self) -> Iterator[Problem]:
        spec = self._spec
        given = spec.fields.get("require", [])
        words = given if isinstance(given, list) else str(given).replace(",", " ").split()
        for word in map(str, words):
            if word not in REQUIRE_STAGES:
                remedy = did_you_mean(word, REQUIRE_STAGES) or f"It takes {', '.join(REQUIRE_STAGES)}."
                yield self._problem("require", f"{shown(word)} is not a stage at which a spec can be required", remedy)
        bindings = [binding for binding in self._policy.bindings if spec.name in binding.specs]
        if not spec.runner and (words or any(binding.require for binding in bindings)):
            cause = "it is required, but has no runner, so it blocks nothing"
            yield self._problem("require", cause, "Add a `runner`.", ERROR if words else WARNING)

    def _stands(self) -> Iterator[Problem]:
        known = self._policy.verification.get("stands") or {}
        for name in self._spec.stands:
            if name not in known:
                remedy = did_you_mean(name, known) or "Add it under `stands` in the map."
                yield self._problem("stands", f"no stand is named {shown(name)}", remedy)
        required = [each.require for each in self._policy.bindings if self._spec.name in each.specs]
        required += [each.require for each in self._policy.documents if each.file == self._spec.file]
        if self._spec.stands and any("commit" in stages for stages in required):
            cause = "it is required before a commit, but a stand can only run what is already committed"
            yield self._problem("stands", cause, "Require it before a push instead.")

    def _control_keys(self) -> Iterator[Problem]:
        entries = [entry for entry in controls.entries_of(self._spec) if isinstance(entry, dict)]
        for key in [key for entry in entries for key in entry if key not in controls.KEYS]:
            remedy = did_you_mean(key, controls.KEYS) or "If it is part of a text, put quotes around that."
            yield self._problem("controls", f"a control has the unknown key {shown(key)}", remedy, WARNING)

    def _controls(self) -> Iterator[Problem]:
        for control in controls.of(self._spec):
            try:
                control.touched_paths(self._git)
            except GuardsError as error:
                remedy = "Fit it to the code as it is now. Paths start at the root."
                yield self._problem("controls", f"its control {control} cannot be applied: {error}", remedy)


def _hides_failure(spec: Spec) -> bool:
    command = spec.command()
    has_report = spec_files.JUNIT_PLACEHOLDER in command or "junit" in spec.fields
    return pipelines.swallows_failure(command) and not has_report


def _unchecked_scripts(command: str) -> list[str]:
    """Return the scripts whose exit code is lost, since the shell reports only that of the last line."""
    if _CHECKS_EXIT_CODES.search(command):
        return []
    *earlier, _ = re.split(r"(?<![&|\\])[;\n]", command.strip().rstrip(";"))
    return [script for part in earlier if "&" not in part.replace("&&", "") for script in scripts_of(part)]
