"""The events that every host's hook payloads are translated into, and Guards' answer to one."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from guards.core.shown import Shown


class Capabilities(NamedTuple):
    """What the host can do with an answer, and how it runs tools."""

    can_ask: bool = False  # a permission prompt will really reach a person
    takes_context_before_call: bool = True  # text in the answer to `BeforeCall` reaches the model
    takes_context_at_start: bool = True  # the same for `SessionStart`
    max_context: int = 10_000  # in UTF-16 code units
    is_serial: bool = False  # a conversation starts a writing call only when its last one is over
    runs_git_hooks: bool = True
    native_rule_dirs: tuple[str, ...] = ()  # the host itself sends the rules in these to the model
    masks_output: bool = False  # the answer to `AfterCall` can replace the tool's output


class Origin(NamedTuple):
    """The part that all events share: which host, session and agent an event comes from."""

    host: str
    session: str  # as the agent's shell sees it in the host's marker variable
    cwd: str  # relative paths and shell commands start here
    event_name: str = ""  # the host's own name for the event
    project: str = ""  # where the session started, if the host says
    transcript_path: str = ""
    host_pid: int = 0  # 0 if unknown
    agent_id: str = ""  # "" in the main conversation
    agent_type: str = ""
    is_teammate: bool = False  # `agent_type` is then only a nickname that a model picked
    capabilities: Capabilities = Capabilities()

    @property
    def conversation(self) -> str:
        """The key of the main conversation or of one subagent's."""
        return f"{self.session}/{self.agent_id}"

    def call_key(self, call_id: str) -> str:
        """Return a key for a call that is unique across sessions."""
        return f"{self.session}/{call_id}"


class ToolKind(Enum):
    READ = auto()
    EDIT = auto()
    SHELL = auto()
    DELEGATE = auto()  # starts a subagent
    MCP = auto()  # `edits` and `command` hold what its name and arguments make certain
    UNKNOWN = auto()  # a built-in tool that Guards has not heard of
    HARMLESS = auto()  # known to write no file


class TextReplacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class FileEdit(NamedTuple):
    """One file that a tool is about to change."""

    path: str  # as the host gave it
    deletes: bool = False
    content: str | None = None  # the whole new text
    replacements: tuple[TextReplacement, ...] = ()


ANY_AGENT = ""  # the type of a `Subagent` if the call does not say which agents it starts


class Subagent(NamedTuple):
    """The agent that a call starts."""

    type: str
    nickname: str = ""  # before the call, the one asked for; after it, the one that the host gave
    id: str = ""  # known only after the call


class ToolCall(NamedTuple):
    id: str  # the same before and after the call
    tool: str
    kind: ToolKind
    edits: tuple[FileEdit, ...] = ()
    reads: tuple[str, ...] = ()
    command: str = ""
    is_powershell: bool = False
    subagent: Subagent | None = None
    may_fork: bool = False  # after its own commands it may start a subagent, as a skill can
    shown: tuple[Shown, ...] = ()  # what a search tool or an MCP tool prints; a READ tool also prints its `reads`

    @property
    def is_opaque(self) -> bool:
        """Whether the tool may write any file, whatever its arguments say."""
        return self.kind in (ToolKind.MCP, ToolKind.UNKNOWN)

    @property
    def may_write(self) -> bool:
        return self.is_opaque or self.kind in (ToolKind.EDIT, ToolKind.SHELL)

    @property
    def summary(self) -> str:
        """A short description for people."""
        return (self.command or self.tool)[:200]


class BeforeCall(NamedTuple):
    origin: Origin
    call: ToolCall


class AfterCall(NamedTuple):
    """The call has succeeded or failed."""

    origin: Origin
    call: ToolCall
    is_still_running: bool = False  # in the background
    duration_ms: int | None = None
    output: object = None  # the tool's result, as JSON in the host's own shape


class BatchEnd(NamedTuple):
    """All calls of one model response are over. One that is still open was denied, or its hook died."""

    origin: Origin
    call_ids: tuple[str, ...]
    executed_ids: tuple[str, ...]  # those whose result shows that they ran


class NewPrompt(NamedTuple):
    origin: Origin
    is_from_person: bool = True  # False when the host speaks, as when a background task has ended
    ended_call_ids: tuple[str, ...] = ()  # the background calls that it reports as ended


class StartReason(Enum):
    NEW = auto()
    RESUMED = auto()  # a new process with the old context
    COMPACTED = auto()  # the same process with a new context


class SessionStart(NamedTuple):
    """A session or a subagent starts."""

    origin: Origin
    reason: StartReason = StartReason.NEW
    shell_init_file: str = ""  # the host runs its lines before each shell command


class ContextCompacted(NamedTuple):
    """The model has lost what it was shown. The host takes no text in the answer."""

    origin: Origin


class InstructionsLoaded(NamedTuple):
    """The host itself has put a file into the model's context."""

    origin: Origin
    path: str


class TurnEnd(NamedTuple):
    """An agent or a subagent stops."""

    origin: Origin
    was_blocked_before: bool = False  # a hook has already sent the agent back to work


class SessionEnd(NamedTuple):
    origin: Origin


Event = (
    BeforeCall
    | AfterCall
    | BatchEnd
    | NewPrompt
    | SessionStart
    | ContextCompacted
    | InstructionsLoaded
    | TurnEnd
    | SessionEnd
)


class HookAnswer(NamedTuple):
    """At most one of `refusal`, `ask` and `alarm` is set."""

    refusal: str = ""  # BeforeCall: the call must not run
    ask: str = ""  # BeforeCall: the person decides; only if `Capabilities.can_ask`
    alarm: str = ""  # AfterCall, TurnEnd: the agent must read this and go on working
    context: str = ""  # for the model; never a decision
    for_person: str = ""  # shown to the person, where the host can
    masked_output: object = None  # AfterCall: replaces `AfterCall.output`; only if `Capabilities.masks_output`

    @property
    def text(self) -> str:
        """The alarm and the context together, for hosts that have one channel for both."""
        return "\n\n".join(filter(None, [self.alarm, self.context]))
