"""Splits a squash commit's message into the messages that it was joined from."""

from __future__ import annotations

import re

Paragraph = list[str]

_GIT_TITLE = "Squashed commit of the following:"
_GIT_HEADING = r"(?m)^commit [0-9a-f]{7,64}\b.*$"
_GIT_INDENT = "    "
_PULL_REQUEST_NUMBER = r"\([#!]\d+\)"
_GITHUB_SEPARATOR = "---------"
_GITLAB_FOOTER = "See merge request "


def paragraphs(message: str) -> list[Paragraph]:
    return [each.split("\n") for each in re.split(r"\n(?:[ \t]*\n)+", message.strip("\n"))]


def split_git_squash(message: str) -> list[str]:
    """Return the messages that `git merge --squash` quotes. People often replace git's title with their own."""
    quoted = re.split(_GIT_HEADING, message)[1:]
    if _GIT_TITLE not in message and not all(each.startswith(("\nAuthor: ", "\nMerge: ")) for each in quoted):
        return []
    not_merges = [each for each in quoted if not each.startswith("\nMerge: ")]
    return [each.replace("\n" + _GIT_INDENT, "\n") for each in not_merges]


def split_at_bullets(body: list[Paragraph]) -> list[list[Paragraph]]:
    """Split at each paragraph `* SUBJECT`, with which GitHub and GitLab start a commit's message.

    The first item is what stands before any of them.
    """
    found: list[list[Paragraph]] = [[]]
    for paragraph in body:
        if len(paragraph) == 1 and paragraph[0].startswith("* "):
            found.append([])
        found[-1].append(paragraph)
    return found


def possible_subjects(message: str) -> set[str]:
    """Return the lines that may be the subject of a squashed commit: those that are quoted, or have a bullet."""
    lines = message.splitlines()
    return {line.removeprefix("* ").strip() for line in lines if line.startswith(("* ", _GIT_INDENT))}


def looks_like_forge_squash(message: list[Paragraph]) -> bool:
    """Return whether GitHub or GitLab wrote the message. Elsewhere, bullets may be an ordinary list."""
    if re.search(_PULL_REQUEST_NUMBER, message[0][0]):
        return True
    return any(each[0] == _GITHUB_SEPARATOR or each[0].startswith(_GITLAB_FOOTER) for each in message)
