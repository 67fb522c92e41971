"""The real Claude Code client, run offline against a scripted model."""

import json
import sys
import tempfile
from pathlib import Path

from tests.support.repo import TOOLS, need

DRIVER = Path(__file__).with_name("drive_claude.py")


def claude_binary():
    builds = sorted(TOOLS.glob("claude/node_modules/@anthropic-ai/claude-code-*/claude"))
    return need(str(builds[0]) if builds else str(TOOLS / "claude/claude"))


def drive(repo, script, *flags, cwd="."):
    """Run one session and return the driver's report; its docstring explains `script`."""
    with tempfile.NamedTemporaryFile("w", suffix=".json", dir=repo.env["TMPDIR"]) as file:
        file.write(json.dumps(script).replace("{repo}", str(repo.root)))
        file.flush()
        options = ["--claude", claude_binary(), "--repo", repo.root / cwd, "--script", file.name, "--json"]
        options += ["--home", repo.env["HOME"], "--env", f"PATH={repo.env['PATH']}"]
        result = repo.run(sys.executable, DRIVER, *options, *(["--", *flags] if flags else []), timeout=300)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def seen(report, agent=None):
    """Everything that the model was sent, turn by turn."""
    turns = [turn for turn in report["turns"] if agent in (None, turn["agent"])]
    return ["\n".join(item["text"] for item in turn["saw"]) for turn in turns]
