"""Random turns over a person's uncommitted work. Undoing them in reverse gives back the tree."""

import itertools
import os
import random
import shlex
import sys

import pytest

from guards.hooks import dispatch
from guards.system.invocation import Invocation
from tests.support.agent import Agent, Reply
from tests.undo.support import tree, turns, undo

PATHS = ["a.txt", "b.bin", "src/app.py", "src/deep/c d.txt", "docs/é.md", "docs/-n", "run.sh"]
FOLDERS = ["src", "docs", "src/deep"]
DESTRUCTIVE = [
    "git reset -q --hard",
    "git reset -q --hard && git clean -fdq",
    "git checkout -q .",
    "git clean -fdq",
    "git stash -uq",
    "git stash -q && git stash drop -q",
    "git add -A && git commit -qm Work",
    "git add -A && git commit -qm Work && git reset -q --hard HEAD~",
]
KILLED = 137
SEEDS = int(os.environ.get("GUARDS_TEST_SEEDS", "3"))


class MortalAgent(Agent):
    """Runs each hook in a fork of this process, which may die with no clean-up at one of its calls into C."""

    def __init__(self, repo, name, mortal):
        super().__init__(repo, name)
        self.mortal = mortal

    def event(self, event, **fields):
        steps = self.mortal(event)
        invocation = Invocation(("hook", "claude"), self.repo.env | self.markers, str(self.repo.root), os.getpid())
        payload = self.payload(event, **fields).encode()
        child = os.fork()
        if child == 0:
            try:
                die_after(steps)
                os._exit(dispatch.respond(invocation, payload).code)
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, KILLED)
        self.mortal.has_died(code == KILLED)
        return Reply(0, "", {})  # some hosts run the tool whatever became of its hook


class Mortality:
    """Kills hooks, but never two in a row: a call that none of its hooks saw cannot be told from a person's save."""

    def __init__(self, dice, chance):
        self.dice = dice
        self.chance = chance
        self.is_spared = True  # nor the first, which alone can keep the person's work
        self.deaths = 0

    def __call__(self, event):
        if self.is_spared or self.dice.random() >= self.chance:
            return None
        return self.dice.randrange(1, 500 if event in ("Stop", "UserPromptSubmit") else 120)

    def has_died(self, is_dead):
        self.is_spared = is_dead
        self.deaths += is_dead


def die_after(steps):
    counter = itertools.count()

    def count(_frame, kind, function):
        is_a_system_call = kind == "c_call" and getattr(function, "__module__", "") in ("posix", "_io", "io")
        if is_a_system_call and next(counter) == steps:
            os._exit(KILLED)

    if steps:
        sys.setprofile(count)


def command(dice):
    path, other = (shlex.quote("./" + each) for each in dice.sample(PATHS, 2))
    room = f'mkdir -p "$(dirname {path})"; '
    return dice.choice(
        [
            f"{room}echo {dice.random()} > {path}",
            f"{room}printf '\\r\\n\\0{dice.random()}' >> {path}",
            f"{room}mv {other} {path}",
            f"{room}ln -sfn nowhere-{dice.randrange(3)}/x {path}",
            f"rm -f {path}",
            f"rm -rf {dice.choice(FOLDERS)}",
            f"chmod {dice.choice(['755', '644'])} {path}",
            dice.choice(DESTRUCTIVE),
            dice.choice(DESTRUCTIVE),
        ]
    )


def play_a_call(agent, dice):
    path = dice.choice(PATHS)
    way = dice.random()
    if way < 0.25 and not (agent.repo.root / path).is_symlink():
        agent.write(path, f"{dice.random()}\n")
    elif way < 0.6:
        agent.bash(command(dice))
    else:
        agent.script(command(dice))


@pytest.mark.parametrize("chance", [0])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_undoing_in_reverse_gives_back_the_tree(guarded, seed, chance):
    dice = random.Random(seed)
    dispatch.preload()
    repo = guarded(files={path: f"{path}\n" for path in dice.sample(PATHS, 4)})
    for path in dice.sample(PATHS, 4):
        repo.write(path, dice.randbytes(20)).chmod(dice.choice([0o600, 0o644, 0o755]))
    before = tree(repo)
    mortality = Mortality(dice, chance)
    agents = [MortalAgent(repo, name, mortality) for name in (None, "coder")]
    for number in range(4):
        agents[0].event("UserPromptSubmit", prompt="Go on")
        if number == 3:  # random calls may all come to nothing
            agents[0].write("last.txt")
        for _ in range(dice.randint(1, 4)):
            play_a_call(dice.choice(agents), dice)
        agents[0].event("Stop")
    assert bool(mortality.deaths) == bool(chance)
    for each in turns(repo):
        undo(repo, each["id"])
    assert tree(repo) == before
