"""Finds where a branch is pushed, and contacts that remote without ever waiting at a prompt."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from guards.system import subprocesses
from guards.system.git import Git, environment

# An empty GIT_ASKPASS also switches off core.askPass. `commands` takes away the terminal, which ssh would use.
NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_ONLY_TRACKING_REFS = "--no-tags --no-write-fetch-head --no-recurse-submodules --no-auto-gc --refmap=".split()


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    upstream: str  # the branch there that the local one follows, or ""
    pushes_upstream: bool
    refspecs: list[str]
    pushes_elsewhere: bool  # `url` is its pushurl

    def tracking(self, branch: str) -> str:
        return f"refs/remotes/{self.name}/{branch}"

    def target(self, branch: str, default: str | None) -> str:
        """Return the remote branch to push to. `git switch -c topic origin/main` follows main, but is not for it."""
        if self.upstream and (self.pushes_upstream or self.tracking(self.upstream) != default):
            return self.upstream
        return branch


def push_remote(git: Git, branch: str | None) -> Remote | None:
    """Return the remote that `git push` would use for a branch, or None."""
    rows = [row.partition("\n")[::2] for row in git.names("config", "-z", "--list")]
    config = dict(rows)
    names = [key[7:-4] for key in config if key.startswith("remote.") and key.endswith(".url")]
    followed = config.get(f"branch.{branch}.remote")
    wanted = (config.get(f"branch.{branch}.pushremote"), config.get("remote.pushdefault"), followed, "origin", *names)
    name = next((each for each in wanted if each in names), None)
    if name is None:
        return None
    upstream = config.get(f"branch.{branch}.merge", "").removeprefix("refs/heads/") if name == followed else ""
    refspecs = [value for key, value in rows if key == f"remote.{name}.fetch" and f":refs/remotes/{name}/" in value]
    url = config.get(f"remote.{name}.pushurl") or config[f"remote.{name}.url"]
    return Remote(
        name,
        url,
        upstream,
        config.get("push.default") in ("upstream", "tracking"),
        refspecs,
        f"remote.{name}.pushurl" in config,
    )


def fetch(git: Git, remote: Remote, branch: str | None, timeout: float) -> str:
    """Update the remote-tracking refs and nothing else. Returns why that failed, or ""."""
    refspecs = [f"+refs/heads/*:{remote.tracking('*')}"]
    if remote.refspecs and refspecs[0] not in remote.refspecs:  # a single-branch clone
        # With a wildcard, a branch that the remote does not have is no error.
        wanted = dict.fromkeys(filter(None, (branch, remote.upstream)))
        refspecs = [*remote.refspecs, *(f"+refs/heads/{each}*:{remote.tracking(each)}*" for each in wanted)]
    options = ["--quiet", "--prune", "--no-prune-tags", *_ONLY_TRACKING_REFS]
    return run_without_prompts(
        git, timeout, "fetch", *options, "--", remote.url if remote.pushes_elsewhere else remote.name, *refspecs
    )


def branches(git: Git, url: str) -> dict[str, str] | None:
    """Return the commit of each branch that the remote has now, or None if it does not answer."""
    done = subprocesses.run(
        "exec " + shlex.join(["git", "ls-remote", "--heads", "--", url]),
        git.root,
        60,
        env=environment(git.environ, NO_PROMPTS),
    )
    rows = (line.partition("\trefs/heads/") for line in done.out.splitlines())
    return {name: commit for commit, _, name in rows if name} if done.code == 0 else None


def fetch_objects(git: Git, url: str, ref: str) -> str:
    """Fetch a ref's objects without updating any ref. Returns why that failed, or ""."""
    return run_without_prompts(git, 60, "fetch", "--quiet", *_ONLY_TRACKING_REFS, "--", url, ref)


def run_without_prompts(git: Git, timeout: float, *args: str) -> str:
    """Run a git command that contacts a remote. Returns why it failed, or ""."""
    done = subprocesses.run(
        "exec " + shlex.join(["git", *args]), git.root, timeout, env=environment(git.environ, NO_PROMPTS), merge=True
    )
    if done.timed_out:
        return f"no answer within {timeout:g} seconds"
    return "" if done.code == 0 else done.out.strip()[-3000:] or f"git exited with {done.code}"
