"""The address from which a teammate or a CI job installs Guards."""

from __future__ import annotations

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from guards.core.errors import UsageError
from guards.hosts import wirings
from guards.hosts.launch import NO_SOURCE, NOT_INSTALLED
from guards.system.git import Git
from guards.system.hook_scripts import read_script
from guards.system.invocation import Invocation

_SHELL_SAFE_ADDRESS = r"[\w@:/.+=~%-]+"  # a teammate pastes the install line into a shell
_PIP_ADDRESS = re.compile(r"\w[\w@:/.+=~%#-]*|\./[\w/.+-]*", re.ASCII)


def for_teammates(root: Path, given: str | None) -> str:
    """Return the address for a shared install. A committed one stays, so that no teammate's install changes it."""
    if given is not None and not re.fullmatch(_SHELL_SAFE_ADDRESS, given, re.ASCII):
        raise UsageError(
            "--source takes what `pipx install` does, such as git+https://HOST/guards.git, with no spaces."
        )
    return given or _committed_address(root) or _own_git_address() or NO_SOURCE


def check_for_ci(address: str) -> None:
    if not _PIP_ADDRESS.fullmatch(address) or re.match(r"(?:git\+)?https?://[^/]*@", address):
        example = "git+https://HOST/guards.git@COMMIT"
        raise UsageError(f"--source takes what `pip install` does, such as {example}, with no spaces or password.")


def for_ci(invocation: Invocation) -> str:
    """Return where pip got this Guards, pinned, or "". Its bare name is no default: anybody could publish under it."""
    origin = _pip_origin()
    url = origin.get("url", "")
    if "vcs_info" in origin:
        return _pin(url, origin["vcs_info"].get("commit_id", ""))
    if "dir_info" in origin:
        return _checkout_address(Git(unquote(urlsplit(url).path), invocation.environ))
    digest = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
    return f"{url}#sha256={digest}" if digest and re.match(r"https://[^/@]+/", url) else ""


def _pip_origin() -> dict[str, Any]:
    """Return pip's record of where this package came from (PEP 610)."""
    try:
        return dict(json.loads(metadata.distribution("agent-guards").read_text("direct_url.json") or "{}"))
    except (metadata.PackageNotFoundError, ValueError):
        return {}


def _committed_address(root: Path) -> str:
    line = re.escape(NOT_INSTALLED).replace(re.escape("{}"), f"({_SHELL_SAFE_ADDRESS})")
    paths = [root / path for name in wirings.NAMES for path in wirings.named(name).paths()]
    found = (re.search(line, read_script(path)) for path in paths)
    return next((each[1] for each in found if each), "")


def _own_git_address() -> str:
    """Return the repository that pip installed from, or "" if others cannot use it."""
    origin = _pip_origin()
    url = _without_password(origin.get("url", ""))
    is_usable = origin.get("vcs_info", {}).get("vcs") == "git" and not url.startswith("file:")
    return f"git+{url}" if is_usable and re.fullmatch(_SHELL_SAFE_ADDRESS, url, re.ASCII) else ""


def _checkout_address(git: Git) -> str:
    """Return the address of a checkout's commit, or "" if its remote does not have that commit."""
    if git.maybe("rev-parse", "--show-prefix") or not git.maybe("branch", "-r", "--contains", "HEAD", "origin/*"):
        return ""
    return _pin(git.maybe("remote", "get-url", "origin") or "", git.commit_id("HEAD") or "")


def _pin(url: str, commit: str) -> str:
    url = _without_password(re.sub(r"^git@([^:/]+):", r"ssh://git@\1/", url))
    address = f"git+{url}@{commit}"
    return address if url.startswith(("https://", "ssh://")) and _PIP_ADDRESS.fullmatch(address) else ""


def _without_password(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
