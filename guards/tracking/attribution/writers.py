"""Decides whose a change is."""

from __future__ import annotations

import time
from dataclasses import replace

from guards.core import likeness, roles
from guards.core.decision import decide
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage, Violation
from guards.system import files
from guards.tracking import standing
from guards.tracking.attribution.exemptions import Exemptions
from guards.tracking.attribution.history import History
from guards.tracking.attribution.recorder import FORMATTER, Recorder
from guards.tracking.disk.differences import Difference
from guards.tracking.ledger import Ledger
from guards.tracking.records import Breach, Call, CallState

_MOST_READ_AHEAD = 5000
_LONGEST_HOOK = 60  # seconds
_AFTER_CALL = Checkpoint(Stage.AFTER_CALL)
_LOST_RECORD = "a change whose record was lost"


class Attribution:
    """`closing` is the call whose after-event this is. At the commit gate, git has paused for the scan."""

    def __init__(
        self, ledger: Ledger, policy: Policy, history: History, found: list[Difference], closing: str, is_gate: bool
    ) -> None:
        self._ledger = ledger
        self._policy = policy
        self._history = history
        self._closing = closing
        self._is_gate = is_gate
        history.expect(found)
        paths = [difference.path for difference in found] if ledger.calls else []
        self._standing = standing.of(ledger.tree, policy, paths, history.old_head)
        self._exemptions = Exemptions(ledger, policy, history, self._standing, closing)
        self._named = {key: set(call.paths) for key, call in ledger.calls.items()}
        self._unread = found
        self._recorder = Recorder(ledger, policy, history)
        self.edited = self._recorder.edited
        self.warnings: list[Violation] = []
        self.notices = self._exemptions.notices

    def enter(self, difference: Difference, claims: bool) -> bool:
        """False if the change is left for a later scan. Only with `claims` is a change outside any call a person's."""
        if difference.is_first_seen:
            return self._enter_first_seen(difference, claims)
        if self._exemptions.is_set_aside(difference):
            return False
        key = self._policy.key(difference.path)
        naming = self._calls_naming(key)
        if self._exemptions.take(difference, is_named=bool(naming)):
            return True
        if naming:
            self._enter_named(difference, key, naming)
            return True
        return self._enter_unnamed(difference, claims)

    def _enter_named(self, difference: Difference, key: str, naming: list[Call]) -> None:
        self._recorder.write(difference, [_writer_of_a_named_path(call, key) for call in naming])
        if not any(call.free for call in naming):
            self._ledger.edit_times[difference.path] = time.time()

    def _enter_unnamed(self, difference: Difference, claims: bool) -> bool:
        ledger = self._ledger
        if not self._is_gate and self._exemptions.is_mid_move(difference):
            return False
        if self._is_formatted_after_an_edit(difference):
            self._recorder.write(difference, [FORMATTER])
        elif candidates := ledger.free_calls():
            self._blame(difference, candidates)
        elif readers := {key: call for key, call in ledger.calls.items() if call.reads_only}:
            self._doubt(difference, readers)
        elif difference.path in ledger.breaches and self._keeps_its_words(difference):
            self._recorder.write(difference, [FORMATTER])  # no sign that a person has looked at the file
        else:
            self._recorder.settle_breach(difference)
            if claims:
                self._recorder.write(difference, [roles.HUMAN])
            return claims
        return True

    def _is_formatted_after_an_edit(self, difference: Difference) -> bool:
        """By a hook of the host's own, which runs beside ours and which no event tells of."""
        edited = self._ledger.edit_times.get(difference.path)
        stamp = files.stamp(self._ledger.tree.absolute(difference.path)) if edited else None
        if not edited or not stamp or stamp.ctime / 1e9 - edited > _LONGEST_HOOK:
            return False
        return self._keeps_its_words(difference)

    def _keeps_its_words(self, difference: Difference) -> bool:
        if not _is_rewrite(difference):
            return False
        self._read_all()
        texts = self._history.reader.texts(difference.old, difference.new)
        return texts is not None and likeness.keeps_its_words(difference.path, texts)

    def _read_all(self) -> None:
        """With one git process for all the files of this scan, and not one for each."""
        unread, self._unread = self._unread, []
        self._history.reader.fetch(content for each in unread[:_MOST_READ_AHEAD] for content in (each.old, each.new))

    def _doubt(self, difference: Difference, readers: dict[str, Call]) -> None:
        """Only commands that seem to write nothing are open. A person is likelier, but that is no evidence."""
        writers = [self._as_writer(difference, call) for call in readers.values()]
        if all(writers):
            self._recorder.write(difference, writers)
        else:
            self._recorder.open_breach(
                difference, Breach(roles.UNKNOWN, difference.old, difference.new, calls=list(readers))
            )

    def finish(self) -> None:
        self._exemptions.forget_dropped_stashes()
        self._recorder.note_undone_steps()
        ledger = self._ledger
        ledger.steps = {path: steps for path, steps in ledger.steps.items() if path in ledger.writers}
        ledger.settled = {path: each for path, each in ledger.settled.items() if path in ledger.writers}
        ledger.brought &= ledger.writers.keys()
        ledger.edit_times = {path: each for path, each in ledger.edit_times.items() if path in ledger.writers}

    def _enter_first_seen(self, difference: Difference, claims: bool) -> bool:
        """The path has only now come into view, or the baseline was lost."""
        path = difference.path
        ledger = self._ledger
        blind = {key: call for key, call in ledger.free_calls().items() if call.blind}
        if path in ledger.breaches:
            ledger.breaches[path].moved |= difference.new != ledger.breaches[path].after
        elif blind and difference.old:
            self._blame(difference, blind)
        elif ledger.is_damaged and self._could_be_an_agents(difference):
            self._recorder.open_breach(
                difference, Breach(roles.UNKNOWN, difference.old, difference.new, what=_LOST_RECORD)
            )
        elif not claims:
            return False
        elif path not in ledger.writers:
            self._recorder.write(difference, [roles.HUMAN])
        return True

    def _could_be_an_agents(self, difference: Difference) -> bool:
        """Without an earlier record, this clone's own wiring and ignored files would all look newly added."""
        if difference.before:
            return True
        return not self._policy.own.wiring.matches(difference.path) and difference.path in self._history.uncommitted

    def _calls_naming(self, key: str) -> list[Call]:
        calls = self._ledger.calls
        return [call for name, call in calls.items() if key in self._named[name] and self._has_run(name, call)]

    def _has_run(self, name: str, call: Call) -> bool:
        """A call that asked the person may never have started."""
        if call.asked and call.state is CallState.DEAD:
            return False
        if name == self._closing or len(self._ledger.writing_calls()) == 1:
            return True
        return call.state in (CallState.FOREGROUND, CallState.BACKGROUND) and not call.asked

    def _blame(self, difference: Difference, candidates: dict[str, Call]) -> None:
        """No call names the path, and any of `candidates` may have written it."""
        writers = self._possible_writers(difference, candidates)
        in_front = [key for key in self._ledger.calls_in_front(self._closing) if key in writers]
        likely = in_front or list(writers)
        just_left = [key for key in writers if candidates[key].unscanned]
        if all(writers[key] for key in [*likely, *just_left]):
            self._recorder.write(difference, [writers[key] for key in likely])
        elif in_front and not any(writers.values()):
            self._recorder.open_breach(difference, self._breach_by_one_of(in_front, difference))
        else:
            breach = Breach(roles.UNKNOWN, difference.old, difference.new, calls=list(writers), mixed=bool(in_front))
            self._recorder.open_breach(difference, breach)

    def _breach_by_one_of(self, keys: list[str], difference: Difference) -> Breach:
        calls = self._ledger.calls
        culprit = calls[self._closing if self._closing in keys else keys[0]]
        return Breach(
            culprit.role,
            difference.old,
            difference.new,
            calls=keys,
            what=culprit.what,
            alone=len(self._ledger.writing_calls()) == 1,
        )

    def _possible_writers(self, difference: Difference, candidates: dict[str, Call]) -> dict[str, str]:
        """For each call, the writer that the change would have if the call made it, or "" if it may not."""
        writers = {key: self._as_writer(difference, call) for key, call in candidates.items()}
        formatting = {key: writer for key, writer in writers.items() if writer == FORMATTER}
        if formatting and len(formatting) < len(writers) and self._keeps_its_words(difference):
            return formatting
        if any(call.opaque and not writers[key] for key, call in candidates.items()):
            # An owner's command whose writes are all known is no explanation.
            return {key: writer for key, writer in writers.items() if not writer or candidates[key].opaque}
        return writers

    def _as_writer(self, difference: Difference, call: Call) -> str:
        path = difference.path
        is_discard = difference.equals_head and path not in self._history.authored
        may_be_formatted = any(program.is_one_of(self._policy.formatters) for program in call.opaque)
        change = replace(
            self._standing.change(path, [call.role]),
            suspects=tuple(call.opaque),
            is_rewrite=_is_rewrite(difference),
            is_formatting_only=may_be_formatted and len(call.opaque) > 1 and self._keeps_its_words(difference),
            discards_own_work=is_discard and self._ledger.is_own_work(path, call.role),
        )
        verdict = decide(self._policy, _AFTER_CALL, [change])
        if not verdict.passes:
            return ""
        if verdict.formatted:
            return FORMATTER
        self.warnings += verdict.violations
        return roles.APPROVED if verdict.approved else call.role


def _writer_of_a_named_path(call: Call, key: str) -> str:
    if key in call.formatted:
        return FORMATTER
    return roles.APPROVED if key in call.approved else call.role


def _is_rewrite(difference: Difference) -> bool:
    if difference.old_entry is None or difference.entry is None:
        return False
    return difference.old_entry.mode == difference.entry.mode
