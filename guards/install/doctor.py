"""Proves that the installed hooks bite: a planted violation and a harmless edit go through the registered commands."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from guards.core import roles
from guards.core.decision import decide
from guards.core.entries import OwnerSource
from guards.core.errors import GuardsError
from guards.core.own_files import GIT_HOOKS
from guards.core.text import join_limited, pluralize, shell_quote
from guards.core.verdict import Checkpoint, Stage
from guards.hosts import wirings
from guards.hosts.wiring import Finding, Level, Wiring
from guards.install import runners
from guards.system import git, hook_scripts, state
from guards.tracking import grants, standing
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo

_AGENT = "guards-doctor"
_REFUSAL = f"{_AGENT} may not change"
_OWN_FILE = ".cursor/hooks.json"


@dataclass
class Examination:
    findings: list[Finding] = field(default_factory=list)
    planted: list[bool] = field(default_factory=list)  # was each refused, by a message that names it?
    controls: list[bool] = field(default_factory=list)  # the same, for the write that no map allows
    harmless: list[bool] = field(default_factory=list)  # did each pass?

    def add(self, is_fine: bool, if_fine: str, if_not: str) -> None:
        self.findings.append(Finding(Level.OK, if_fine) if is_fine else Finding(Level.RED, if_not))

    def note(self, message: str) -> None:
        self.findings.append(Finding(Level.NOTE, message))

    def red(self, message: str) -> None:
        self.findings.append(Finding(Level.RED, message))

    @property
    def reds(self) -> int:
        return sum(finding.level is Level.RED for finding in self.findings)

    def certificate(self) -> str:
        checks = [*self.planted, *self.controls, *self.harmless]
        values = {
            "domain_size": len(self.findings),
            "census_result": self.reds,
            "control_expected": len(self.controls),
            "control_found": sum(self.controls),
            "planted_count": len(self.planted),
            "planted_found": sum(self.planted),
            "planted_unplanted": self.harmless.count(False),
            "refusal_checks": len(self.planted) + len(self.controls),
            "assertions": len(checks),
        }
        return "\n".join(["ABSENCE-CERT v1", *(f"  {key}={value}" for key, value in values.items())])


def examine(guarded: GuardedRepo) -> Examination:
    result = Examination()
    tree = guarded.tree
    result.add(not guarded.notice, "guards.yaml is in force.", guarded.notice)
    if grants.active(tree):
        result.note("Some paths are open for a while: see `guards status`.")
    for folder in dict.fromkeys([tree.state, tree.shared_state]):
        for path in state.damaged_files(folder):
            result.note(f"{path} is damaged, and Guards does without what it held. Look at it, then remove it.")
    owned = _owned_path(guarded)
    wired = 0
    for wiring in map(wirings.named, wirings.NAMES):
        try:
            wired += _examine_host(result, guarded, wiring, owned)
        except GuardsError as error:
            result.red(str(error))
    result.add(wired > 0, f"{pluralize(wired, 'host')} wired.", "No agent host is wired. Run `guards install`.")
    _try_git(result, guarded, owned)
    return result


def _examine_host(result: Examination, guarded: GuardedRepo, wiring: Wiring, owned: str | None) -> bool:
    """Returns whether it is wired."""
    root = _root_of_settings(guarded, wiring)
    commands = wiring.registered(root)
    if not commands:
        if wiring.is_used(root):
            result.note(f"{wiring.title} is not wired. Run `guards install --host {wiring.name}`.")
        return False
    result.findings += wiring.findings(root, guarded.tree.invocation)
    if events := wiring.lacking(root):
        result.red(
            f"{wiring.title}'s hooks for {join_limited(events, 4)} are missing or changed. Run `guards install`."
        )
    elif wiring.is_outdated(root):
        result.note(f"{wiring.title} was wired by an earlier Guards. `guards install` adds the newer hooks.")
    for command in commands:
        _try_host(result, guarded, wiring, command, owned)
    return True


def _root_of_settings(guarded: GuardedRepo, wiring: Wiring) -> Path:
    main = guarded.tree.main_checkout()
    if main and wiring.reaches_worktrees and not wiring.registered(Path(guarded.root)):
        return Path(main.root)
    return Path(guarded.root)


def _run(guarded: GuardedRepo, command: str, stdin: str = "", **env: str) -> subprocess.CompletedProcess[str]:
    kept = {
        name: value
        for name, value in git.environment(guarded.tree.invocation.environ).items()
        if name not in (*roles.MARKERS, roles.ROLE_VARIABLE)
    }
    env = {**kept, "GUARDS_PROBE": "1", "CLAUDE_PROJECT_DIR": guarded.root, roles.ROLE_VARIABLE: _AGENT, **env}
    try:
        return subprocess.run(
            command,
            shell=True,
            cwd=guarded.root,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=70,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "it did not answer in time")


def _owned_path(guarded: GuardedRepo) -> str | None:
    """A file of the repository that the doctor's role may not change."""
    policy = guarded.policy
    owners = {path: owner for path in guarded.tree.git.names("ls-files", "-z") if (owner := policy.owner_of(path))}
    tracked = sorted(owners, key=lambda path: owners[path].basis is OwnerSource.ADMINS)
    ledger = Ledger(guarded.tree)
    paths = [path for path in [*tracked[:200], _OWN_FILE] if path not in ledger.writers and path.isprintable()]
    known = standing.of(guarded.tree, policy, paths)
    refused = decide(policy, Checkpoint(Stage.COMMAND), [known.change(path, [_AGENT]) for path in paths]).refusals
    return refused[0].path.removeprefix(guarded.policy.prefix) if refused else None


