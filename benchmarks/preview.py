"""Preview against plain git and libyaml: many slow remotes, many changed files, and a large Unity scene."""

import json
import sys
import time
from functools import partial

from benchmarks.measure import heading, interleaved, peak_megabytes, report, scratch, timed
from guards.preview.changes import Changes
from guards.system.git import Git
from tests.preview.unity_files import behaviour, game_object, meta, scene
from tests.support.repo import Repo

PREVIEW = ["guards", "preview"]
DIFF = ["guards", "diff", "--json", "HEAD~..HEAD"]
LOOP = (
    "for r in . content/*; do git -C $r fetch -q; git -C $r log origin/main..; git -C $r diff --stat "
    "origin/main...; done"
)
EVENT_PASS = "import sys, yaml\nfor _ in yaml.parse(open(sys.argv[1], 'rb'), yaml.CBaseLoader): pass"


def many_repositories(make):
    game = make("game", {"guards.yaml": "version: 1\ncontent: content/*", ".gitignore": "content/\n"})
    for repo in [game, *(Repo.create(game.root / f"content/{n}", game.env, {"a.json": "{}"}) for n in range(19))]:
        remote = game.root.with_name(f"remote-{repo.root.name}")
        repo.sh(f"git init -q --bare {remote} && git remote add origin {remote} && git push -qu origin main")
        repo.git("config", "remote.origin.uploadpack", "sleep 0.2; git-upload-pack")
        repo.commit("Work", {"a.json": '{"hp": 1}'})
    heading("20 repositories, remotes with 200 ms of delay")
    jobs = {"shell loop": lambda _: timed(game, ["sh", "-c", LOOP]), "preview": lambda _: timed(game, PREVIEW)}
    report(interleaved(5, jobs), "shell loop")


def content(count, version, kinds):
    mobs = {f"mob{n}": {"hp": n, "speed": 2} for n in range(10)}
    mobs["mob3"]["hp"] += version
    texts = {
        "json": json.dumps(mobs, indent=1),
        "yaml": "".join(f"{name}:\n  hp: {mob['hp']}\n  speed: 2\n" for name, mob in mobs.items()),
        "csv": "id,hp,speed\n" + "".join(f"{name},{mob['hp']},2\n" for name, mob in mobs.items()),
        "txt": "".join(f"{name} has {mob['hp']}\n" for name, mob in mobs.items()),
    }
    files = {}
    for n in range(count):
        kind = kinds[n % len(kinds)]
        files[f"d{n // 100}/{n}.{kind}"] = texts[kind].replace("mob9", f"boss{n}")
    return files


def many_files(make, kinds):
    repos = {}
    for count in (500, 5000):
        repo = make(f"{count}-{'-'.join(kinds)}", content(count, 0, kinds))
        repo.with_remote()
        repo.commit("Rebalance", content(count, 1, kinds))
        repos[count] = repo
    jobs = {
        "git diff --stat, 5,000": lambda _: timed(repos[5000], ["git", "diff", "--stat", "origin/main", "HEAD"]),
        "preview --help": lambda _: timed(repos[500], [*PREVIEW, "--help"]),
        "preview, 500": lambda _: timed(repos[500], PREVIEW),
        "preview, 5,000": lambda _: timed(repos[5000], PREVIEW),
        "preview --json, 5,000": lambda _: timed(repos[5000], [*PREVIEW, "--json"]),
        "diff --json, 5,000": lambda _: timed(repos[5000], DIFF),
    }
    heading(f"Changed files: {', '.join(kinds)}")
    report(interleaved(9, jobs), "git diff --stat, 5,000")
    print(f"{peak_megabytes(repos[5000], [*PREVIEW, '--json']):6.1f} MB at most")


