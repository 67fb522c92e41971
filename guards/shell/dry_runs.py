"""Recognises runs that change nothing, such as `--version`, `--check` or a dry run."""

from __future__ import annotations

_COMMON_FLAGS = frozenset(
    "--version --help --dry-run --dryrun --dry-run=client --dry-run=server --dry-run=true --check --check-only "
    "--diff --list-different --noEmit --verify-no-changes --fix-dry-run".split()
)
_SOLE_ARGUMENTS = ("-v", "-V", "-version", "version", "help")
_FINAL_ARGUMENTS = ("-h", "-help")  # before a value, `-h` names a host
_WRITE_FLAGS = frozenset(("--write", "-w"))
# Flags that mean a dry run only to these tools.
_DRY_RUN_FLAGS = {
    "make gmake": "-n -q --just-print --recon --question",
    "mise rsync": "-n",
    "go": "-n -diff",
    "isort": "-c",
    "yapf autopep8": "-d",
    "clang-format": "-n",
    "terraform tofu": "-check -write=false",
    "uv": "--check-exists",
}
# These print their result, unless they are given one of the options.
_REQUIRED_WRITE_FLAGS = {
    "gofmt gofumpt goimports shfmt": "-w --write",
    "prettier": "-w --write",
    "eslint stylelint markdownlint": "--fix -o --output-file --cache",
    "biome": "--write --fix --apply --apply-unsafe init migrate",
    "autopep8 yapf clang-format": "-i --in-place -ri -ir",
}
# Subcommands that change no file of the project.
_SUBCOMMANDS = {
    "npm pnpm yarn": "ls,list,view,info,outdated,why,explain,search,whoami,root,bin,config get,help",
    "bun": "outdated,pm ls,why,info",
    "pip": "list,show,freeze,check,help",
    "uv": "pip list,pip show,pip freeze,pip tree,pip check,python list,python find,self version,cache dir,help",
    "poetry": "show,check,env info,help",
    "cargo": "search,help",
    "go": "version,env,doc,vet,mod why,mod graph,mod verify,help",
    "dprint": "check",
    "mise": "ls,list,current",
}
# These only list or report, unless another word follows.
_BARE_SUBCOMMANDS = {"npm pnpm yarn bun": "audit run", "uv poetry": "version"}


def _by_name(table: dict[str, str], separator: str = " ") -> dict[str, frozenset[str]]:
    return {name: frozenset(words.split(separator)) for names, words in table.items() for name in names.split()}


_DRY_RUN_FLAGS_OF = _by_name(_DRY_RUN_FLAGS)
_REQUIRED_WRITE_FLAGS_OF = _by_name(_REQUIRED_WRITE_FLAGS)
_SUBCOMMANDS_OF = _by_name(_SUBCOMMANDS, ",")
_BARE_SUBCOMMANDS_OF = _by_name(_BARE_SUBCOMMANDS)


def is_dry_run(name: str, arguments: list[str]) -> bool:
    """Whether the program only reports, and so cannot be the cause of a changed file."""
    if _is_help_or_version(arguments):
        return True
    if name in _REQUIRED_WRITE_FLAGS_OF and not _has_any_flag(_REQUIRED_WRITE_FLAGS_OF[name], arguments):
        return True
    if not _COMMON_FLAGS.isdisjoint(arguments):
        return _WRITE_FLAGS.isdisjoint(arguments) or "--dry-run" in arguments or "--help" in arguments
    if name in _DRY_RUN_FLAGS_OF and not _DRY_RUN_FLAGS_OF[name].isdisjoint(arguments):
        return True
    return _is_query(name, arguments)


def _is_help_or_version(arguments: list[str]) -> bool:
    if len(arguments) == 1 and arguments[0] in _SOLE_ARGUMENTS:
        return True
    return bool(arguments) and arguments[-1] in _FINAL_ARGUMENTS


def _is_query(name: str, arguments: list[str]) -> bool:
    words = [word for word in arguments if not word.startswith("-")]
    if " ".join(words) in _BARE_SUBCOMMANDS_OF.get(name, ()):
        return "--fix" not in arguments
    subcommands = _SUBCOMMANDS_OF.get(name, frozenset())
    return " ".join(words[:1]) in subcommands or " ".join(words[:2]) in subcommands


def _has_any_flag(options: frozenset[str], arguments: list[str]) -> bool:
    for word in arguments:
        if word.partition("=")[0] in options:
            return True
        is_cluster = word.startswith("-") and word[1:].isalpha()
        if is_cluster and any("-" + letter in options for letter in word[1:]):
            return True
    return False
