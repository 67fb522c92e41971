"""A project's tools that run a command in its environment, and those that can take the hooks out."""

from __future__ import annotations

from guards.shell import evasions
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

# The words after which each one runs a command.
_RUNNERS = {
    **dict.fromkeys(("npx", "bunx", "uvx"), ("",)),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda"), ("run",)),
    **dict.fromkeys(("bundle", "npm", "pnpm", "yarn"), ("exec", "dlx")),
}
_VALUED = "-p -c -n --call --package --with --python --from --extra --group --spec --env-file --project --name"
_ELSEWHERE = "--directory -C --filter --cwd --prefix"


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    shell.hide()
    if name not in _RUNNERS:
        _hook_tool(shell, name, arguments)
        return None
    if name in ("npm", "pnpm", "yarn") and arguments[:1] == ["init"] and not Options(arguments[1:]).operands:
        shell.write("package.json", f"{name} init")
    if "" not in _RUNNERS[name] and "".join(arguments[:1]) not in _RUNNERS[name]:
        return None
    options = Options(arguments["" not in _RUNNERS[name] :], f"{_VALUED} {_ELSEWHERE}", stops=True)
    argv = ["sh", "-c", options.value("-c --call")] if options.has("-c --call") else options.operands
    if not argv or options.has(f"{_ELSEWHERE} -r --recursive -w --workspace"):
        return None
    program = argv[0].rpartition("@")[0] or argv[0]
    return shell.borrowing(["python" if program == "-" else program, *argv[1:]], stdin)


def _hook_tool(shell: Machine, name: str, arguments: list[str]) -> None:
    verb = "".join(arguments[:1]) if not {"--help", "-h"} & set(arguments) else ""
    if verb == "uninstall":
        shell.evade(f"`{name} uninstall` takes the hooks out")
    if name == "guards":
        evasions.before_hooks(shell)
        if verb == "hook" and arguments[1:2] != ["pre-commit"]:
            shell.evade("`guards hook` is for hosts and git, and writes the guard's state")
