"""A Claude Code session replayed through the commands that `guards install` has registered."""

import itertools
import json
import re
from dataclasses import dataclass

_numbers = itertools.count(1)


@dataclass
class Reply:
    code: int
    error: str
    fields: dict

    @property
    def context(self):
        return self.fields.get("additionalContext", "")

    @property
    def decision(self):
        return self.fields.get("permissionDecision")


@dataclass
class Call:
    before: Reply
    done: object = None
    after: Reply = None

    @property
    def refused(self):
        return self.before.code == 2

    @property
    def reported(self):
        return self.after is not None and self.after.code == 2

    @property
    def ok(self):
        return not self.refused and not self.reported and (self.done is None or self.done.returncode == 0)

    @property
    def text(self):
        parts = [text for each in (self.before, self.after) if each for text in (each.error, each.context)]
        return "\n".join([*parts, *([self.done.stdout, self.done.stderr] if self.done else [])])

    def __bool__(self):
        raise TypeError("say which: .ok, .refused or .reported")


class Agent:
    def __init__(self, repo, name=None, *, agent_id=None, session="s1", mode="default", env=None, cwd="."):
        self.repo, self.session, self.env = repo, session, env or {}
        self.common = {"session_id": session, "cwd": str(repo.root / cwd), "permission_mode": mode}
        self.common |= {"agent_type": name, "agent_id": agent_id or f"id-{name}"} if name else {}
        settings = [repo.root / ".claude" / each for each in ("settings.local.json", "settings.json")]
        self.hooks = json.loads(next(each for each in settings if each.exists()).read_text())["hooks"]
        self.markers = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}

    def command_for(self, event, tool=""):
        commands = [
            handler["command"]
            for item in self.hooks.get(event, ())
            for handler in item["hooks"]
            if re.search(item.get("matcher", ""), tool) and "guards" in handler["command"]
        ]
        return commands[0] if commands else "true"

    def payload(self, event, **fields):
        return json.dumps({"hook_event_name": event, **self.common, **fields})

    def event(self, event, **fields):
        env = {**self.markers, "CLAUDE_PROJECT_DIR": str(self.repo.root), **self.env}
        command = self.command_for(event, fields.get("tool_name", ""))
        done = self.repo.run("sh", "-c", command, input=self.payload(event, **fields), env=env)
        assert done.returncode in (0, 2), done.stderr
        assert not re.search(r"cannot judge this call: \w+(Error|Exception)", done.stderr) or fields.get("may_fail"), (
            done.stderr
        )
        assert not re.search(r"The cause: (Attribute|Key|Type|Index|Value|Assertion)Error", done.stdout) or fields.get(
            "may_fail"
        ), done.stdout
        return Reply(done.returncode, done.stderr, json.loads(done.stdout or "{}").get("hookSpecificOutput", {}))

    def open(self, tool, **given):
        """Only the before-hook. Returns its reply, and the fields for `close`."""
        fields = {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{next(_numbers)}"}
        return self.event("PreToolUse", **fields), fields

    def close(self, fields, failed=False, **response):
        return self.event("PostToolUseFailure" if failed else "PostToolUse", **fields, tool_response=response)

    def end_batch(self, fields):
        return self.event("PostToolBatch", tool_calls=[fields])

    def call(self, tool, act=lambda: None, approves=True, **given):
        before, fields = self.open(tool, **given)
        if before.code or (before.decision == "ask" and not approves):
            self.end_batch(fields)
            return Call(before)
        done = act()
        return Call(before, done, self.close(fields, failed=bool(done and done.returncode)))

    def write(self, path, text="new\n", **options):
        def act():
            self.repo.write(path, text.encode())

        return self.call("Write", act, file_path=str(self.repo.root / path), content=text, **options)

    def edit(self, path, old, new):
        def act():
            self.repo.write(path, self.repo.read(path).replace(old, new, 1).encode())

        return self.call("Edit", act, file_path=str(self.repo.root / path), old_string=old, new_string=new)

    def read(self, path):
        return self.call("Read", file_path=str(self.repo.root / path))

    def unseen(self, command):
        """Run a command as the agent's shell would, with no hook around it."""
        return self.repo.sh(command, env={**self.markers, **self.env}, cwd=self.common["cwd"])

    def bash(self, command, **options):
        return self.call("Bash", lambda: self.unseen(command), command=command, **options)

    def script(self, text):
        """Run a command whose writes no parser can see."""
        path = f"{self.repo.env['TMPDIR']}/script-{next(_numbers)}"
        with open(path, "w") as file:
            file.write(text)
        return self.bash(f"bash {path}")

    def commit(self, message="Work"):
        return self.bash(f"git add -A && git commit -qm '{message}'")
