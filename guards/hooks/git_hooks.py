"""Answers the hooks that git starts."""

from __future__ import annotations

from guards.checkpoints import commit_hooks, hook_watch, message_hooks
from guards.checkpoints.commit_hooks import GitHookResult
from guards.core.errors import OK, REFUSED, describe_error
from guards.core.own_files import MESSAGE_HOOKS
from guards.core.text import escape_controls
from guards.hosts.adapter import Reply
from guards.system.invocation import Invocation
from guards.tracking import actor
from guards.tracking.policy_lookup import PolicyCache


def reply(name: str, arguments: list[str], invocation: Invocation, stdin: bytes) -> Reply:
    policies = PolicyCache(invocation)
    outcome = _run(name, arguments, policies, stdin)
    hook_watch.repair_in_git_hook(policies)
    policies.save()
    return _to_reply(outcome, invocation)


def _to_reply(outcome: GitHookResult, invocation: Invocation) -> Reply:
    lines = [*outcome.lines, actor.why_an_agent(invocation) if outcome.is_refused else ""]
    return Reply(
        REFUSED if outcome.is_refused else OK, stderr=escape_controls("\n".join(filter(None, lines)), keep="\n")
    )


def _run(name: str, arguments: list[str], policies: PolicyCache, stdin: bytes) -> GitHookResult:
    if name == "pre-commit":
        outcome = commit_hooks.pre_commit(policies, arguments)
        if not outcome.is_refused:
            _expect_project_hooks(policies)
        return outcome
    if name == "prepare-commit-msg":
        return commit_hooks.prepare_commit_msg(policies, arguments)
    if name in MESSAGE_HOOKS:
        message_hooks.run(name, policies, arguments)
        return GitHookResult()
    from guards.hooks.pre_push import pre_push  # with GitPython and preview's formats, which no other hook needs

    return pre_push(policies, arguments, stdin)


def _expect_project_hooks(policies: PolicyCache) -> None:
    """Note what the project's own hooks are about to run in an agent's commit."""
    invocation = policies.invocation
    repo = policies.repo_at_unless_broken(invocation.cwd) if actor.is_agent(invocation) else None
    if repo:
        from guards.checkpoints import hook_programs  # with YAML and the shell analyser

        hook_programs.add_to_running_calls(repo)


def failure(name: str, invocation: Invocation, error: BaseException) -> Reply:
    """Return the reply for an error in Guards or in the map. It stops an agent, and never a person."""
    message = f"Guards could not check this ({name}): {describe_error(error)}"
    return _to_reply(GitHookResult(is_refused=not actor.is_person(invocation), lines=(message,)), invocation)
