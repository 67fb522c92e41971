"""Of the ignored files, the journal keeps those that the map guards."""

from __future__ import annotations

from typing import NamedTuple

from guards.tracking.disk.scope import Scope, Walk
from guards.tracking.journal.snapshot import Snapshot
from guards.tracking.policy_lookup import GuardedRepo


class Owned(NamedTuple):
    files: list[str]
    tops: dict[str, bool]  # for each ignored file or folder, whether it is guarded


def owned_among(guarded: GuardedRepo, ignored: list[str], last: Snapshot) -> Owned:
    """Git is asked only about what the last look had not seen."""
    scope = Scope(guarded.tree, guarded.policy)
    known = last.is_owned if last.watch_digest == guarded.policy.watch_digest else {}
    new = [top for top in ignored if top not in known]
    folders = {top.removesuffix("/") for top in new if top.endswith("/")}
    asked = [*filter(scope.may_hold, folders), *(top for top in new if not top.endswith("/") and scope.holds(top))]
    held = set(scope.unignored(asked, folders))
    tops = {top: known.get(top, top.removesuffix("/") in held) for top in ignored}
    return Owned(_files_in(scope, [top for top, is_owned in tops.items() if is_owned]), tops)


def _files_in(scope: Scope, tops: list[str]) -> list[str]:
    folders = [top.removesuffix("/") for top in tops if top.endswith("/")]
    return [*(top for top in tops if not top.endswith("/")), *Walk(scope).below(folders).files]
