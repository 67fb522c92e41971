"""Random days of agents, a person and a colleague. The answers agree, and undoing every turn leaves the people's work.

GUARDS_TEST_SEEDS=40 plays more seeds. A failure prints the steps that led to it.
"""

import itertools
import json
import os
import random
import sys

import pytest

from guards.hooks import dispatch
from guards.system.invocation import Invocation
from tests.support.agent import Agent, Reply
from tests.undo.support import (
    add_to_transcript,
    keep_transcript,
    numbered,
    press_escape,
    tree,
    uncommitted,
    undo,
    writers,
)

FREE = ["src/app.py", "src/deep/c d.txt", "docs/é.md"]
OWNED = "hooks/long.sh"
SHARED = "shared.txt"  # the colleague edits it too
LINES = 400
KILLED = 137
SEEDS = int(os.environ.get("GUARDS_TEST_SEEDS", "3"))


class MortalAgent(Agent):
    """Runs each hook in a fork of this process, which may die with no clean-up at one of its system calls."""

    def __init__(self, day, name):
        super().__init__(day.repo, name)
        self.day = day
        keep_transcript(self)

    def event(self, event, **fields):
        steps = self.day.steps_until_death(event)
        invocation = Invocation(("hook", "claude"), self.repo.env | self.markers, str(self.repo.root), os.getpid())
        payload = self.payload(event, **fields, duration_ms=600_000).encode()
        child = os.fork()
        if child == 0:
            try:
                die_after(steps)
                reply = dispatch.respond(invocation, payload)
                os._exit(3 if "edit log" in reply.stdout else reply.code)
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, KILLED) or (code, event) == (2, "PreToolUse")
        self.day.may_kill = code != KILLED
        self.day.has_unseen_write = code == KILLED and event != "PreToolUse"
        if code == KILLED:
            print(f"  {event} was killed")
        return Reply(2 if code == 2 else 0, "", {})  # some hosts run the tool whatever became of its hook

    def close(self, fields, failed=False, **response):
        reply = super().close(fields, failed, **response)
        add_to_transcript(self, {"type": "tool_result", "tool_use_id": fields["tool_use_id"]})
        return reply


def die_after(steps):
    counter = itertools.count()

    def count(_frame, kind, function):
        is_a_system_call = kind == "c_call" and getattr(function, "__module__", "") in ("posix", "_io", "io")
        if is_a_system_call and next(counter) == steps:
            os._exit(KILLED)

    if steps:
        sys.setprofile(count)


