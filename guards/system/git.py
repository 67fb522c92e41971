"""Runs git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping, MutableMapping
from typing import BinaryIO, NamedTuple

from guards.core.errors import GuardsError

# Git exports these to its hooks; with them, `git -C other` would still read the hook's repository.
REPOSITORY_VARIABLES = frozenset(
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE "
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS "
    "GIT_ICASE_PATHSPECS GIT_EXTERNAL_DIFF GIT_DIFF_OPTS".split()
)

Variables = Mapping[str, str]


class GitError(GuardsError):
    pass


class GitResult(NamedTuple):
    """How one run of git ended."""

    code: int
    out: bytes
    err: bytes


def environment(environ: Variables, extra: Variables | None = None) -> dict[str, str]:
    """An environment in which git finds the repository by its directory, takes no lock and never prompts."""
    kept = {name: value for name, value in environ.items() if name not in REPOSITORY_VARIABLES}
    return {**kept, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(extra or {})}


def forget_repository_variables(environ: MutableMapping[str, str]) -> None:
    for name in REPOSITORY_VARIABLES:
        environ.pop(name, None)


def split_nul(out: bytes) -> list[str]:
    """The fields of an output that was asked for with -z."""
    return os.fsdecode(out).split("\0")[:-1]


def join_fields(fields: Iterable[str], end: str = "\0") -> bytes:
    return os.fsencode("".join(field + end for field in fields))


class Git:
    """Git in one directory, with the caller's environment. `env` adds variables for one run."""

    def __init__(self, root: str, environ: Variables) -> None:
        self.root = root
        self.environ = environ

    def run(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> GitResult:
        command = ["git", "-C", self.root, *args]
        try:
            done = subprocess.run(command, input=stdin, env=environment(self.environ, env), capture_output=True)
        except (OSError, ValueError) as error:
            raise GitError(f"cannot run git: {error}") from error
        return GitResult(done.returncode, done.stdout, done.stderr)

    def output(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> bytes:
        result = self.run(*args, stdin=stdin, env=env)
        if result.code:
            verb = next((arg for arg in args if not arg.startswith("-")), "")
            raise GitError(f"git {verb} failed: {os.fsdecode(result.err).strip()}")
        return result.out

    def text(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> str:
        return os.fsdecode(self.output(*args, stdin=stdin, env=env)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output of a query for which failure means "there is none"."""
        result = self.run(*args)
        if result.code:
            return None
        return os.fsdecode(result.out).removesuffix("\n")

    def names(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> list[str]:
        """The fields of a query that was given -z."""
        return split_nul(self.output(*args, stdin=stdin, env=env))

    def commit_id(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}")

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def is_set(self, key: str) -> bool:
        return self.maybe("config", "--type=bool", key) == "true"

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The content of each object that exists, from one process."""
        wanted = list(dict.fromkeys(ids))
        if not wanted:
            return {}
        out = self.output("cat-file", "--buffer", "--batch", stdin=join_fields(wanted, "\n"))
        found = {}
        start = 0
        for name in wanted:
            end = out.index(b"\n", start)
            size = out[start:end].rpartition(b" ")[2]  # the line is "ID TYPE SIZE", or "ID missing"
            start = end + 1
            if size.isdigit():
                found[name] = out[start : start + int(size)]
                start += int(size) + 1
        return found

    def copy_blob(self, name: str, target: BinaryIO, checked_out_as: str = "") -> bool:
        """Writes an object, however large, into an open file. With a path, it gets that path's filters."""
        form = ("--filters", f"--path={checked_out_as}") if checked_out_as else ("blob",)
        command = ["git", "-C", self.root, "cat-file", *form, name]
        env = environment(self.environ)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=target, stderr=subprocess.DEVNULL, env=env)
        return done.returncode == 0

    def default_branch(self, remote: str | None = None) -> str | None:
        """The remote-tracking ref of a remote's default branch, as last fetched."""
        targets = {}
        for line in self.text("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/").splitlines():
            name, _, target = line.partition(" ")
            targets[name] = target or name
        remotes = [remote] if remote else ["origin", *(name.split("/")[2] for name in targets)]
        for each in remotes:
            for branch in ("HEAD", "main", "master", "trunk"):
                if found := targets.get(f"refs/remotes/{each}/{branch}"):
                    return found
        return None