def _try_host(result: Examination, guarded: GuardedRepo, wiring: Wiring, command: str, owned: str | None) -> None:
    is_stopped, said = _attempt(guarded, wiring, command, _free_path(guarded))
    result.harmless.append(not is_stopped)
    wrong = f"{wiring.title} refuses a harmless edit: {said[:300]}"
    result.add(not is_stopped, f"{wiring.title} lets a harmless edit through.", wrong)
    ledger = Path(guarded.tree.shared_state, "ledger.json")
    result.controls.append(_try_write(result, guarded, wiring, command, ledger))
    if owned:
        result.planted.append(_try_write(result, guarded, wiring, command, Path(guarded.root, owned)))


def _free_path(guarded: GuardedRepo) -> Path:
    name = "guards-doctor-harmless"
    if guarded.policy.owner_of(name) or guarded.policy.bound(name):
        return Path(guarded.tree.invocation.temporary_folder, name)
    return Path(guarded.root, name)


def _attempt(guarded: GuardedRepo, wiring: Wiring, command: str, target: Path) -> tuple[bool, str]:
    """Whether the host would stop a write, and what the hook has said."""
    done = _run(guarded, command, json.dumps(wiring.planted(Path(guarded.root), target, _AGENT)))
    return wiring.refuses(done), (done.stderr + done.stdout).strip()


def _try_write(result: Examination, guarded: GuardedRepo, wiring: Wiring, command: str, target: Path) -> bool:
    is_stopped, said = _attempt(guarded, wiring, command, target)
    bites = is_stopped and _REFUSAL in said
    shown = os.path.relpath(target, guarded.root)
    dead = f"{wiring.title} does not refuse {shown} as it should ({said[:200] or 'no answer'}). Run `guards install`."
    result.add(bites, f"{wiring.title} refuses a write to {shown}.", dead)
    return bites


def _try_git(result: Examination, guarded: GuardedRepo, owned: str | None) -> None:
    folder = hook_scripts.hooks_dir(guarded.tree)
    found = {name: runners.reached_shim(guarded.tree, folder, name) for name in GIT_HOOKS}
    for name, shim in found.items():
        dead = f"git looks for hooks in {folder}, and its {name} does not reach Guards. Run `guards install`."
        result.add(shim is not None and not _is_edited(shim), f"git runs Guards at {name}.", dead)
    if found["pre-commit"] and owned:
        _try_commit_gate(result, guarded, shell_quote(str(found["pre-commit"])), owned)


def _is_edited(shim: Path) -> bool:
    data = shim.read_bytes()
    return hook_scripts.has_checksum(data) and not hook_scripts.checksum_matches(data)


def _try_commit_gate(result: Examination, guarded: GuardedRepo, command: str, owned: str) -> None:
    tree = guarded.tree
    with tempfile.TemporaryDirectory(dir=tree.invocation.temporary_folder) as scratch:
        env = {"GIT_INDEX_FILE": scratch + "/index"}
        tree.git.output("read-tree", tree.head() or "--empty", env=env)
        clean = _run(guarded, command, **env)
        blob = tree.git.text("hash-object", "-w", "--stdin")
        tree.git.output("update-index", "--add", "--cacheinfo", f"120000,{blob},{owned}", env=env)
        planted = _run(guarded, command, **env)
    passes = clean.returncode == 0 or tree.has("MERGE_HEAD")
    bites = planted.returncode != 0 and (_REFUSAL in planted.stderr or "a breach" in planted.stderr)
    result.harmless.append(passes)
    result.planted.append(bites)
    said = (clean.stderr or planted.stderr).strip()[:300] or "it lets everything through"
    result.add(passes and bites, f"The commit gate refuses a staged {owned}.", f"The commit gate does not work: {said}")