class Day:
    """Everybody edits lines of their own, so `expected`, the tree without the agents' work, is always well defined."""

    def __init__(self, repo, seed, death_rate):
        self.repo = repo
        self.dice = random.Random(seed)
        self.death_rate = death_rate
        self.may_kill = False
        self.has_unseen_save = False
        self.has_unseen_write = False  # a call's after-hook was killed, and no hook has run since
        self.brought_back = set()  # deleted files that a discard has brought back
        self.free_lines = list(range(0, LINES, 4))
        self.dice.shuffle(self.free_lines)
        self.colleague = repo.with_remote()
        self.expected = {path: content for path, (_, content) in tree(repo).items()}
        self.main, self.coder, self.lead = (MortalAgent(self, name) for name in (None, "coder", "team-lead"))

    def steps_until_death(self, event):
        """Never two deaths in a row, and none that would hide a save: nothing could tell it from the call's writes."""
        is_before_call = event == "PreToolUse"
        is_spared = not self.may_kill or (is_before_call and self.has_unseen_save)
        if is_spared or self.dice.random() >= self.death_rate:
            return None
        return self.dice.randrange(1, 200)

    def run(self, agent, command, way=None):
        way = way or self.dice.choice(["bash", "script"])
        print(f"{agent.common.get('agent_type', 'main')}, by {way}: {command}")
        return getattr(agent, way)(command)

    def anybody(self):
        return self.dice.choice([self.main, self.coder, self.lead])

    def line(self):
        number = self.free_lines.pop()
        return f"line {number}\n", f"edit {number}\n"

    def existing(self, paths):
        return self.dice.choice([path for path in paths if (self.repo.root / path).exists()])

    def save(self):
        """Leaves out two saves: one that nothing could tell from a call's write, and one that is a real conflict."""
        if self.has_unseen_write:
            return
        path = self.existing([path for path in [*FREE, OWNED, SHARED, "data/save.db"] if path not in self.brought_back])
        old, new = self.line()
        print(f"person: {path} {new}", end="")
        self.repo.write(path, self.repo.read(path).replace(old, new))
        self.expected[path] = self.expected[path].replace(old.encode(), new.encode())
        self.has_unseen_save = True

    def create(self):
        path = f"notes/{self.free_lines.pop()}.txt"
        print(f"person: {path}")
        self.repo.write(path, path)
        self.expected[path] = path.encode()
        self.has_unseen_save = True

    def edit(self):
        path = self.existing([*FREE, OWNED, SHARED])
        agent = self.lead if path == OWNED else self.anybody()
        old, new = self.line()
        if self.dice.random() < 0.5:
            print(f"Edit {path} {new}", end="")
            agent.edit(path, old, new)
        else:
            self.run(agent, f"sed -i 's/^{old.strip()}$/{new.strip()}/' '{path}'")

    def rearrange(self):
        number = self.free_lines.pop()
        path = self.dice.choice(FREE)
        commands = [f"echo {number} > new-{number}.txt", f"rm -f '{path}'", f"mv '{path}' moved-{number}", "rm -rf src"]
        commands += [f"mv data store-{number}", f"mv notes notes-{number}", "echo '*.log' > .gitignore", "git add -A"]
        self.run(self.anybody(), self.dice.choice(commands))

    def stash(self):
        if self.repo.git("status", "--porcelain"):
            self.run(self.anybody(), "git stash -qu")
            self.run(self.anybody(), "git stash pop -q")

    def discard(self):
        self.brought_back |= {path for path in FREE if not (self.repo.root / path).exists()}
        self.run(self.lead, self.dice.choice(["git checkout -q -- .", "git reset -q --hard"]), "bash")

    def pull(self):
        self.commit()
        old, new = self.line()
        added = f"team/{self.free_lines.pop()}.txt"
        self.colleague.commit("Theirs", {SHARED: self.colleague.read(SHARED).replace(old, new), added: added})
        self.colleague.git("push", "-q")
        self.expected[SHARED] = self.expected[SHARED].replace(old.encode(), new.encode())
        self.expected[added] = added.encode()
        pulled = self.run(self.anybody(), f"git pull -q --no-edit {self.dice.choice(['--rebase', '--no-rebase'])}")
        assert pulled.done.returncode == 0, pulled.text

    def commit(self):
        """Check that `status`, `changes` and the trailers name the same writers."""
        by_status = uncommitted(self.repo)
        by_turns = writers(self.repo)
        for path in by_status.keys() & {OWNED, SHARED}:
            assert set(by_status[path]) - {"human"} <= {name for each in by_turns for name in each.get(path, ())}
        assert not any(path.startswith("team/") for each in by_turns for path in each)
        assert not any("human" in names for each in by_turns for names in each.values())
        if by_status:
            self.may_kill = False
            committed = self.run(self.main, "git add -A && git commit -qm Work --allow-empty", "bash")
            assert committed.ok, committed.text
            named = [line.split()[1] for line in self.repo.trailers() if line.endswith(OWNED)]
            assert named == by_status.get(OWNED, []) or OWNED not in self.repo.git("show", "--name-only")

    def interrupt(self):
        command = f"echo half > half-{self.free_lines.pop()}.txt"
        print(f"interrupted: {command}")
        self.may_kill = False
        self.main.open("Bash", command="./build")
        self.main.unseen(command)
        press_escape(self.main)
        self.save()

    def play(self):
        steps = [*[self.edit] * 5, *[self.save] * 3, *[self.rearrange] * 3, self.create, self.stash, self.discard]
        for _ in range(4):
            self.dice.choice([self.save, self.create])()
            print("-- prompt")
            self.may_kill = False
            self.main.event("UserPromptSubmit")
            self.has_unseen_save = False
            for _ in range(self.dice.randint(2, 5)):
                self.dice.choice([*steps, self.pull, self.commit])()
            if self.dice.random() < 0.3:
                self.interrupt()
            else:
                self.main.event("Stop")
        self.commit()


@pytest.mark.parametrize("death_rate", [0, 0.3], ids=["whole", "killed"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_answers_agree_and_undo_leaves_the_peoples_work(guarded, seed, death_rate):
    dispatch.preload()
    repo = guarded(
        files={".gitignore": "data/\n", **{path: path + "\n" + numbered(LINES) for path in [*FREE, OWNED, SHARED]}}
    )
    repo.write("data/save.db", numbered(LINES))
    day = Day(repo, f"{seed} {death_rate}", death_rate)
    day.play()
    while "Nothing to undo in this work tree" not in (said := undo(repo)):
        print(said)
    assert {path: content for path, (_, content) in tree(repo).items()} == day.expected


def test_a_turn_whose_file_was_left_empty_by_a_kill_can_be_undone(repo, main):
    main.event("UserPromptSubmit")
    state = json.loads(repo.read(".git/guards/state.jsonl").splitlines()[-1])
    repo.write(f".git/guards/turns/{state['sessions']['s1'][0]}.jsonl", "")
    main.write("src/app.py")
    main.event("Stop")
    undo(repo)
    assert repo.read("src/app.py") == "print(1)\n"
