"""A scratch repository in which a pretend agent's calls go through the commands that `install` has registered."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from guards.core import roles
from guards.core.errors import GuardsError
from guards.hosts import wirings
from guards.system.package_data import LAUNCHER

_GIT_CONFIG = "[user]\nname = A person\nemail = person@example.invalid\n[init]\ndefaultBranch = main\n"


class StepOutput(NamedTuple):
    code: int = 0
    text: str = ""
    masked_output: str = ""  # from a hook after a call: what the model gets instead of the tool's output


class DemoSession:
    def __init__(self, folder: Path, environ: Mapping[str, str], say: Callable[[str], None]) -> None:
        self.root = folder / "game"
        self._say = say
        self._calls = 0
        self.session = "first"  # the one whose agents act
        self.root.mkdir()
        (folder / ".gitconfig").write_text(_GIT_CONFIG)
        (folder / "bin").mkdir()
        (folder / "bin/guards").write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", LAUNCHER])} "$@"\n')
        (folder / "bin/guards").chmod(0o755)
        self._env = {
            "HOME": str(folder),
            "PATH": f"{folder}/bin:{environ.get('PATH', os.defpath)}",
            "GIT_CONFIG_NOSYSTEM": "1",
            "XDG_RUNTIME_DIR": str(folder),  # so that its resident server is its own
        }
        if "GUARDS_RESIDENT" in environ:
            self._env["GUARDS_RESIDENT"] = environ["GUARDS_RESIDENT"]

    def close(self) -> None:
        self._run("guards server stop")

    def scene(self, title: str) -> None:
        self._say(f"\n== {title}")

    def put(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def quietly(self, command: str) -> None:
        outcome = self._outcome_of(command)
        if outcome.code:
            raise GuardsError(f"the demo could not run `{command}`: {outcome.text.strip()}")

    def person(self, command: str, expect: int = 0) -> None:
        self._say(f"person$ {command}")
        self._show(self._outcome_of(command), expect)

    def person_saves(self, files: dict[str, str]) -> None:
        self._say(f"person saves {' and '.join(files)}, and commits nothing")
        self.put(files)

    def person_prompts(self, prompt: str) -> None:
        self._say(f"person> {prompt}")
        self._hook("UserPromptSubmit", {"prompt": prompt})

    def agent_stops(self) -> None:
        self._hook("Stop", {})

    def switch_to(self, session: str) -> None:
        self._say(f"person switches to the {session} session")
        self.session = session

    def agent_writes(self, role: str, path: str, text: str, expect: int = 0) -> None:
        def perform() -> StepOutput:
            self.put({path: text})
            return StepOutput()

        self._say(f"{role}> Write {path}")
        self._show(self._call(role, "Write", {"file_path": str(self.root / path), "content": text}, perform), expect)

    def agent_runs(self, role: str, command: str, expect: int = 0) -> None:
        def perform() -> StepOutput:
            return self._outcome_of(command, CLAUDECODE="1", CLAUDE_CODE_SESSION_ID=self.session)

        self._say(f"{role}> {command}")
        self._show(self._call(role, "Bash", {"command": command}, perform), expect)

    def _call(self, role: str, tool: str, given: dict[str, str], perform: Callable[[], StepOutput]) -> StepOutput:
        self._calls += 1
        fields: dict[str, object] = {"tool_name": tool, "tool_input": given, "tool_use_id": str(self._calls)}
        if role != roles.MAIN:
            fields["agent_type"] = role
            fields["agent_id"] = role
        before = self._hook("PreToolUse", fields)
        if before.code:
            return before
        done = perform()
        after = self._hook("PostToolUse", {**fields, "tool_response": {"stdout": done.text}})
        steps = [before, done._replace(text=after.masked_output or done.text), after]
        texts = filter(None, (step.text.strip() for step in steps))
        return StepOutput(max(step.code for step in steps), "\n".join(texts))

    def _hook(self, event: str, fields: Mapping[str, object]) -> StepOutput:
        common = {
            "hook_event_name": event,
            "session_id": self.session,
            "cwd": str(self.root),
            "permission_mode": "dontAsk",
        }
        command = wirings.named("claude").registered(self.root)[0]
        done = self._run(command, json.dumps({**common, **fields}))
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        masked = reply.get("updatedToolOutput", {}).get("stdout", "")
        return StepOutput(done.returncode, done.stderr + reply.get("additionalContext", ""), masked)

    def _outcome_of(self, command: str, **env: str) -> StepOutput:
        done = self._run(command, "", **env)
        return StepOutput(done.returncode, done.stdout + done.stderr)

    def _run(self, command: str, stdin: str = "", **env: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, shell=True, cwd=self.root, env=self._env | env, input=stdin, capture_output=True, text=True
        )

    def _show(self, outcome: StepOutput, expect: int) -> None:
        for line in [*outcome.text.strip().splitlines(), f"[exit {outcome.code}]"]:
            self._say(f"    {line}".rstrip())
        if outcome.code != expect:
            raise GuardsError(f"the demo expected exit {expect} there. This installation of Guards does not work.")
