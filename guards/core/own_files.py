"""The guard's own files, as patterns from the root. `.git/` stands for the git directory, wherever that lies."""

MAP = "guards.yaml"
EARLIER_HOOKS = "guards.earlierHooksPath"  # in git's configuration
GIT_HOOKS = ("pre-commit", "prepare-commit-msg", "pre-push")
MESSAGE_HOOKS = ("applypatch-msg", "commit-msg")  # they only add trailers, so Guards works without them

# They also hold the project's own checks.
HOOK_RUNNER_SETTINGS = [
    "/.pre-commit-config.{yaml,yml}",
    "/prek.toml",
    "/{.,,.config/}lefthook{,-local}.{yml,yaml,toml,json}",
    "/.lefthook{,-local}/",
    "/.husky/",
]
# Guards runs only while these say so.
WIRING = [
    "/.git/hooks/",
    "/.git/hooks.before-guards/",
    "/.git/by-guards/",
    "/.git/config",
    "/.git/config.worktree",
    "/.git/modules/**/hooks/",
    "/.claude/settings.json",
    "/.claude/settings.local.json",
    "/.codex/hooks.json",
    "/.codex/config.toml",
    "/.gemini/settings.json",
    "/.github/hooks/",
    "/.github/copilot/settings.json",
    "/.github/copilot/settings.local.json",
    "/.opencode/plugins/guards.js",
    "/.cursor/hooks.json",
    "/.qwen/settings.json",
    "/.grok/hooks/",
    *HOOK_RUNNER_SETTINGS,
]
AGENT_DEFINITIONS = [
    "/.{claude,codex,gemini,github,opencode,cursor,qwen,grok}/agents/",
    "/.opencode/agent/",
]
STATE = ["/.git/guards/", "/.git/worktrees/*/guards/", "/.git/modules/**/guards/"]

# From the home folder. Each can switch off a repository's hooks.
USER_SETTINGS = (
    ".claude/settings.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".copilot/settings.json",
    ".qwen/settings.json",
    ".grok/config.toml",
    ".grok/trusted_folders.toml",
)
