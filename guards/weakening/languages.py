"""Maps a file's suffix to the name of its ast-grep grammar."""

from posixpath import splitext

_BY_SUFFIX = {
    ".py": "python",
    ".js": "javascript",
    ".jsx": "javascript",
    ".mjs": "javascript",
    ".cjs": "javascript",
    ".ts": "typescript",
    ".mts": "typescript",
    ".cts": "typescript",
    ".tsx": "tsx",
    ".php": "php",
    ".java": "java",
    ".kt": "kotlin",
    ".kts": "kotlin",
    ".cs": "csharp",
    ".go": "go",
    ".rs": "rust",
}
JAVASCRIPT_FAMILY = frozenset({"javascript", "typescript", "tsx"})


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(splitext(path)[1].lower())
