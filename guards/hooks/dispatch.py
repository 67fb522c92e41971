"""Runs `guards hook NAME`, in the resident server and in a process of its own alike."""

from __future__ import annotations

import functools
import importlib
import json
import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from guards import hosts
from guards.checkpoints import events
from guards.core.errors import REFUSED, USAGE, GuardsError, describe_error
from guards.core.own_files import GIT_HOOKS, MESSAGE_HOOKS
from guards.hosts.adapter import Adapter, Reply
from guards.system.invocation import Invocation

DEADLINE_SECONDS = 50  # a host that reaches its own limit, 60, lets the tool run
_BEFORE_CALL = re.compile(r"(?i)pre_?tool|before(?:tool|shell|mcp)")  # the hosts' names for that event
# What a process of its own loads only when a call needs it.
_DEFERRED_IMPORTS = (
    "guards.checkpoints.discards",
    "guards.checkpoints.hook_programs",
    "guards.checkpoints.planned_branches",
    "guards.checkpoints.spec_stop",
    "guards.install.hook_repair",
    "guards.tracking.pruning",
    "guards.tracking.people.evidence",
    "guards.formatting.compare",
    "guards.weakening.compare",
    "guards.hooks.git_hooks",
    "guards.policy.compiler",
    "guards.core.pattern_regex",
    "guards.shell.analysis",
    "guards.shell.powershell.interpreter",
    "regex",
)


class OutOfTime(BaseException):
    """The hook's deadline has passed. It is no Exception, so that no `except Exception` swallows it."""


def preload() -> None:
    """Import all that a hook may need, for a process that answers many."""
    for name in _DEFERRED_IMPORTS:
        importlib.import_module(name)
    for name in hosts.NAMES:
        hosts.load_adapter(name)


def respond(invocation: Invocation, stdin: bytes) -> Reply:
    """Answer one hook, and never raise. Call it on the main thread: its deadline is a signal."""
    _, name, *arguments = invocation.arguments
    if name not in (*hosts.NAMES, *GIT_HOOKS, *MESSAGE_HOOKS):
        known = ", ".join((*hosts.NAMES, *GIT_HOOKS, *MESSAGE_HOOKS))
        return Reply(USAGE, stderr=f"guards hook: no hook is named {name!r}. There are: {known}.")
    if name not in hosts.NAMES:
        return _answer_git(name, arguments, invocation, stdin)
    if invocation.deadline is None:
        invocation = replace(invocation, deadline=time.monotonic() + DEADLINE_SECONDS)
    try:
        adapter = hosts.load_adapter(name)
    except Exception as error:
        return _fail_without_adapter(arguments, stdin, _failure_message(error))
    return _answer_host(adapter, arguments, invocation, stdin)


def _answer_git(name: str, arguments: list[str], invocation: Invocation, stdin: bytes) -> Reply:
    from guards.hooks import git_hooks  # with psutil, which a tool call's hook does not need

    if name == "pre-push":  # git sets no limit, and a remote may be slow
        invocation = replace(invocation, deadline=None)
    try:
        with _deadline(invocation):
            return git_hooks.reply(name, arguments, invocation, stdin)
    except (Exception, OutOfTime) as error:
        return git_hooks.failure(name, invocation, error)


def _answer_host(adapter: Adapter, arguments: list[str], invocation: Invocation, stdin: bytes) -> Reply:
    payload = None
    try:
        with _deadline(invocation):
            payload = _parse_payload(stdin)
            sender = adapter.for_payload(payload, invocation)
            if sender is None:
                return Reply()
            adapter = sender
            event = adapter.read(payload, arguments, invocation)
            return adapter.render(event, events.answer(event, invocation)) if event else Reply()
    except (Exception, OutOfTime, KeyboardInterrupt) as error:
        message = _failure_message(error)
    if payload is None:  # it may be a write
        return adapter.fail({}, arguments, message)._replace(code=REFUSED, stderr=message)
    return adapter.fail(payload, arguments, message)


def _fail_without_adapter(arguments: list[str], stdin: bytes, message: str) -> Reply:
    """Block whatever may be a tool call. To block a stop or a prompt would trap the session."""
    event = "".join(arguments[:1])
    with suppress(GuardsError):
        event = str(_parse_payload(stdin).get("hook_event_name") or event)
    return Reply(REFUSED if not event or _BEFORE_CALL.match(event) else 0, stderr=message)


def _failure_message(error: BaseException) -> str:
    return f"Guards cannot judge this call: {describe_error(error)}\nA person can look into it with `guards doctor`."


def _parse_payload(stdin: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(stdin.decode("utf-8-sig", "surrogateescape"), strict=False)
    except ValueError as error:
        raise GuardsError(f"its payload is not JSON ({error})") from error
    if not isinstance(payload, dict):
        raise GuardsError("its payload is not a JSON object")
    return payload


def _give_up(*_: object) -> None:
    raise OutOfTime("no verdict came before the deadline")


@functools.cache
def _install_alarm_handler() -> None:
    signal.signal(signal.SIGALRM, _give_up)


@contextmanager
def _deadline(invocation: Invocation) -> Iterator[None]:
    if invocation.deadline is not None:
        _install_alarm_handler()
        signal.setitimer(signal.ITIMER_REAL, max(invocation.seconds_left(DEADLINE_SECONDS), 0.001))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
