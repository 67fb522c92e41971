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
# Guards knows no more of these than their grammar.
_OTHERS_BY_SUFFIX = {
    ".c": "c",
    ".h": "cpp",
    ".cc": "cpp",
    ".cpp": "cpp",
    ".hpp": "cpp",
    ".css": "css",
    ".scss": "css",
    ".ex": "elixir",
    ".exs": "elixir",
    ".lua": "lua",
    ".rb": "ruby",
    ".sh": "bash",
    ".bash": "bash",
    ".scala": "scala",
    ".swift": "swift",
    ".tf": "hcl",
}
JAVASCRIPT_FAMILY = frozenset({"javascript", "typescript", "tsx"})


def language_of(path: str) -> str | None:
    """Return the file's language, if it is one whose tests Guards can read."""
    return _BY_SUFFIX.get(splitext(path)[1].lower())


def grammar_of(path: str) -> str | None:
    return language_of(path) or _OTHERS_BY_SUFFIX.get(splitext(path)[1].lower())
