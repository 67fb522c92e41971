"""Adds a command's write to a plan. A write to a whole folder is expanded to the guarded files in it."""

from __future__ import annotations

import filecmp
import os
from dataclasses import replace

from guards.core.patterns import any_file_in
from guards.session.plan import CallPlan, PlannedWrite, RepoPlan, program_of
from guards.shell.effects import Write, WriteKind
from guards.system import files, trees
from guards.tracking.disk.scope import Scope, Walk

_MAX_COMPARED_BYTES = 1 << 20
_REPLACE_CONTENT = ("the redirection ", "tee ", "cp ", "mv ", "install ", "truncate ", "dd ", "rsync ")
_GIT_DIR_SAMPLES = (".git/config", ".git/hooks/pre-commit", ".git/guards/state.jsonl")


def add(plan: CallPlan, write: Write) -> None:
    if write.tree:
        _add_folder(plan, write, write.tree)
        return
    for part, path in plan.locate_write(write.path, follows=write.kind is WriteKind.WRITE):
        planned = _add_file(part, path, write)
        text = "" if write.kind is WriteKind.DELETE else write.text
        if text is not None and part.repo.policy.compares_edit(path, text):
            _record_text(planned, write, text)


def _record_text(planned: PlannedWrite, write: Write, text: str) -> None:
    planned.rewrite(write.path, lambda before: before + text if write.appends else text)


def _add_file(part: RepoPlan, path: str, write: Write) -> PlannedWrite:
    planned = part.writes.setdefault(path, PlannedWrite(write.why, only_discards=True))
    planned.removes |= write.kind is WriteKind.DELETE
    if not write.appends and (write.why + " ").startswith(_REPLACE_CONTENT):
        planned.replaces = True
        planned.new_text = write.text
    planned.only_discards &= write.discards
    planned.by.append(program_of(write.by))
    planned.clean_command = write.clean_command or planned.clean_command
    return planned


def _add_folder(plan: CallPlan, write: Write, source: str) -> None:
    removes = write.kind is WriteKind.DELETE
    for part, inside in plan.locate_write(any_file_in(write.path), follows=False):
        top = os.path.dirname(inside)
        if removes and not top:
            _add_removed_work_tree(plan, part, write)
        else:
            _add_files_below(part, top, write, source)
    here = plan.session.current_repo
    if removes and here and here.root.startswith(write.path.rstrip("/") + "/"):
        _add_files_below(plan.part_for(here), "", write, here.root)


def _add_removed_work_tree(plan: CallPlan, part: RepoPlan, write: Write) -> None:
    tree = part.repo.tree
    if tree.is_linked:  # only the work that no commit holds is lost
        for path in trees.uncommitted(tree.git):
            _add_file(part, path, replace(write, discards=True))
    elif not _is_scratch_copy(plan, part):
        _add_files_below(part, "", write, write.tree or write.path)


def _is_scratch_copy(plan: CallPlan, part: RepoPlan) -> bool:
    """Whether this is a temporary clone of the session's repository. Agents make one to try something out."""
    home = plan.session.home_repo
    copy = part.repo
    temporary = tuple(os.path.realpath(each) + "/" for each in ("/tmp", plan.session.invocation.temporary_folder))
    if home is None or home.tree.common_dir == copy.tree.common_dir or not copy.root.startswith(temporary):
        return False
    return not copy.policy.is_nested and copy.policy.map_digests == home.policy.map_digests


def _add_files_below(part: RepoPlan, top: str, write: Write, source: str) -> None:
    """Add the guarded files that leave or arrive in the folder `top`. `source` is where they are now."""
    removes = write.kind is WriteKind.DELETE
    is_in_git_dir = (top + "/").startswith(".git/")
    if is_in_git_dir and removes and (_is_nested_without_hooks(part) or top.startswith(".git/modules/")):
        return
    if is_in_git_dir or (removes and not top):
        _add_git_dir(part, top, write)
    for path in _guarded_files_below(part, top, source):
        if source == write.path or not _has_same_content(f"{source}/{path[len(top) :]}", part.repo.tree.absolute(path)):
            _add_file(part, path, write)


def _add_git_dir(part: RepoPlan, top: str, write: Write) -> None:
    """Add a few files of the git directory, which stand for all of them, since no walk enters it."""
    if _is_nested_without_hooks(part):
        return
    for path in _GIT_DIR_SAMPLES:
        if not top or path.startswith(top + "/"):
            _add_file(part, path, write)


def _is_nested_without_hooks(part: RepoPlan) -> bool:
    """Whether this is a nested repository without our git hooks."""
    hook = part.repo.tree.absolute(".git/hooks/pre-push")
    return part.repo.policy.is_nested and b"guards" not in (files.read(hook) or b"")


def scopes_of(part: RepoPlan) -> list[Scope]:
    tree = part.repo.tree
    policy = part.repo.policy
    if policy.is_confined(part.role):
        return [Scope(tree, policy), Scope(tree, policy, is_inverted=True)]
    return [Scope(tree, policy)]


def _guarded_files_below(part: RepoPlan, top: str, source: str) -> list[str]:
    found = []
    for scope in scopes_of(part):
        if not top or top.startswith(".git") or (scope.may_include_below(top) and scope.unignored([top], {top})):
            walk = Walk(scope, locate=lambda folder: f"{source}/{folder[len(top) :]}", is_repository=lambda _: False)
            found += walk.below([top]).files
    return found


def _has_same_content(source: str, target: str) -> bool:
    """Whether two files have the same content, so that a copy changes nothing."""
    if os.path.normpath(source) == target or not (os.path.isfile(source) and os.path.isfile(target)):
        return False
    filecmp.clear_cache()
    return os.path.getsize(source) < _MAX_COMPARED_BYTES and filecmp.cmp(source, target, shallow=False)
