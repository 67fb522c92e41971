"""Checks that the installed hooks block a forbidden edit and allow a harmless one, by running their commands."""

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
from guards.hosts.launch import is_shared
from guards.hosts.wiring import Finding, Level, Wiring
from guards.install import config_hooks, runners
from guards.system import git, hook_scripts, state
from guards.system.package_data import LAUNCHER
from guards.tracking import grants, path_facts
from guards.tracking import tracker as trackers
from guards.tracking.edit_log import EditLog
from guards.tracking.policy_lookup import GuardedRepo

_AGENT = "guards-doctor"
_REFUSAL = f"{_AGENT} may not change"
_CLOSED_BRANCH = f"{_AGENT} may not commit to the branch"
_OWN_FILE = ".cursor/hooks.json"
_JUJUTSU = (
    "Jujutsu runs no git hooks. An agent's `jj commit` and `jj git push` are judged before the call, but not when a "
    "script or a jj alias runs them. Its commits get no trailers, so CI knows them only by `authors`."
)


@dataclass
class DoctorReport:
    findings: list[Finding] = field(default_factory=list)
    planted: list[bool] = field(default_factory=list)  # was each refused, by a message that names it?
    controls: list[bool] = field(default_factory=list)  # the same, for the write that no map allows
    harmless: list[bool] = field(default_factory=list)  # did each pass?

    def add(self, is_ok: bool, if_ok: str, if_not: str) -> None:
        self.findings.append(Finding(Level.OK, if_ok) if is_ok else Finding(Level.RED, if_not))

    def note(self, message: str) -> None:
        self.findings.append(Finding(Level.NOTE, message))

    def red(self, message: str) -> None:
        self.findings.append(Finding(Level.RED, message))

    @property
    def failures(self) -> int:
        return sum(finding.level is Level.RED for finding in self.findings)

    def certificate(self) -> str:
        checks = [*self.planted, *self.controls, *self.harmless]
        values = {
            "domain_size": len(self.findings),
            "census_result": self.failures,
            "control_expected": len(self.controls),
            "control_found": sum(self.controls),
            "planted_count": len(self.planted),
            "planted_found": sum(self.planted),
            "planted_unplanted": self.harmless.count(False),
            "refusal_checks": len(self.planted) + len(self.controls),
            "assertions": len(checks),
        }
        return "\n".join(["ABSENCE-CERT v1", *(f"  {key}={value}" for key, value in values.items())])


def run_checks(repo: GuardedRepo) -> DoctorReport:
    report = DoctorReport()
    tree = repo.tree
    report.add(not repo.notice, "guards.yaml applies.", repo.notice)
    if any(grants.all_active(tree).values()):
        report.note("Some paths, commands or branches are open for a while: see `guards status`.")
    for folder in dict.fromkeys([tree.state, tree.shared_state]):
        for path in state.damaged_files(folder):
            report.note(f"{path} is damaged, and Guards does without what it held. Look at it, then remove it.")
    owned = _owned_path(repo)
    wired = 0
    for wiring in map(wirings.named, wirings.NAMES):
        try:
            wired += _check_host(report, repo, wiring, owned)
        except GuardsError as error:
            report.red(str(error))
    report.add(wired > 0, f"{pluralize(wired, 'host')} wired.", "No agent host is wired. Run `guards install`.")
    _probe_git_hooks(report, repo, owned)
    if os.path.isdir(f"{repo.root}/.jj"):
        report.note(_JUJUTSU)
    return report


def _check_host(report: DoctorReport, repo: GuardedRepo, wiring: Wiring, owned: str | None) -> bool:
    """Check one host's hooks, and return whether it has any."""
    root = _settings_root(repo, wiring)
    commands = wiring.registered(root)
    if not commands:
        if wiring.is_used(root):
            report.note(f"{wiring.title} is not wired. Run `guards install --host {wiring.name}`.")
        return False
    report.findings += wiring.findings(root, repo.tree.invocation)
    if events := wiring.lacking(root):
        report.red(
            f"{wiring.title}'s hooks for {join_limited(events, 4)} are missing or changed. Run `guards install`."
        )
    if not all(map(is_shared, commands)):
        _check_for_machine_paths(report, repo, wiring)
    if not wiring.runs_git_hooks:
        _check_config_hooks(report, repo, wiring)
    for command in commands:
        _probe_host(report, repo, wiring, command, owned)
    return True


def _check_for_machine_paths(report: DoctorReport, repo: GuardedRepo, wiring: Wiring) -> None:
    tracked = repo.tree.git.names("ls-files", "-z", "--", *wiring.paths())
    for path in tracked:
        if LAUNCHER in hook_scripts.read_script(repo.tree.absolute(path)):
            report.note(f"Git tracks {path}, and it holds this machine's paths. `guards install` takes them out.")


def _check_config_hooks(report: DoctorReport, repo: GuardedRepo, wiring: Wiring) -> None:
    problem = f"{wiring.title} switches git's hooks folder off, so its commits get no trailers"
    if config_hooks.is_supported(repo.tree.git):
        working = f"Hooks in git's configuration give {wiring.title}'s commits their trailers."
        report.add(config_hooks.is_installed(repo.tree), working, f"{problem}. Run `guards install`.")
    else:
        report.note(f"{problem}, and CI takes them for a person's. Git 2.54 or newer fixes that.")


