"""The file in which git prepares a commit message, read as git will read it once the hooks have run."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from guards.checkpoints.commit_context import Occasion
from guards.core import trailers
from guards.system import files
from guards.system.git import Git, split_nul

_SETTINGS = r"^(core\.comment(char|string)|commit\.cleanup)$"
_AUTOMATIC_COMMENTS = "#;@!$%^&|:"
_SCISSORS = " ------------------------ >8 ------------------------"
_SIGN_OFF = "Signed-off-by: "
_ANY_TRAILER = r"[\w-]+: |\s|\(cherry picked from commit "
_IDLE_EDITORS = (":", "true", "cat", "touch", "echo", "exit", "sleep")


class _Draft(NamedTuple):
    text: list[str]
    below: list[str]  # the comments at its end, and the diff of `commit -v`
    would_abort: bool  # unless somebody edits it


def write(git: Git, path: str, occasion: Occasion, lines: list[str]) -> None:
    """Whatever trailers of ours the message had are replaced: an agent may have typed them."""
    old = _lines(path)
    subject, *rest = old
    kept = [subject, *(line for line in rest if not _is_ours(line, occasion))]
    if lines:
        kept = _with_trailers(git, kept, occasion, lines)
    if kept != old:
        _save(path, kept)


def has_trailers(path: str, occasion: Occasion) -> bool:
    return any(_is_ours(line, occasion) for line in _lines(path))


def approvals(path: str) -> set[str]:
    return {mark for line in filter(trailers.is_approval, _lines(path)) for mark in line.partition(":")[2].split()}


def remove_approvals(path: str) -> None:
    _save(path, [line for line in _lines(path) if not trailers.is_approval(line)])


def _lines(path: str) -> list[str]:
    return os.fsdecode(files.read(path) or b"").split("\n")


def _save(path: str, lines: list[str]) -> None:
    files.write(path, os.fsencode("\n".join(lines)))


def _is_ours(line: str, occasion: Occasion) -> bool:
    if occasion.source == "squash":  # git indents the messages that it quotes
        line = line.removeprefix("    ")
    return trailers.is_trailer(line)


def _with_trailers(git: Git, message: list[str], occasion: Occasion, lines: list[str]) -> list[str]:
    draft = _read(git, message, occasion)
    if draft.would_abort and not occasion.may_be_empty and not _will_be_edited(git):
        return message
    text = "\n".join(draft.text).rstrip()
    if not text:
        return ["", "", *lines, *draft.below, ""]
    gap = [] if _ends_in_trailers(text) else [""]
    return [text, *gap, *lines, *(draft.below or [""])]


def _ends_in_trailers(text: str) -> bool:
    _, gap, last = text.rpartition("\n\n")
    lines = last.split("\n")
    if not gap or last[0].isspace():  # an indented line only continues a trailer
        return False
    return all(re.match(_ANY_TRAILER, line) for line in lines) or any(line.startswith(_SIGN_OFF) for line in lines)


def _will_be_edited(git: Git) -> bool:
    """Git sets GIT_EDITOR to `:` for its hooks when it will open no editor."""
    editor = git.maybe("var", "GIT_EDITOR") or ":"
    is_one_command = not re.search(r"[>;|&]", editor)
    program = "".join(editor.split()[:1])
    return not (is_one_command and os.path.basename(program) in _IDLE_EDITORS)


def _read(git: Git, message: list[str], occasion: Occasion) -> _Draft:
    rows = split_nul(git.run("config", "-z", "--get-regexp", _SETTINGS).out)
    settings = {key: value for key, _, value in (row.partition("\n") for row in rows)}
    cleanup = occasion.cleanup or settings.pop("commit.cleanup", "default")
    if cleanup == "default":
        cleanup = "strip" if occasion.opens_an_editor else "whitespace"
    comment = _comment_sign(git, settings, message)
    end = _start_of_the_cut(message, comment)
    would_abort = _would_abort(message[:end], comment, cleanup, occasion)
    start = _start_of_the_last_comments(message[:end], comment)
    if start == 0 and cleanup != "strip":  # `-m '#12 Mend it'`
        start = end
    return _Draft(message[:start], message[start:], would_abort)


def _comment_sign(git: Git, settings: dict[str, str], message: list[str]) -> str:
    chosen = [value for key, value in settings.items() if key.startswith("core.")]
    if not chosen:
        return "#"
    if chosen[-1].lower() == "auto":
        return _automatic_sign(message)
    # Which of the two settings counts depends on git's version.
    return git.text("stripspace", "--comment-lines", stdin=b"\n")


def _automatic_sign(message: list[str]) -> str:
    """Git takes one that starts no line of the message. Its own comments hold a line with nothing else on it."""
    for line in reversed(message):
        sign = line.removesuffix(_SCISSORS)
        if len(sign) == 1 and sign in _AUTOMATIC_COMMENTS:
            return sign
    return "\0"


def _start_of_the_cut(message: list[str], comment: str) -> int:
    scissors = comment + _SCISSORS
    return message.index(scissors) if scissors in message else len(message)


def _start_of_the_last_comments(message: list[str], comment: str) -> int:
    start = len(message)
    while start and (message[start - 1].startswith(comment) or not message[start - 1].strip()):
        start -= 1
    return start


def _would_abort(message: list[str], comment: str, cleanup: str, occasion: Occasion) -> bool:
    """Git takes no empty message, none that is only a sign-off, and no template that was left as it was."""
    if cleanup == "verbatim":
        return not "\n".join(message)
    keeps_gits_comments = occasion.opens_an_editor and cleanup == "whitespace"
    if occasion.source == "template" and not keeps_gits_comments:
        return True
    ignored = (_SIGN_OFF, comment) if cleanup == "strip" else (_SIGN_OFF,)
    return all(line.startswith(ignored) or not line.strip() for line in message)
