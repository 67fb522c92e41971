"""Role names with a fixed meaning, and the environment variables that show that an agent runs a command."""

MAIN = "main"
HUMAN = "human"
APPROVED = "approved"  # the writer of what was written under an approval, a `warn` or a `via`
UNKNOWN = "unknown"  # the writer of a change that several calls could have made
RESERVED = (HUMAN, APPROVED, UNKNOWN)

SPEC_RUNNER = "spec-runner"
AUDITOR = "auditor"
READ_ONLY = (SPEC_RUNNER, AUDITOR)

# Hosts' own helpers. They work in the role of whoever started them.
HELPERS = frozenset(
    "general-purpose fork Explore Plan Bash claude default worker explorer generalist general explore task "
    "generalPurpose shell workflow-subagent".split()
)

ROLE_VARIABLE = "GUARDS_ROLE"
MARKERS = (
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_SESSION_ID",
    "GEMINI_CLI",
    "COPILOT_CLI",
    "COPILOT_AGENT_SESSION_ID",
    "OPENCODE",
    "CURSOR_AGENT",
    "QWEN_CODE",
    "GROK_AGENT",
    "GROK_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "PI_SESSION_ID",
    "AI_AGENT",
)
# Claude Code gives these to its commands, hooks and MCP servers. An IDE's terminal and the client's tmux lack them.
CLAUDE_CHILD_MARKS = ("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID")
SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
    "QWEN_CODE_SESSION_ID",
    "GROK_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "GUARDS_SESSION",
)
