"""What every host's payload is turned into, and what Guards answers."""

from __future__ import annotations

# Kinds of event.
BEFORE = "before"
AFTER = "after"  # success and failure alike
FINISHED = "finished"  # the calls in `call_ids` are over; one that is still open was denied, or its hook died
PROMPT = "prompt"  # a new prompt; `call_ids` holds the background calls that it reports as ended
START = "start"  # a session or subagent starts, resumes or was compacted
FORGOT = "forgot"  # the context was compacted, and the host takes no text now
LOADED = "loaded"  # the host itself put the files in `reads` into the context
STOP = "stop"  # an agent or subagent ends its turn
END = "end"

# What a tool does.
READ = "read"
EDIT = "edit"
SHELL = "shell"
MCP = "mcp"  # may write anything; `edits` holds the targets that its name and arguments show
DELEGATE = "delegate"
OTHER = "other"


class Edit:
    """One file that a tool is about to change. `path` is as the host gave it."""

    def __init__(
        self,
        path: str,
        *,
        deletes: bool = False,
        content: str | None = None,
        replacements: list[tuple[str, str, bool]] | None = None,
    ) -> None:
        self.path = path
        self.deletes = deletes
        self.content = content  # the whole new text
        self.replacements = replacements  # (old, new, every occurrence?)


class Event:
    def __init__(self, host: str, kind: str, session: str, cwd: str) -> None:
        self.host = host
        self.kind = kind
        self.name = ""  # the host's own name for the event
        self.session = session  # as the agent's shell will show it in the host's marker variable
        self.cwd = cwd  # relative paths and the command start here
        self.project = ""  # where the session started, if the host says
        self.host_pid = 0  # 0 if unknown
        self.agent_id = ""  # "" in the main conversation
        self.agent_type = ""

        self.call_id = ""  # the same in the before-event and the after-event
        self.call_ids: list[str] = []
        self.answered_ids: list[str] = []  # FINISHED: the calls whose result shows that they ran
        self.tool = ""
        self.action = OTHER
        self.edits: list[Edit] = []
        self.reads: list[str] = []
        self.command = ""
        self.background = False  # BEFORE: asked for; AFTER: it is still running
        self.delegate = ""  # the agent type that a DELEGATE call starts
        self.child_id = ""  # AFTER a DELEGATE call: the agent that it started

        self.fresh = True  # START: False when the old context lives on, as on resume
        self.compacted = False  # START: the same process goes on
        self.stopped_before = False  # STOP: a hook has already sent the agent back

        self.can_ask = False  # a prompt will really reach a person
        self.takes_context = True  # text in this event's answer reaches the model
        self.context_cap = 10_000  # in UTF-16 code units
        self.is_serial = False  # a context starts a writing call only when its last one is over
        self.runs_git_hooks = True
        self.loads_itself: tuple[str, ...] = ()  # folders whose rules the host sends for this call anyway

    @property
    def call_key(self) -> str:
        return f"{self.session}/{self.call_id}"

    @property
    def context(self) -> str:
        """Names the conversation that this event belongs to."""
        return f"{self.session}/{self.agent_id}"


class Answer:
    """At most one of `refusal`, `ask` and `alarm` is set."""

    def __init__(self, refusal: str = "", ask: str = "", alarm: str = "", context: str = "") -> None:
        self.refusal = refusal  # BEFORE: the call must not run
        self.ask = ask  # BEFORE: the person decides; only if `Event.can_ask`
        self.alarm = alarm  # AFTER, STOP: the agent must read this and go on working
        self.context = context  # for the model; never a decision

    @property
    def text(self) -> str:
        """For hosts that have one channel for both."""
        return "\n\n".join(filter(None, [self.alarm, self.context]))
