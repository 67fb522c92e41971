"""The keys of guards.yaml that only `guards.verification` reads."""

from __future__ import annotations

from guards.policy.shape import Count, ListShape, Number, Pattern, RecordShape, Shape, TableShape, TextShape

_SECONDS = Number("A time limit in seconds.", minimum=0.1)
_RIG = RecordShape(
    {
        "subject": TextShape("The command under test."),
        "oracle": TextShape("The command of a second implementation."),
        "answers": TextShape("The file of published answers."),
        "known": TextShape("A file of states on which the oracle may differ, each with a reason."),
        "inputs": TextShape("A command that prints one JSON state a line. It gets the seed in GUARDS_SEED."),
        "tolerance": Number("How far two numbers may differ and still agree.", minimum=0),
        "oracle_files": ListShape(Pattern(), "Further files of the oracle, besides those that its command names."),
        "paths": ListShape(
            Pattern(), "The subject's sources. A report is stale once they change. Default: everything."
        ),
        "walk": RecordShape(
            {
                "seed": Count("Seeds the choice of branches."),
                "steps": Count("How many states are compared."),
                "depth": Count("The depth at which each is compared.", minimum=1),
            },
            doc="The random walk.",
        ),
        "timeout": _SECONDS,
    },
    required=("subject", "oracle", "answers"),
)
_STAND = RecordShape(
    {
        "env": TableShape(TextShape(), "Variables that the specs' commands get, such as the stand's address."),
        "ready": TextShape("A command that succeeds once the stand answers."),
        "revision": TextShape("A command that prints the commit that the stand runs."),
    }
)
_AUDIT = RecordShape(
    {
        "groups": TableShape(
            ListShape(TextShape(), filled=True), "One finder for each group, with the dimensions it looks along."
        ),
        "parallel": Count("How many agents run at once.", minimum=1),
        "budget_usd": Number("What one audit may spend.", minimum=0),
        "timeout": _SECONDS,
    }
)

KEYS: dict[str, Shape] = {
    "runners": TableShape(TextShape(), "Commands that specs name as their runner. {key} takes the spec's value."),
    "expect": RecordShape({"specs": Count(), "certs": Count()}, doc="How many specs and certificates there must be."),
    "certs": ListShape(TextShape(), "Commands that print absence certificates."),
    "agent_command": TextShape("The headless agent for prompt specs and the audit. Default: Claude Code."),
    "stands": TableShape(_STAND, "Running systems that specs can be run against, by name."),
    "rigs": TableShape(_RIG, "Oracle rigs, by name."),
    "audit": _AUDIT,
}
