"""Keeps sessions that share a checkout from overwriting or committing each other's unfinished work."""

from __future__ import annotations

import os

from guards.core.actions import Discard, SweepingCommit
from guards.core.text import decode, escape_controls, join_limited
from guards.parsing.options import Options
from guards.session.event import HookAnswer
from guards.session.plan import CallPlan, PlannedWrite, RepoPlan
from guards.shell.effects import UNKNOWN, Effects, GitCommit
from guards.system import trees, worktree
from guards.tracking import other_sessions
from guards.tracking.edits import Edit
from guards.tracking.record import Extent, record
from guards.tracking.tracker import Tracker

MAX_REPEATED_MESSAGE = 200  # characters
_NAMES_PATHS = ("add", "stage", "rm", "mv", "commit")
_TAKES_MORE_FILES = ("-a", "--all", "-i", "--include")
_VALUE_OPTIONS = "-m --message -F --file -C -c --author --date --trailer --fixup --squash"


def add_actions(plan: CallPlan) -> None:
    """Add an action for each replacement of another running session's file, and for a commit that takes one."""
    for commit in plan.effects_with_scripts.commits:
        if repo := plan.session.policies.repo_at_unless_broken(commit.cwd):
            plan.part_for(repo)
    for part in plan.parts.values():
        replaced = [path for path, write in part.writes.items() if write.replaces and not write.only_discards]
        commits = bool(_commits_in(part, plan.effects_with_scripts))
        if not (replaced or commits):
            continue
        tracker = Tracker(part.repo.tree)  # it is never saved, as `guards check --command` also asks
        if sessions := other_sessions.running(tracker, plan.session.origin.session):
            record(tracker, part.repo.policy, Extent.WHOLE_TREE)
            part.actions += _replacements(plan, part, tracker, other_sessions.their_edits(tracker, sessions, replaced))
            part.actions += _sweeping_commits(plan, part, tracker, sessions) if commits else []


def _replacements(plan: CallPlan, part: RepoPlan, tracker: Tracker, theirs: dict[str, list[Edit]]) -> list[Discard]:
    already = {path for action in part.actions if isinstance(action, Discard) for path in action.paths}
    lost = [
        path
        for path, edits in theirs.items()
        if path not in already and _drops_their_lines(tracker, edits, part.writes[path])
    ]
    return [Discard(part.role, tuple(lost), part.writes[lost[0]].why or plan.call.tool)] if lost else []


def _drops_their_lines(tracker: Tracker, edits: list[Edit], write: PlannedWrite) -> bool:
    """Whether the write loses over half of the lines that the edits added.

    An agent that has read the file, and writes it back with its own change, loses at most a few.
    """
    if edits[-1].after is None:
        return False
    before = tracker.store.read(edits[0].before) or b""
    after = tracker.store.read(edits[-1].after)
    if write.new_text is None or after is None:
        return True
    added = set(decode(after).splitlines()) - set(decode(before).splitlines())
    return 2 * len(added - set(write.new_text.splitlines())) > len(added)


def _commits_in(part: RepoPlan, effects: Effects) -> list[GitCommit]:
    return [each for each in effects.commits if each.verb == "commit" and worktree.root_of(each.cwd) == part.repo.root]


def _sweeping_commits(plan: CallPlan, part: RepoPlan, tracker: Tracker, sessions: set[str]) -> list[SweepingCommit]:
    effects = plan.effects_with_scripts
    tree = part.repo.tree
    staged = dict.fromkeys(tree.git.names("diff", "--cached", "--name-only", "--no-renames", "-z"), True)
    named = _named_paths(plan) | set(plan.session.memory.read().named_to_git)
    uncommitted = trees.uncommitted(tree.git)
    theirs = other_sessions.their_edits(tracker, sessions, uncommitted)
    swept: dict[str, None] = {}
    for commit in _commits_in(part, effects):
        steps = {os.path.relpath(path, tree.root): each for path, each in commit.contents().items()}
        is_taken = staged | steps
        swept |= {path: None for path in theirs if is_taken.get(path) and tree.absolute(path) not in named}
    if not swept:
        return []
    ours = other_sessions.their_edits(tracker, {plan.session.origin.session}, uncommitted)
    own = [path for path in dict.fromkeys([*ours, *part.writes]) if path not in theirs]
    planned = {path for path, write in part.writes.items() if not write.removes}
    existing = [path for path in own if path in planned or os.path.lexists(tree.absolute(path))]
    cwd = os.path.realpath(plan.session.origin.cwd)
    only_ours, to_add = (tuple(os.path.relpath(tree.absolute(path), cwd) for path in each) for each in (own, existing))
    return [SweepingCommit(part.role, tuple(swept), only_ours, to_add, _commit_options(effects))]


def _named_paths(plan: CallPlan) -> set[str]:
    """Return the absolute paths that the agent gives to git one by one.

    A folder names no file, and nor does a wildcard or a substitution that the shell turns into names.
    """
    typed = plan.call.command.replace("\\", "")
    return {
        os.path.normpath(os.path.join(os.path.realpath(run.cwd), word))
        for run in plan.effects_with_scripts.git_runs
        if run.cwd and run.verb in _NAMES_PATHS
        for word in Options(list(run.arguments), _VALUE_OPTIONS if run.verb == "commit" else "").operands
        if os.path.basename(word) in typed
    }


def _commit_options(effects: Effects) -> tuple[str, ...]:
    """Return the commit's options, without those that take more files. A value that cannot be repeated is MESSAGE."""
    runs = [run for run in effects.git_runs if run.verb == "commit"]
    words = []
    for name, value in Options(list(runs[-1].arguments), _VALUE_OPTIONS).given:
        is_repeatable = value.isprintable() and UNKNOWN not in value and len(value) <= MAX_REPEATED_MESSAGE
        shown = value if is_repeatable else "MESSAGE"
        if name in _VALUE_OPTIONS.split():
            words += [name, shown]
        elif name not in _TAKES_MORE_FILES and UNKNOWN not in name:
            words.append(f"{name}={shown}" if value else name)
    return tuple(words)


def notice(plan: CallPlan, part: RepoPlan, tracker: Tracker) -> HookAnswer:
    """Tell the agent once of each file that it is about to share. Call it after the scan."""
    origin = plan.session.origin
    has_git_run = bool(plan.effects_with_scripts.git_runs)
    sessions = other_sessions.running(tracker, origin.session, None if has_git_run else part.writes)
    if sessions and has_git_run:
        _remember_named_paths(plan)
    shared = other_sessions.their_edits(tracker, sessions, part.writes)
    keys = {path: f"{origin.conversation} {edits[-1].author.session} {path}" for path, edits in shared.items()}
    unreported = [path for path in shared if keys[path] not in plan.session.memory.read().told_of_sharing]
    if not unreported:
        return HookAnswer()
    with plan.session.memory.changing() as memory:
        memory.told_of_sharing.update(dict.fromkeys(keys.values(), True))
    return HookAnswer(
        context=escape_controls(
            f"Guards: another session that is running in this checkout has uncommitted changes in "
            f"{join_limited(unreported)}. Read the file again, keep those changes, and commit only your own work."
        )
    )


def _remember_named_paths(plan: CallPlan) -> None:
    """Remember the paths given to git until the next commit, as `git add FILE` is often an earlier call."""
    with plan.session.memory.changing() as memory:
        memory.named_to_git.update(dict.fromkeys(_named_paths(plan), True))
        if plan.effects_with_scripts.commits:
            memory.named_to_git.clear()
