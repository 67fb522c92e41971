"""Preview against plain git: many slow remotes, and many changed files."""

import json

from benchmarks.measure import heading, interleaved, peak_megabytes, report, scratch, timed
from tests.support.repo import Repo

PREVIEW = ["guards", "preview"]
LOOP = (
    "for r in . content/*; do git -C $r fetch -q; git -C $r log origin/main..; git -C $r diff --stat "
    "origin/main...; done"
)


def many_repositories(make):
    game = make("game", {"guards.yaml": "version: 1\ncontent: content/*", ".gitignore": "content/\n"})
    for repo in [game, *(Repo.create(game.root / f"content/{n}", game.env, {"a.json": "{}"}) for n in range(19))]:
        remote = game.root.with_name(f"remote-{repo.root.name}")
        repo.sh(f"git init -q --bare {remote} && git remote add origin {remote} && git push -qu origin main")
        repo.git("config", "remote.origin.uploadpack", "sleep 0.2; git-upload-pack")
        repo.commit("Work", {"a.json": '{"hp": 1}'})
    heading("20 repositories, remotes with 200 ms of delay")
    report(
        interleaved(
            5, {"shell loop": lambda _: timed(game, ["sh", "-c", LOOP]), "preview": lambda _: timed(game, PREVIEW)}
        ),
        "shell loop",
    )


def content(count, version, kinds):
    mobs = {f"mob{n}": {"hp": n + (version if n == 3 else 0), "speed": 2} for n in range(10)}
    texts = {
        "json": json.dumps(mobs, indent=1),
        "yaml": "".join(f"{name}:\n  hp: {mob['hp']}\n  speed: 2\n" for name, mob in mobs.items()),
        "csv": "id,hp,speed\n" + "".join(f"{name},{mob['hp']},2\n" for name, mob in mobs.items()),
        "txt": "".join(f"{name} has {mob['hp']}\n" for name, mob in mobs.items()),
    }
    return {
        f"d{n // 100}/{n}.{kinds[n % len(kinds)]}": texts[kinds[n % len(kinds)]].replace("mob9", f"boss{n}")
        for n in range(count)
    }


def many_files(make, kinds):
    repos = {}
    for count in (500, 5000):
        repos[count] = repo = make(f"{count}-{'-'.join(kinds)}", content(count, 0, kinds))
        repo.with_remote()
        repo.commit("Rebalance", content(count, 1, kinds))
    jobs = {"git diff --stat, 5,000": lambda _: timed(repos[5000], ["git", "diff", "--stat", "origin/main", "HEAD"])}
    jobs |= {f"preview, {count:,}": lambda _, repo=repo: timed(repo, PREVIEW) for count, repo in repos.items()}
    jobs["preview --json, 5,000"] = lambda _: timed(repos[5000], [*PREVIEW, "--json"])
    heading(f"Changed files: {', '.join(kinds)}")
    report(interleaved(15, jobs), "git diff --stat, 5,000")
    print(f"{peak_megabytes(repos[5000], [*PREVIEW, '--json']):6.1f} MB at most")


if __name__ == "__main__":
    with scratch() as make_repository:
        many_repositories(make_repository)
        for chosen in (["json", "yaml", "csv", "txt"], ["json"]):
            many_files(make_repository, chosen)
