"""Makes the page's text diffs. Git compares the decoded texts, so UTF-16 files and files in LFS get one too."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from guards.preview import formats
from guards.preview.files import File
from guards.preview.formats.base import FileContent
from guards.preview.views import DiffLine, PageBudget, TextDiff
from guards.system.git import Git, GitError

MAX_DIFF_BYTES = 1 << 20
_MAX_LINES = 400
_MAX_LINE_CHARS = 500
_OPTIONS = "--no-index --no-color --no-ext-diff --no-textconv --no-renames --text -U3 --src-prefix=a/ --dst-prefix=b/"


class TextDiffs:
    """Gathers texts, so that one run of git serves many files."""

    def __init__(self, git: Git, budget: PageBudget) -> None:
        self._git = git
        self._budget = budget
        self._waiting: list[tuple[File, str, str]] = []

    def request(self, file: File, old: FileContent | None, new: FileContent | None) -> None:
        """Queue a file's text diff, and charge its other views to the budget."""
        before = old.data if old else b""
        after = new.data if new else b""
        file_type = formats.file_type_of(file.path)
        if self._budget.is_spent:
            file.views = [PageBudget.LEFT_OUT]
            return
        file.views = self._budget.admit(file.views)
        if (file_type and not file_type.is_text) or _is_binary(before) or _is_binary(after):
            return
        if max(len(before), len(after)) > MAX_DIFF_BYTES:
            file.views.append("It is too large for a text diff.")
            return
        self._waiting.append((file, old.text if old else "", new.text if new else ""))
        if not file.views:
            self._budget.files -= 1

    def add_to_files(self) -> None:
        if not self._waiting:
            return
        for number, diff in _parsed(self._patch()):
            self._waiting[number][0].views.append(diff)

    def _patch(self) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, "old"), Path(scratch, "new")]
            for folder in folders:
                folder.mkdir()
            for number, (_, *texts) in enumerate(self._waiting):
                for folder, text in zip(folders, texts, strict=True):
                    (folder / str(number)).write_bytes(text.encode(errors="replace"))
            result = self._git.run("-C", scratch, "diff", *_OPTIONS.split(), "old", "new")
        if result.code > 1:
            raise GitError(f"git diff failed: {result.err.decode(errors='replace').strip()}")
        return result.out.decode(errors="replace")


def _is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith((b"\xff\xfe", b"\xfe\xff"))


def _parsed(patch: str) -> Iterator[tuple[int, TextDiff]]:
    from unidiff.patch import PatchSet  # slow to import, and only the page needs it

    for patched in PatchSet(patch):
        lines = []
        for hunk in patched:
            lines.append(DiffLine("hunk", hunk.section_header))
            for line in hunk:
                text = line.value.removesuffix("\n")
                if len(text) > _MAX_LINE_CHARS:
                    text = text[:_MAX_LINE_CHARS] + "..."
                kind = {"+": "added", "-": "removed"}.get(line.line_type, "context")
                lines.append(DiffLine(kind, text, line.target_line_no or line.source_line_no))
        number = int(patched.target_file.rpartition("/")[2])
        yield number, TextDiff(lines[:_MAX_LINES], max(0, len(lines) - _MAX_LINES))