def unity_project(count):
    """Half are textures, and half are prefabs of five objects that use one of them."""
    files = {"Assets/Icon.cs": "", "Assets/Icon.cs.meta": meta("c" * 32)}
    for n in range(count // 2):
        folder = f"Assets/{n // 100}"
        icon = behaviour(12, 10, "c" * 32, f"hp: 1\n  icon: {{fileID: 21300000, guid: a{n:031}, type: 3}}")
        parts = [game_object(20 + 10 * part, f"Part {part}") for part in range(4)]
        files[f"{folder}/{n}.png"] = f"texture {n}"
        files[f"{folder}/{n}.png.meta"] = meta(f"a{n:031}")
        files[f"{folder}/{n}.prefab"] = scene(game_object(10, f"Mob {n}", components=[12]), icon, *parts)
        files[f"{folder}/{n}.prefab.meta"] = meta(f"b{n:031}")
    return files


def reference_check(make):
    files = unity_project(20_000)
    repo = make("references", {"guards.yaml": "version: 1"})
    repo.git("config", "gc.auto", "0")
    repo.commit("Assets", files)
    prefab = files["Assets/0/1.prefab"]
    changes = {
        "a value changed": {"Assets/0/1.prefab": prefab.replace("hp: 1", "hp: 2")},
        "a reference added": {"Assets/0/1.prefab": prefab.replace(f"a{1:031}", f"a{2:031}")},
    }
    commits = {name: repo.commit(name, change) for name, change in changes.items()}
    for name, paths in (
        ("a used texture deleted", "Assets/0/5.png*"),
        ("100 used textures deleted", "Assets/1/*.png*"),
    ):
        repo.git("rm", "-q", paths)
        commits[name] = repo.commit(name)
    repo.git("repack", "-adq", timeout=900)

    def check(commit, _):
        found = Changes(Git(str(repo.root), repo.env), commit + "~", commit)
        start = time.perf_counter()
        found.check_references()
        return time.perf_counter() - start

    jobs = {"git grep": lambda _: timed(repo, ["git", "grep", "-l", "-F", f"a{5:031}", "HEAD"])}
    heading("The reference check among 20,000 Unity assets")
    report(interleaved(3, jobs | {name: partial(check, commit) for name, commit in commits.items()}), "git grep")


def crowd(megabytes, moved_every=None):
    """A scene of that size, in which every n-th object has moved."""
    count = megabytes * 1_000_000 // len(game_object(100_000, "Enemy 10000"))
    moved = range(0, count, moved_every) if moved_every else ()
    return scene(*(game_object(100_000 + n * 10, f"Enemy {n}", x=int(n in moved)) for n in range(count)))


def large_scene(make, title, moved_every):
    repos = {}
    for megabytes in (2, 20):
        repo = make(f"scene-{megabytes}-{moved_every}", {"Main.unity": crowd(megabytes)})
        repo.commit("Move", {"Main.unity": crowd(megabytes, moved_every)})
        repos[megabytes] = repo
    # Unity names its tag once for all documents, and libyaml wants it for each.
    plain = repos[20].root.with_name("plain.yaml")
    plain.write_text(crowd(20).replace("!u!", "!"))
    jobs = {
        "libyaml's events, one side of 20 MB": lambda _: timed(repos[20], [sys.executable, "-c", EVENT_PASS, plain]),
        "diff, 2 MB": lambda _: timed(repos[2], DIFF),
        "diff, 20 MB": lambda _: timed(repos[20], DIFF),
    }
    heading(f"A Unity scene, {title}")
    report(interleaved(3, jobs), "libyaml's events, one side of 20 MB")
    print(f"{peak_megabytes(repos[20], DIFF):6.1f} MB at most")


if __name__ == "__main__":
    with scratch() as make_repository:
        many_repositories(make_repository)
        for chosen in (["json", "yaml", "csv", "txt"], ["json"]):
            many_files(make_repository, chosen)
        reference_check(make_repository)
        large_scene(make_repository, "one object in 100 moved", 100)
        large_scene(make_repository, "every object moved", 1)
