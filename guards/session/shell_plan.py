"""Turns what a shell command would do into a plan."""

from __future__ import annotations

import os

from guards.core import roles
from guards.core.decision import ASK, REFUSE, Change, decide, needs_texts
from guards.ledger import grants
from guards.ledger.scope import Scope, walk
from guards.session.plan import Part, Plan, text_of
from guards.session.session import quietly_governing
from guards.shell.analysis import analyse
from guards.shell.effects import DELETE, WRITE
from guards.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.effects import Command, Effects, Write

_NEED_A_YES = ("allow", "pause", "push")


def add_command(plan: Plan, command: str) -> None:
    effects = plan.effects = analyse(command, plan.session.cwd, os.environ)
    for path in effects.reads[:200]:
        plan.add_read(path)
    for write in effects.writes:
        add_write(plan, write)
    _drop_ignored(plan)
    if not effects.read_only:
        for part in list(plan.parts.values()):
            part.is_free = bool(part.changes)
        for directory in effects.directories or [plan.session.cwd]:
            if guarded := quietly_governing(directory):
                plan.part(guarded).is_free = True
        if plan.session.here and effects.opaque:
            plan.part(plan.session.here).is_free = True
    _add_evasions(plan, effects)
    for each in effects.commands:
        if each.argv[0] == "guards":
            _add_guards_command(plan, each)


def add_write(plan: Plan, write: Write) -> None:
    if not write.tree:
        for part, path in plan.places(write.path, write.kind == WRITE):
            _add_change(plan, part, path, write, write.path)
        return
    for part, inside in plan.places(write.path + "/x", False):
        is_removed_whole = write.kind == DELETE and inside == "x"
        if is_removed_whole and part.guarded.tree.has("commondir"):
            _add_uncommitted(plan, part, write)
        elif not (is_removed_whole and _is_scratch_copy(plan, part)):
            _add_tree(plan, part, inside[:-2], write, write.tree)
    here = plan.session.here
    if write.kind == DELETE and here and here.root.startswith(write.path.rstrip("/") + "/"):
        _add_tree(plan, plan.part(here), "", write, here.root)


def _add_uncommitted(plan: Plan, part: Part, write: Write) -> None:
    """With a linked worktree, only the work that no commit holds is lost."""
    from guards.system import trees

    write.discards = True
    for path in trees.uncommitted(part.guarded.root):
        _add_change(plan, part, path, write, "")


def _is_scratch_copy(plan: Plan, part: Part) -> bool:
    """Agents clone their repository into a temporary folder to try something, and then tidy up."""
    home, copy = plan.session.home, part.guarded
    temporary = tuple(os.path.realpath(each) + "/" for each in ("/tmp", os.environ.get("TMPDIR") or "/tmp"))
    if home is None or home.tree.common_dir == copy.tree.common_dir or not copy.root.startswith(temporary):
        return False
    return not copy.policy.prefix and copy.policy.data["texts"] == home.policy.data["texts"]


def _add_tree(plan: Plan, part: Part, top: str, write: Write, source: str) -> None:
    tree, policy = part.guarded.tree, part.guarded.policy
    is_gits = top.startswith(".git/") or top == ".git"
    is_unwired = bool(policy.prefix) and b"guards" not in (files.read(tree.common_dir + "/hooks/pre-push") or b"")
    if is_gits and write.kind == DELETE and (is_unwired or top.startswith(".git/modules/")):
        return
    if (is_gits or (not top and write.kind == DELETE)) and not is_unwired:
        for path in (".git/config", ".git/hooks/pre-commit", ".git/guards/ledger.json"):
            if path.startswith(top + "/") or not top:
                _add_change(plan, part, path, write, "")
    for rest in (False, True) if policy.is_confined(part.role) else (False,):
        scope = Scope(tree, policy, rest)
        if not top or top.startswith(".git") or (scope.may_hold(top) and scope.unignored([top], frozenset([top]))):
            for path in walk(scope, [top], source=(source, top)).files:
                if source == write.path or not _is_same(f"{source}/{path[len(top) :]}", f"{tree.root}/{path}"):
                    _add_change(plan, part, path, write, "")


def _is_same(source: str, target: str) -> bool:
    stamps = [files.stamp(path) for path in (source, target)]
    if os.path.normpath(source) == target or not all(stamp and stamp[2] < 1 << 20 for stamp in stamps):
        return False
    return os.path.isfile(source) and os.path.isfile(target) and files.read(source) == files.read(target)


def _add_change(plan: Plan, part: Part, path: str, write: Write, absolute: str) -> None:
    change = part.changes.get(path)
    writer = write.by.argv if write.by else []
    if change is None:
        change = part.changes[path] = Change(path)
        part.why[path] = write.why
        part.discards |= {path} if write.discards else set()
    elif not write.discards:
        part.discards.discard(path)
    change.commands.append(writer)
    if write.remedy:
        plan.remedies[path] = write.remedy
    text = "" if write.kind == DELETE else write.text
    if absolute and text is not None and needs_texts(part.guarded.policy, path):
        before, now = change.texts or (text_of(absolute),) * 2
        change.texts = before, now * write.appends + text


def _drop_ignored(plan: Plan) -> None:
    """What the after-check would not watch is not refused either: `rm -r hooks/__pycache__` is housekeeping."""
    for part in plan.parts.values():
        policy = part.guarded.policy
        for rest in (False, True) if policy.is_confined(part.role) and part.role not in roles.READ_ONLY else (False,):
            scope = Scope(part.guarded.tree, policy, rest)
            held = [path for path in part.changes if scope.holds(path) and not _leads_through_link(part, path)]
            for path in set(held) - set(scope.unignored(held)):
                del part.changes[path]


def _leads_through_link(part: Part, path: str) -> bool:
    folder = os.path.dirname(f"{part.guarded.root}/{path}")
    return os.path.realpath(folder) != folder


def _add_evasions(plan: Plan, effects: Effects) -> None:
    for evasion in effects.evasions:
        guarded = quietly_governing(evasion.cwd) if evasion.cwd else plan.session.here
        guarded = guarded or (plan.session.home if evasion.raises_role else None)
        if guarded is None:
            continue
        role = plan.part(guarded).role
        is_open = role in guarded.policy.admins or grants.is_paused(guarded.tree)
        if evasion.raises_role or not is_open:
            plan.objections.append(
                f"{role} may not step round the guard: {evasion.what}.\n"
                "Next: run it without that, and deal with what Guards then says. "
                "A person can run it themselves, or say yes with `guards allow PATH` or `guards pause`."
            )


def _add_guards_command(plan: Plan, command: Command) -> None:
    verb, words = "".join(command.argv[1:2]), command.argv[2:]
    guarded = quietly_governing(command.cwd or plan.session.cwd)
    if "--help" in words or "-h" in words or not (guarded or verb == "push"):
        return
    if verb in _NEED_A_YES:
        plan.questions.append(f"The agent wants to run `{' '.join(command.argv)}`.")
    elif verb == "accept" and guarded:
        role = plan.part(guarded).role
        paths = [os.path.join(command.cwd or "", word) for word in words if not word.startswith("-")]
        changes = [Change(os.path.relpath(os.path.realpath(path), guarded.root)) for path in paths]
        for violation in decide(guarded.policy, role, changes).having(REFUSE, ASK):
            plan.objections.append(f"{violation.message}\nOnly a person or an owner accepts it. Use `guards restore`.")
