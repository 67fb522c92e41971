"""Edits the trailers in git's commit message file, reading it as git will once the hooks have run."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from guards.checkpoints.commit_context import CommitContext
from guards.core import trailers
from guards.system import files, state
from guards.system.git import Git, split_nul
from guards.system.worktree import WorkTree

_SAVED_TRAILERS = "/last-trailers"
_SETTINGS = r"^(core\.comment(char|string)|commit\.cleanup)$"
_AUTO_COMMENT_CHARS = "#;@!$%^&|:"
_SCISSORS = " ------------------------ >8 ------------------------"
_SIGN_OFF = "Signed-off-by: "
_ANY_TRAILER = r"[\w-]+: |\s|\(cherry picked from commit "
_NO_OP_EDITORS = (":", "true", "cat", "touch", "echo", "exit", "sleep")


class _MessageParts(NamedTuple):
    text: list[str]
    below: list[str]  # the comments at its end, and the diff of `commit -v`
    would_abort: bool  # unless somebody edits it


def replace_trailers(git: Git, path: str, context: CommitContext, lines: list[str]) -> None:
    """Put `lines` in place of any trailers of ours in the message, which an agent may have typed."""
    old = _read_lines(path)
    subject, *rest = old
    kept = [subject, *(line for line in rest if not _is_ours(line, context))]
    if lines:
        kept = _with_trailers(git, kept, context, lines)
    if kept != old:
        _write_lines(path, kept)


def has_trailers(path: str, context: CommitContext) -> bool:
    return any(_is_ours(line, context) for line in _read_lines(path))


def approvals(path: str) -> set[str]:
    return {mark for line in filter(trailers.is_approval, _read_lines(path)) for mark in line.partition(":")[2].split()}


def remove_approvals(path: str) -> None:
    _write_lines(path, [line for line in _read_lines(path) if not trailers.is_approval(line)])


def save_trailers(tree: WorkTree, path: str) -> None:
    """Remember the message's trailers for `restore_trailers`."""
    lines = list(filter(trailers.is_trailer, _read_lines(path)))
    if lines:
        state.write(tree.state + _SAVED_TRAILERS, os.fsencode("\n".join(lines)))
    else:
        files.remove(tree.state + _SAVED_TRAILERS)


def restore_trailers(tree: WorkTree, path: str) -> None:
    """Put the saved trailers back if a commit-msg hook has dropped or changed any."""
    saved = list(filter(None, _read_lines(tree.state + _SAVED_TRAILERS)))
    files.remove(tree.state + _SAVED_TRAILERS)
    if not set(saved) <= set(_read_lines(path)):
        set_trailers(tree.git, path, saved)


def set_trailers(git: Git, path: str, lines: list[str]) -> None:
    """Replace our trailers in a message that no editor will see again. An empty message stays empty."""
    rest = [line for line in _read_lines(path) if not trailers.is_trailer(line)]
    if not "".join(rest).strip():
        return
    _write_lines(path, rest)
    options = ("--in-place", "--no-divider", "--where=end", "--if-exists=add", "--if-missing=add")
    additions = [f"--trailer={line}" for line in lines]
    git.output("-c", "trailer.separators=:", "interpret-trailers", *options, *additions, path)


def _read_lines(path: str) -> list[str]:
    return os.fsdecode(files.read(path) or b"").split("\n")


def _write_lines(path: str, lines: list[str]) -> None:
    files.write(path, os.fsencode("\n".join(lines)))


def _is_ours(line: str, context: CommitContext) -> bool:
    if context.source == "squash":  # git indents the messages that it quotes
        line = line.removeprefix("    ")
    return trailers.is_trailer(line)


def _with_trailers(git: Git, message: list[str], context: CommitContext, lines: list[str]) -> list[str]:
    parts = _split_message(git, message, context)
    if parts.would_abort and not context.may_be_empty and not _will_be_edited(git):
        return message
    text = "\n".join(parts.text).rstrip()
    if not text:
        return ["", "", *lines, *parts.below, ""]
    gap = [] if _ends_in_trailers(text) else [""]
    return [text, *gap, *lines, *(parts.below or [""])]


def _ends_in_trailers(text: str) -> bool:
    _, gap, last = text.rpartition("\n\n")
    lines = last.split("\n")
    if not gap or last[0].isspace():  # an indented line only continues a trailer
        return False
    return all(re.match(_ANY_TRAILER, line) for line in lines) or any(line.startswith(_SIGN_OFF) for line in lines)


def _will_be_edited(git: Git) -> bool:
    """Return whether a real editor will open. If none will, git sets GIT_EDITOR to `:` for its hooks."""
    editor = git.maybe("var", "GIT_EDITOR") or ":"
    is_one_command = not re.search(r"[>;|&]", editor)
    program = "".join(editor.split()[:1])
    return not (is_one_command and os.path.basename(program) in _NO_OP_EDITORS)


def _split_message(git: Git, message: list[str], context: CommitContext) -> _MessageParts:
    rows = split_nul(git.run("config", "-z", "--get-regexp", _SETTINGS).out)
    settings = {key: value for key, _, value in (row.partition("\n") for row in rows)}
    cleanup = context.cleanup or settings.pop("commit.cleanup", "default")
    if cleanup == "default":
        cleanup = "strip" if context.opens_editor else "whitespace"
    comment = _comment_prefix(git, settings, message)
    if comment is None:
        return _MessageParts(message, [], _would_abort(message, (), cleanup, context))
    end = _scissors_index(message, comment)
    would_abort = _would_abort(message[:end], (comment,), cleanup, context)
    start = _final_comments_index(message[:end], comment)
    if start == 0 and cleanup != "strip":  # `-m '#12 Fix it'`
        start = end
    return _MessageParts(message[:start], message[start:], would_abort)


def _comment_prefix(git: Git, settings: dict[str, str], message: list[str]) -> str | None:
    chosen = [value for key, value in settings.items() if key.startswith("core.")]
    if not chosen:
        return "#"
    if chosen[-1].lower() == "auto":
        return _auto_comment_char(message)
    # Which of the two settings counts depends on git's version.
    return git.text("stripspace", "--comment-lines", stdin=b"\n")


def _auto_comment_char(message: list[str]) -> str | None:
    """Find the character that `core.commentChar=auto` chose, by the bare comment line in git's own text."""
    for line in reversed(message):
        sign = line.removesuffix(_SCISSORS)
        if len(sign) == 1 and sign in _AUTO_COMMENT_CHARS:
            return sign
    return None


def _scissors_index(message: list[str], comment: str) -> int:
    scissors = comment + _SCISSORS
    return message.index(scissors) if scissors in message else len(message)


def _final_comments_index(message: list[str], comment: str) -> int:
    start = len(message)
    while start and (message[start - 1].startswith(comment) or not message[start - 1].strip()):
        start -= 1
    return start


def _would_abort(message: list[str], comments: tuple[str, ...], cleanup: str, context: CommitContext) -> bool:
    """Return whether git would reject the message: it is empty, only a sign-off, or an unchanged template."""
    if cleanup == "verbatim":
        return not "\n".join(message)
    keeps_gits_comments = context.opens_editor and cleanup == "whitespace"
    if context.source == "template" and not keeps_gits_comments:
        return True
    ignored = (_SIGN_OFF, *comments) if cleanup == "strip" else (_SIGN_OFF,)
    return all(line.startswith(ignored) or not line.strip() for line in message)
