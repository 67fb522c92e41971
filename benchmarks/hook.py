"""The registered hook command as a whole process, against `python -c pass` and a bash+jq hook."""

import os

from benchmarks.measure import BARE, heading, interleaved, peak_megabytes, report, scratch, timed
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP

BASH_HOOK = """\
input=$(cat)
path=$(jq -r '.tool_input.file_path // empty' <<<"$input")
role=$(jq -r '.agent_type // "main"' <<<"$input")
case "${path#"$PWD"/}" in
hooks/*)
    if [ "$role" != team-lead ]; then
        echo "$role may not change $path" >&2
        exit 2
    fi ;;
esac
"""
SPEC = {"specs/leash.md": "---\npaths: /bound/\n---\n" + "A mob stays near home.\n" * 40}
INLINE = ("""python3 -c 'open("a", "w")'""", """node -e 'require("fs").rmSync("a")'""")
HOST = {"CLAUDE_PID": str(os.getpid())}


def hook(repo, tool, given, code=0, role=None, event="PreToolUse", new_context=False):
    """Times one event of a call. The call's other event runs too, untimed."""

    def job(number):
        agent, seconds = Agent(repo, role, session=f"s{number}" if new_context else "s"), {}
        for name in ("PreToolUse", "PostToolUse")[: 1 if code else 2]:
            payload = agent.payload(name, tool_name=tool, tool_input=given, tool_use_id=str(number))
            seconds[name] = timed(repo, ["sh", "-c", agent.command_for(name, tool)], payload, code, HOST)
        return seconds[event]

    return job


def edit(repo, path, **options):
    return hook(repo, "Edit", {"file_path": f"{repo.root}/{path}", "old_string": "a", "new_string": "b"}, **options)


def edits(make):
    small = make("small", {**FILES, **SPEC, "guards.yaml": MAP})
    entries = "".join(f"  - paths: {[f'/area{n}/part{m}/**/*.py' for m in range(5)]}\n" for n in range(200))
    documents = {f"rules/r{n}.md": f"---\npaths: /area{n}/\n---\nText\n" for n in range(199)}
    large = make("large", {**FILES, **SPEC, **documents, "guards.yaml": MAP + entries})
    payload = Agent(small).payload("PreToolUse", tool_name="Edit", tool_input={"file_path": f"{small.root}/src/app.py"})
    jobs = {
        "python -c pass": lambda _: timed(small, BARE),
        "bash+jq": lambda _: timed(small, ["bash", "-c", BASH_HOOK], payload),
    }
    for label, repo in (("", small), (", 1,000 patterns and 200 documents", large)):
        jobs["allowed edit" + label] = edit(repo, "src/app.py")
        jobs["owner's edit" + label] = edit(repo, "hooks/x.sh", role="team-lead")
        jobs["refusal" + label] = edit(repo, "hooks/x.sh", code=2)
        jobs["reminder" + label] = edit(repo, "bound/a.py", new_context=True)
    heading("File tools")
    report(interleaved(100, jobs), "python -c pass")
    command = Agent(large).command_for("PreToolUse", "Edit")
    print(f"{peak_megabytes(large, ['sh', '-c', command], payload):6.1f} MB at most")


def shell(make):
    owned = make("owned", {**FILES, "guards.yaml": MAP, **{f"hooks/d{n // 20}/{n}.sh": str(n) for n in range(200)}})
    tree = {f"p{n // 1000}/d{n // 20}/{n}.{'py' if n % 25 else 'md'}": str(n) for n in range(50_000)}
    large = make("tree", {**tree, "guards.yaml": "version: 1\nowners: [{paths: '*.md'}]"})
    jobs = {"python -c pass": lambda _: timed(owned, BARE)}
    for label, repo in (("200 owned files", owned), ("2,000 owned of 50,000", large)):
        for command in ("npm test 2>&1 | tail -5", "git status && grep -rn x ."):
            for event in ("PreToolUse", "PostToolUse"):
                jobs[f"{label}, `{command}`, {event}"] = hook(repo, "Bash", {"command": command}, event=event)
    for command in INLINE:
        jobs[f"200 owned files, `{command}`, PreToolUse"] = hook(owned, "Bash", {"command": command})
    heading("Shell calls")
    report(interleaved(60, jobs), "python -c pass")


def commit_gate(make):
    repo = make("gate", {**FILES, **SPEC, "guards.yaml": MAP})

    def job(number):
        repo.sh(
            f"echo {number} > hooks/x.sh; mkdir -p bound; echo {number} > bound/a; git add -A; echo x > .git/message"
        )
        return timed(repo, [".git/hooks/pre-commit"]) + timed(repo, [".git/hooks/prepare-commit-msg", ".git/message"])

    heading("A person's commit")
    report(interleaved(40, {"python -c pass": lambda _: timed(repo, BARE), "both commit hooks": job}), "python -c pass")


if __name__ == "__main__":
    with scratch() as make_repository:
        for part in (edits, shell, commit_gate):
            part(make_repository)
