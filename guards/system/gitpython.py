"""Runs git through GitPython, for pushes. Its import is too slow for a tool call's hook, and for `preview`."""

from __future__ import annotations

import tempfile

from guards.system.git import Git, GitError, GitResult, Variables, environment
from guards.system.worktree import WorkTree

try:
    import git as gitpython
except ImportError as error:  # GitPython looks for git when it is imported
    raise GitError("cannot run git: it is not on PATH") from error


class GitPython(Git):
    """Uses GitPython only to run commands.

    Its object API fails on sparse indexes and sha256, and reads the wrong index in hooks. It also adds this process's
    variables to those that it is given, so entry points first call `forget_repository_variables`.
    """

    @classmethod
    def of(cls, tree: WorkTree) -> GitPython:
        return cls(tree.root, tree.invocation.environ)

    def run(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> GitResult:
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            try:
                code, out, err = gitpython.Git().execute(
                    ["git", "-C", self.root, *args],
                    istream=source,
                    env=environment(self.environ, env),
                    with_extended_output=True,
                    with_exceptions=False,
                    stdout_as_string=False,
                    strip_newline_in_stdout=False,
                )
            except (gitpython.GitCommandNotFound, ValueError) as error:
                raise GitError(f"cannot run git: {error}") from error
        return GitResult(code, out, err.encode(errors="surrogateescape"))
