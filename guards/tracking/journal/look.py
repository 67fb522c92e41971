"""Brings the journal up to date with one work tree. Hold the journal's lock."""

from __future__ import annotations

from guards.system import files, state
from guards.system.git import GitError
from guards.tracking.journal import authorship, committed, ignored, log, snapshot, stashes, status, turns
from guards.tracking.journal.authorship import AS_COMMITTED, Authorship, Transition
from guards.tracking.journal.committed import Committed
from guards.tracking.journal.snapshot import Snapshot
from guards.tracking.journal.status import Status
from guards.tracking.journal.store import Journal
from guards.tracking.journal.timeline import Call
from guards.tracking.journal.turns import Step, Turn
from guards.tracking.journal.versions import Reader, Version
from guards.tracking.policy_lookup import GuardedRepo


def look(journal: Journal, guarded: GuardedRepo | None) -> list[str]:
    """`guarded` is None for a work tree that is gone. Returns what went wrong."""
    return _Look(journal, guarded).run()


class _Look:
    def __init__(self, journal: Journal, guarded: GuardedRepo | None) -> None:
        self._journal = journal
        self._guarded = guarded
        self._troubles: list[str] = []
        self._last = self._last_snapshot()
        self._clock = journal.clock()
        self._logged = log.read(journal)
        self._timeline = self._last.timeline(journal, self._logged)
        self._status = Status(self._last.head, list(self._last.authors))
        self._owned = ignored.Owned([], {})
        if guarded:
            self._status = status.of(guarded.tree.git)
            self._owned = ignored.owned_among(guarded, self._status.ignored, self._last)
        self._committed = None
        if guarded and self._last.index:
            self._committed = Committed(guarded.tree.git, f"{journal.own_folder}/{self._last.index}")
        self._authorship = Authorship(self._last)
        self._turns: dict[str, Turn] = {}

    def _last_snapshot(self) -> Snapshot:
        try:
            return snapshot.load(self._journal.own_folder)
        except state.DamagedError as error:
            self._set_aside(str(error))
            return Snapshot()

    def _set_aside(self, path: str) -> None:
        state.move_aside(path)
        self._troubles.append(f"{path} was damaged, and has been set aside")

    def run(self) -> list[str]:
        uncommitted = self._read([*self._status.uncommitted, *self._owned.files])
        now = uncommitted | self._read([path for path in self._maybe_changed() if path not in uncommitted])
        firsts = self._firsts(now)
        for path in authorship.deleted_first(now):
            for change in authorship.transitions(self._timeline, path, firsts[path], now[path]):
                self._authorship.follow(path, change)
                self._enter(path, change)
        self._enter_dropped_stashes()
        self._save(uncommitted, self._with_odd_permissions(now))
        return self._troubles

    def _read(self, paths: list[str]) -> dict[str, Version]:
        reader = Reader(self._journal.root, self._journal.objects.add)
        found = {path: reader.read(path, self._last.settled(path)) for path in dict.fromkeys(paths)}
        if reader.failure:
            self._troubles.append(str(reader.failure))
        return found

    def _maybe_changed(self) -> list[str]:
        """Besides the files that are uncommitted now."""
        hidden = {*self._status.ignored, *self._last.ignored}
        named = [path for path in self._timeline.sightings if not status.lies_in(path, hidden)]
        if self._committed and self._timeline.has_free_calls and self._status.head != self._last.head:
            try:
                named += self._committed.differing_from(self._status.head)
            except GitError as error:
                self._troubles.append(str(error))
        return [*named, *(self._last.files if self._guarded else ())]

    def _with_odd_permissions(self, now: dict[str, Version]) -> dict[str, Version]:
        """Git would forget them, so such a file stays in the snapshot after it is committed."""
        if self._guarded is None:
            return {}
        usual = committed.usual_permissions(self._journal.root)
        hidden = set(self._status.ignored)
        odd = {path: each for path, each in now.items() if committed.has_odd_permissions(each, usual)}
        return {path: version for path, version in odd.items() if not status.lies_in(path, hidden)}

    def _firsts(self, now: dict[str, Version]) -> dict[str, Version | None]:
        """What each file was at the last look. Git is asked only where a call may have changed it since."""
        firsts = {path: authorship.assumed_first(self._last, self._timeline, path) for path in now}
        if self._committed is None:
            return firsts
        unseen = self._unseen_tops()
        later = {}
        for path, first in firsts.items():
            sightings = self._timeline.sightings.get(path)
            may_be_a_calls = sightings or self._timeline.has_free_calls
            if first is AS_COMMITTED and may_be_a_calls and not status.lies_in(path, unseen):
                later[path] = sightings[0].version if sightings else now[path]
        try:
            in_git = self._committed.versions(later, Reader(self._journal.root, self._journal.objects.add))
        except GitError as error:  # the next look must not fail in the same way
            self._troubles.append(str(error))
            return firsts
        return firsts | {path: in_git.get(path, Version()) for path in later}

    def _unseen_tops(self) -> set[str]:
        """Where the last look would not have noticed a file. One that comes into view there is not a new one."""
        if self._guarded and self._guarded.policy.watch_digest == self._last.watch_digest:
            return {top for top in self._last.ignored if not self._last.is_owned.get(top)}
        return set(self._last.ignored)

    def _enter(self, path: str, change: Transition) -> None:
        call = change.blame.call
        if call is None or change.before is AS_COMMITTED:
            return
        steps = self._turn_of(call).steps
        step = Step(path, change.before, change.after, change.blame.author.role, call.start, self._last.clock)
        if steps and _goes_on(steps[-1], step):
            step = step._replace(before=steps.pop().before)
        steps.append(step)

    def _turn_of(self, call: Call) -> Turn:
        if call.turn not in self._turns:
            turn = self._stored_turn(call.turn)
            turn = turn or Turn(call.turn, self._journal.name, call.session, call.turn_start, self._last.head)
            # A look that was killed before it saved its snapshot has entered the same steps.
            turn.steps = [step for step in turn.steps if step.look != self._last.clock]
            turn.undoes = call.undoes
            self._turns[call.turn] = turn
        return self._turns[call.turn]

    def _stored_turn(self, name: str) -> Turn | None:
        try:
            return turns.load(self._journal, name)
        except state.DamagedError as error:
            self._set_aside(str(error))
            return None

    def _enter_dropped_stashes(self) -> None:
        dropping = [call for call in self._timeline.calls if call.stashes and call.turn]
        alive = stashes.listed(self._journal.tree.git) if dropping else {}
        for call in dropping:
            if gone := {name: stash for name, stash in call.stashes.items() if name not in alive}:
                turn = self._turn_of(call)
                turn.stashes |= gone
                turn.dropped_by = call.role

    def _note_moved_head(self) -> None:
        if not self._last.clock or self._status.head == self._last.head:
            return
        for call in self._timeline.calls:
            is_known = call.turn in self._turns or files.stamp(turns.path_of(self._journal, call.turn))
            if call.is_free and is_known:
                self._turn_of(call).has_moved_head = True

    def _save(self, uncommitted: dict[str, Version], odd: dict[str, Version]) -> None:
        """In this order, a kill at any point leaves what the next look needs to do it again."""
        self._note_moved_head()
        for turn in self._turns.values():
            turns.save(self._journal, turn)
        seen = self._snapshot(uncommitted)
        seen.files = odd | uncommitted
        if self._guarded:
            seen.index = committed.copy_index(self._journal, self._guarded.tree, afresh=bool(self._troubles))
        snapshot.save(self._journal, seen)
        committed.forget_other_copies(self._journal, seen.index)
        log.drop(self._journal, len(self._logged))

    def _snapshot(self, uncommitted: dict[str, Version]) -> Snapshot:
        return Snapshot(
            clock=self._clock,
            head=self._status.head,
            files=uncommitted,
            authors={path: self._authorship.of(path) for path in uncommitted},
            shelf=self._authorship.shelf(),
            ignored=self._status.ignored,
            is_owned=self._owned.tops,
            watch_digest=self._guarded.policy.watch_digest if self._guarded else "",
            conversations=self._timeline.recent_conversations(),
            calls=self._timeline.open_calls(self._clock) if self._guarded else [],
            log_size=len(self._logged),
            log_digest=files.digest(self._logged),
        )


def _goes_on(earlier: Step, later: Step) -> bool:
    is_the_same_work = (earlier.path, earlier.role, earlier.look) == (later.path, later.role, later.look)
    return is_the_same_work and earlier.after.equals(later.before)
