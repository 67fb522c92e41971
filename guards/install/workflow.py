"""The GitHub workflow that `init --ci github` writes."""

from __future__ import annotations

import re

from guards.install import yaml_writer
from guards.install.yaml_writer import Commented

PATH = ".github/workflows/guards.yml"

_CHECKOUT = Commented("Version 7.0.1.", "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1")
_SETUP_PYTHON = Commented("Version 7.0.0.", "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97")
_ON_GITHUB = re.compile(r"git\+(?:https://|ssh://git@)github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?@([0-9a-f]{40})")
_PINNED = re.compile(r"@[0-9a-f]{40}$|#sha256=|==|^\./")

# action.yml runs the same three scripts. With -I, no file of the pull request can stand in for a module of Python's.
INSTALL = """\
: "${SOURCE:?set it to where pip gets Guards}"
"$PYTHON" -I -m venv "$RUNNER_TEMP/guards"
"$RUNNER_TEMP/guards/bin/pip" install --quiet "$SOURCE"
"""
# Indented, file names and contents stay text in Markdown. GitHub drops a summary of more than 1 MiB.
PREVIEW = """\
[ "$BASE" != origin/ ] || BASE=$EVENT_BASE
{
  printf '### What changes\\n\\n'
  "$RUNNER_TEMP/guards/bin/guards" diff "$BASE...$HEAD" 2>&1 |
    cut -b 1-400 | sed -n '1,2000s/^/    /p'
} >>"$GITHUB_STEP_SUMMARY" || true
"""
# Only a pull request has a base branch. One that is older than the map has no map to lint.
CHECK = """\
[ "$BASE" != origin/ ] || BASE=$EVENT_BASE
export PATH="$RUNNER_TEMP/guards/bin:$PATH"
status=0
guards check --range "$BASE..$HEAD" --format github ||
  status=$?
[ ! -e guards.yaml ] || guards lint || status=$?
exit "$status"
"""


def text(source: str) -> str:
    """Return the workflow. It needs no secret and no variable, which a pull request from a fork would not get."""
    options = {"ref": "${{ github.event.pull_request.head.sha }}", "fetch-depth": 0, "persist-credentials": False}
    steps = [_action_step(_CHECKOUT, {"with": options})]
    if action := _ON_GITHUB.fullmatch(source):
        steps.append({"uses": f"{action[1]}@{action[2]}"})
    else:
        steps += _inline_steps(source)
    fields = {
        "name": "Guards",
        "on": ["pull_request", "merge_group"],
        "permissions": {"contents": "read"},
        "jobs": {"guards": {"runs-on": "ubuntu-latest", "timeout-minutes": 15, "steps": steps}},
    }
    return yaml_writer.document(fields)


def _action_step(action: Commented, fields: dict[str, object]) -> object:
    return Commented(action.comment, {"uses": action.value, **fields})


def _inline_steps(source: str) -> list[object]:
    """Return the steps for a Guards that GitHub does not host, and so cannot run as an action."""
    span = {
        "BASE": "origin/${{ github.base_ref }}",
        "EVENT_BASE": "${{ github.event.merge_group.base_sha }}",
        "HEAD": "HEAD",
    }
    installing = {"PYTHON": "${{ steps.python.outputs.python-path }}", "SOURCE": source}
    return [
        _action_step(_SETUP_PYTHON, {"id": "python", "with": {"python-version": "3.13"}}),
        {"name": "Install Guards", "env": installing, "run": INSTALL},
        {"name": "Preview the changes", "env": span, "run": PREVIEW},
        {"name": "Check the commits and the map", "env": span, "run": CHECK},
    ]


def advice(source: str) -> str:
    """Return what is left for the person to do, or ""."""
    if not source:
        return f"This Guards came from no address that CI can reach. The job fails until you set SOURCE in {PATH}."
    if not _PINNED.search(source):
        return f"{source} can change under you. Add @ and a full commit id to pin it in {PATH}."
    return ""