def _settings_root(repo: GuardedRepo, wiring: Wiring) -> Path:
    main = repo.tree.main_checkout()
    if main and wiring.reaches_worktrees and not wiring.registered(Path(repo.root)):
        return Path(main.root)
    return Path(repo.root)


def _run(repo: GuardedRepo, command: str, stdin: str = "", **env: str) -> subprocess.CompletedProcess[str]:
    kept = {
        name: value
        for name, value in git.environment(repo.tree.invocation.environ).items()
        if name not in (*roles.MARKERS, roles.ROLE_VARIABLE)
    }
    env = {**kept, "GUARDS_PROBE": "1", "CLAUDE_PROJECT_DIR": repo.root, roles.ROLE_VARIABLE: _AGENT, **env}
    try:
        return subprocess.run(
            command,
            shell=True,
            cwd=repo.root,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=70,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "it did not answer in time")


def _owned_path(repo: GuardedRepo) -> str | None:
    """Return a file of the repository that the doctor's role may not change."""
    policy = repo.policy
    owners = {path: owner for path in repo.tree.git.names("ls-files", "-z") if (owner := policy.owner_of(path))}
    tracked = sorted(owners, key=lambda path: owners[path].source is OwnerSource.ADMINS)
    edit_log = EditLog(repo.tree)
    paths = [path for path in [*tracked[:200], _OWN_FILE] if not edit_log.chain(path) and path.isprintable()]
    known = path_facts.look_up(repo.tree, policy, paths)
    refused = decide(policy, Checkpoint(Stage.COMMAND), [known.change(path, [_AGENT]) for path in paths]).refusals
    return refused[0].tree_path if refused else None


def _probe_host(report: DoctorReport, repo: GuardedRepo, wiring: Wiring, command: str, owned: str | None) -> None:
    is_stopped, output = _simulate_write(repo, wiring, command, _unowned_path(repo))
    report.harmless.append(not is_stopped)
    failure = f"{wiring.title} refuses a harmless edit: {output[:300]}"
    report.add(not is_stopped, f"{wiring.title} lets a harmless edit through.", failure)
    own_file = Path(trackers.state_path(repo.tree))
    report.controls.append(_probe_forbidden_write(report, repo, wiring, command, own_file))
    if owned:
        report.planted.append(_probe_forbidden_write(report, repo, wiring, command, Path(repo.root, owned)))


def _unowned_path(repo: GuardedRepo) -> Path:
    name = "guards-doctor-harmless"
    if repo.policy.owner_of(name) or repo.policy.bound(name):
        return Path(repo.tree.invocation.temporary_folder, name)
    return Path(repo.root, name)


def _simulate_write(repo: GuardedRepo, wiring: Wiring, command: str, target: Path) -> tuple[bool, str]:
    """Return whether the host would stop a write, and what the hook printed."""
    done = _run(repo, command, json.dumps(wiring.planted(Path(repo.root), target, _AGENT)))
    return wiring.refuses(done), (done.stderr + done.stdout).strip()


def _probe_forbidden_write(report: DoctorReport, repo: GuardedRepo, wiring: Wiring, command: str, target: Path) -> bool:
    is_stopped, output = _simulate_write(repo, wiring, command, target)
    is_blocked = is_stopped and _REFUSAL in output
    shown = os.path.relpath(target, repo.root)
    failure = (
        f"{wiring.title} does not refuse {shown} as it should ({output[:200] or 'no answer'}). Run `guards install`."
    )
    report.add(is_blocked, f"{wiring.title} refuses a write to {shown}.", failure)
    return is_blocked


def _probe_git_hooks(report: DoctorReport, repo: GuardedRepo, owned: str | None) -> None:
    folder = hook_scripts.hooks_dir(repo.tree)
    found = {name: runners.find_shim(repo.tree, folder, name) for name in GIT_HOOKS}
    for name, shim in found.items():
        failure = f"git looks for hooks in {folder}, and its {name} does not reach Guards. Run `guards install`."
        report.add(shim is not None and not _is_edited(shim), f"git runs Guards at {name}.", failure)
    if found["pre-commit"] and owned:
        _probe_commit_gate(report, repo, shell_quote(str(found["pre-commit"])), owned)


def _is_edited(shim: Path) -> bool:
    data = shim.read_bytes()
    return hook_scripts.has_checksum(data) and not hook_scripts.checksum_matches(data)


def _probe_commit_gate(report: DoctorReport, repo: GuardedRepo, command: str, owned: str) -> None:
    tree = repo.tree
    with tempfile.TemporaryDirectory(dir=tree.invocation.temporary_folder) as scratch:
        env = {"GIT_INDEX_FILE": scratch + "/index"}
        tree.git.output("read-tree", tree.head() or "--empty", env=env)
        clean = _run(repo, command, **env)
        blob = tree.git.text("hash-object", "-w", "--stdin")
        tree.git.output("update-index", "--add", "--cacheinfo", f"120000,{blob},{owned}", env=env)
        planted = _run(repo, command, **env)
    passes = clean.returncode == 0 or tree.has("MERGE_HEAD") or _CLOSED_BRANCH in clean.stderr
    is_blocked = planted.returncode != 0 and (_REFUSAL in planted.stderr or "a breach" in planted.stderr)
    report.harmless.append(passes)
    report.planted.append(is_blocked)
    output = (clean.stderr or planted.stderr).strip()[:300] or "it lets everything through"
    report.add(
        passes and is_blocked, f"The commit gate refuses a staged {owned}.", f"The commit gate does not work: {output}"
    )
