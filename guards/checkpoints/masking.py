"""After a tool call: replaces the secret values in its output, on hosts that let a hook do so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from guards.core import secret_values
from guards.core.actions import FileRead
from guards.core.entries import Severity
from guards.core.secret_values import Secret
from guards.core.text import join_limited
from guards.session import hidden_files
from guards.session.event import AfterCall, HookAnswer, ToolCall
from guards.session.planning import plan_call
from guards.session.session import Session
from guards.tracking.policy_lookup import GuardedRepo


def with_masked_output(session: Session, event: AfterCall, answer: HookAnswer) -> HookAnswer:
    """Add the masked output to `answer`. If the host cannot use it, tell the person what the model has seen."""
    repos = [repo for repo in session.repositories() if repo.policy.read_restrictions] if event.output else []
    text = "\n".join(_strings(event.output)) if repos else ""
    secrets = [secret for repo in repos for secret in _secrets_in(text, repo, session, event.call)]
    if not secrets:
        return answer
    if session.origin.capabilities.masks_output:
        return answer._replace(masked_output=_masked(event.output, secrets))
    names = join_limited(list(dict.fromkeys(secret.name for secret in secrets)))
    notice = f"Guards could not mask this call's output, so the model has seen the value of {names}."
    return answer._replace(for_person="\n".join(filter(None, [answer.for_person, notice])))


def _secrets_in(text: str, repo: GuardedRepo, session: Session, call: ToolCall) -> Iterator[Secret]:
    """Yield the secrets to mask. Under `others: ask`, a call that shows the file has had the person's approval."""
    for path, secrets in hidden_files.secrets_in(text, repo, session.role_in(repo)).items():
        entry = repo.policy.read_restriction(path)
        if not (entry and entry.others is Severity.ASK and _shows(session, call, repo, path)):
            yield from secrets


def _shows(session: Session, call: ToolCall, repo: GuardedRepo, path: str) -> bool:
    actions = plan_call(session, call).part_for(repo).actions
    return any(isinstance(action, FileRead) and action.path == path for action in actions)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _masked(value: object, secrets: Sequence[Secret]) -> object:
    """Mask every string in a JSON value. Hosts accept a new output only in the tool's own shape."""
    if isinstance(value, dict):
        return {key: _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    return secret_values.mask(value, secrets) if isinstance(value, str) else value
