"""A spec's hand-written faults: a patch, or a text to replace in one file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from guards.core.errors import GuardsError
from guards.policy.problems import shown
from guards.shell.programs import patches
from guards.system import files
from guards.system.git import Git, split_nul
from guards.verification.specs.spec_files import InvalidSpecError, Spec

KEYS = ("patch", "file", "replace", "with", "probe")
_YES = ("true", "yes", "on")


@dataclass(frozen=True)
class PatchControl:
    """A control given as a patch file. Its methods raise GuardsError if the patch does not apply."""

    path: str
    is_probe: bool = False

    def __str__(self) -> str:
        return self.path

    def touched_paths(self, git: Git) -> list[str]:
        patch = self._applicable_patch(git)
        changed = [row.split("\t", 2)[-1] for row in split_nul(git.output("apply", "--numstat", "-z", stdin=patch))]
        named = patches.files_in(os.fsdecode(patch))
        origins = [patches.stripped(old, "1") for old, _, is_git in named if old and is_git]
        return list(dict.fromkeys([*changed, *origins]))

    def apply(self, git: Git) -> None:
        git.output("apply", "--whitespace=nowarn", stdin=self._applicable_patch(git))

    def _applicable_patch(self, git: Git) -> bytes:
        data = files.read(os.path.join(git.root, self.path.lstrip("/")))
        if data is None:
            raise GuardsError("the patch is missing")
        patch = data.removeprefix(b"\xef\xbb\xbf")
        for attempt in (patch.replace(b"\r\n", b"\n"), patch):
            checked = git.run("apply", "--check", "--whitespace=nowarn", stdin=attempt)
            if not checked.code:
                return attempt
        raise GuardsError(f"the patch does not apply: {' '.join(os.fsdecode(checked.err).split())[:300]}")


@dataclass(frozen=True)
class ReplaceControl:
    """A control that replaces one piece of text. It works on bytes, so the rest of the file stays as it is."""

    path: str
    old: str
    new: str
    is_probe: bool = False

    def __str__(self) -> str:
        return f"{self.path}: {shown(' '.join(self.old.split()))}"

    def touched_paths(self, git: Git) -> list[str]:
        self._replaced(git.root)
        return [os.path.relpath(self._file(git.root), git.root)]

    def apply(self, git: Git) -> None:
        data = self._replaced(git.root)
        with open(self._file(git.root), "wb") as file:
            file.write(data)

    def _file(self, root: str) -> str:
        real = os.path.realpath(os.path.join(root, self.path.lstrip("/")))
        if not real.startswith(root + "/") or "/.git/" in real[len(root) :]:
            raise GuardsError(f"{self.path} is not a file of the repository")
        return real

    def _replaced(self, root: str) -> bytes:
        data = files.read(self._file(root))
        if data is None:
            raise GuardsError(f"{self.path} is missing")
        line_end = "\r\n" if b"\r\n" in data else "\n"
        old = self.old.replace("\n", line_end).encode()
        if old not in data:
            raise GuardsError(f"the text to replace is not in {self.path}")
        if data.count(old) > 1:
            raise GuardsError(f"the text to replace stands {data.count(old)} times in {self.path}, and must stand once")
        return data.replace(old, self.new.replace("\n", line_end).encode())


Control = PatchControl | ReplaceControl


def entries_of(spec: Spec) -> list[Any]:
    given = spec.fields.get("controls") or []
    return given if isinstance(given, list) else [given]


def of(spec: Spec) -> list[Control]:
    return [PatchControl(each) if isinstance(each, str) and each else _parse(each) for each in entries_of(spec)]


def _parse(entry: object) -> Control:
    given: Mapping[str, Any] = entry if isinstance(entry, dict) else {}
    is_probe = str(given.get("probe")).lower() in _YES
    match given:
        case {"patch": str(path)} if path:
            return PatchControl(path, is_probe)
        case {"file": str(path), "replace": str(old), "with": str(new)} if path and old:
            return ReplaceControl(path, old, new, is_probe)
    remedy = "Write it as `- patch: PATH`, or as `- {file: PATH, replace: 'TEXT', with: 'TEXT'}` with the quotes."
    raise InvalidSpecError(f"a control has neither a patch nor a replacement. {remedy}", "controls")
