"""Runs git."""

from __future__ import annotations

import io
import os
import subprocess
from collections.abc import Generator, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import IO, BinaryIO, NamedTuple

from guards.core.errors import GuardsError

# Git exports these to its hooks; with them, `git -C other` would still read the hook's repository.
REPOSITORY_VARIABLES = frozenset(
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE "
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS "
    "GIT_ICASE_PATHSPECS GIT_EXTERNAL_DIFF GIT_DIFF_OPTS".split()
)

_PIPE_BYTES = 1 << 16

Variables = Mapping[str, str]


class GitError(GuardsError):
    pass


class GitResult(NamedTuple):
    """The exit code and output of one git command."""

    code: int
    out: bytes
    err: bytes


class ObjectInfo(NamedTuple):
    id: str
    size: int


def environment(environ: Variables, extra: Variables | None = None) -> dict[str, str]:
    """Return an environment in which git finds the repository by its directory, takes no lock and never prompts."""
    kept = {name: value for name, value in environ.items() if name not in REPOSITORY_VARIABLES}
    return {**kept, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(extra or {})}


def forget_repository_variables(environ: MutableMapping[str, str]) -> None:
    for name in REPOSITORY_VARIABLES:
        environ.pop(name, None)


def split_nul(out: bytes) -> list[str]:
    """Split the output of a command that was given -z."""
    return os.fsdecode(out).split("\0")[:-1]


def join_fields(fields: Iterable[str], end: str = "\0") -> bytes:
    return os.fsencode("".join(field + end for field in fields))


def _read_object(out: IO[bytes], with_content: bool) -> tuple[ObjectInfo, bytes] | None:
    """Read one answer of `git cat-file --batch`. Return None if the object is missing or the output is cut off."""
    header = out.readline().split()  # "ID TYPE SIZE", or "NAME missing"
    if not header or not header[-1].isdigit():
        return None
    info = ObjectInfo(header[0].decode(), int(header[-1]))
    if not with_content:
        return info, b""
    content = out.read(info.size)
    return (info, content) if out.read(1) == b"\n" else None


class Git:
    """Runs git in one directory, with the caller's environment. `env` adds variables for one run."""

    def __init__(self, root: str, environ: Variables) -> None:
        self.root = root
        self.environ = environ

    def _environment(self, extra: Variables | None = None) -> dict[str, str]:
        return environment(self.environ, extra)

    def run(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> GitResult:
        command = ["git", "-C", self.root, *args]
        try:
            done = subprocess.run(command, input=stdin, env=self._environment(env), capture_output=True)
        except (OSError, ValueError) as error:
            raise GitError(f"cannot run git: {error}") from error
        return GitResult(done.returncode, done.stdout, done.stderr)

    def output(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> bytes:
        """Return a command's output. Raises GitError if it fails."""
        result = self.run(*args, stdin=stdin, env=env)
        if result.code:
            verb = next((arg for arg in args if not arg.startswith("-")), "")
            raise GitError(f"git {verb} failed: {os.fsdecode(result.err).strip()}")
        return result.out

    def text(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> str:
        return os.fsdecode(self.output(*args, stdin=stdin, env=env)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """Return a query's output, or None if it fails."""
        result = self.run(*args)
        if result.code:
            return None
        return os.fsdecode(result.out).removesuffix("\n")

    def names(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> list[str]:
        """Return the fields of a query that was given -z."""
        return split_nul(self.output(*args, stdin=stdin, env=env))

    def commit_id(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}")

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def is_set(self, key: str) -> bool:
        return self.maybe("config", "--type=bool", key) == "true"

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def object_info(self, names: Iterable[str]) -> dict[str, ObjectInfo]:
        """Return the id and size of each object that exists. A name is an id, a revision or `REVISION:PATH`."""
        return {name: info for name, info, _ in self._cat_file(names, with_content=False)}

    def blobs(self, names: Iterable[str], max_size: int | None = None) -> dict[str, bytes]:
        """Return the content of each object that exists and is no larger than `max_size`."""
        if max_size is not None:
            names = [name for name, info in self.object_info(names).items() if info.size <= max_size]
        return {name: content for name, _, content in self._cat_file(names, with_content=True)}

    def _cat_file(self, names: Iterable[str], with_content: bool) -> Iterator[tuple[str, ObjectInfo, bytes]]:
        """Ask one `git cat-file` process about many objects. Raises GitError if one of them is damaged."""
        wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
        if not wanted:
            return
        batch = "--batch" if with_content else "--batch-check"
        out = io.BytesIO(self.output("cat-file", "--buffer", batch, stdin=join_fields(wanted, "\n")))
        for name in wanted:
            if found := _read_object(out, with_content):
                yield name, *found

    def stream_blobs(self, ids: Sequence[str], env: Variables | None = None) -> Generator[bytes, None, None]:
        """Yield each object's content while git reads the next ones. Raises GitError if one is missing or damaged."""
        import tempfile  # slow to import, and no hook needs this

        command = ["git", "-C", self.root, "cat-file", "--buffer", "--batch"]
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:  # a full pipe would block git
            source.write(join_fields(ids, "\n"))
            source.seek(0)
            with subprocess.Popen(
                command, _PIPE_BYTES, stdin=source, stdout=subprocess.PIPE, stderr=errors, env=self._environment(env)
            ) as process:
                assert process.stdout
                for name in ids:
                    found = _read_object(process.stdout, with_content=True)
                    if found is None:
                        errors.seek(0)
                        raise GitError(
                            f"git cat-file failed: {os.fsdecode(errors.read()).strip() or name + ' is missing'}"
                        )
                    yield found[1]

    def copy_blob(self, name: str, target: BinaryIO, checked_out_as: str = "") -> bool:
        """Write an object of any size into an open file. `checked_out_as` applies that path's filters."""
        form = ("--filters", f"--path={checked_out_as}") if checked_out_as else ("blob",)
        command = ["git", "-C", self.root, "cat-file", *form, name]
        env = self._environment()
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=target, stderr=subprocess.DEVNULL, env=env)
        return done.returncode == 0

    def default_branch(self, remote: str | None = None) -> str | None:
        """Return the remote-tracking ref of a remote's default branch, as last fetched."""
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
