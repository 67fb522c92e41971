"""Finds the command, and turns failures into exit codes."""

from __future__ import annotations

import difflib
import importlib
import os
import sys
import traceback

import click

from guards import __version__
from guards.cli.common import invocation, warn
from guards.core.errors import OK, UNCHECKED, USAGE, GuardsError, RefusedError
from guards.system.git import forget_repository_variables
from guards.tracking import actor

# The sections of `guards --help`.
GROUPS = {
    "Set up": ("demo", "init", "install", "doctor", "uninstall", "completion"),
    "Query the map": ("explain", "check", "lint", "docs", "schema"),
    "Review and undo agents' work": ("status", "changes", "log", "undo", "restore"),
    "Approve, as a person": ("allow", "accept", "approve", "pause", "resume"),
    "Review and push": ("diff", "preview", "push"),
    "Verify": ("spec", "cert", "rig", "audit"),
    "For hosts and tools": ("mcp", "server", "hook"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


class _LazyGroup(click.Group):
    """Imports `guards.cli.NAME` only when that command is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"guards.cli.{cmd_name}").command
        command.short_help = " ".join((command.help or "").partition("\n\n")[0].split())  # click would cut it
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            rows = []
            for name in names:
                command = self.get_command(ctx, name)
                if command and not command.hidden:
                    rows.append((name.ljust(width), command.short_help or ""))
            with formatter.section(title):
                formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            near = difflib.get_close_matches(args[0], COMMANDS, n=1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {near[0]!r}?" if near else ""))
        return super().resolve_command(ctx, args)


@click.group("guards", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="guards %(version)s")
def cli() -> None:
    """Limit what coding agents may change, read and run, as guards.yaml says.

    Exit codes: 0 success, 1 a check failed, 2 refused by the map, 3 could not be checked, 64 wrong usage.
    """


def run_cli(arguments: list[str]) -> int:
    invocation()
    forget_repository_variables(os.environ)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        return int(cli.main(arguments, prog_name="guards", standalone_mode=False) or OK)
    except click.ClickException as error:  # click's own code is 2, which hosts read as a refusal
        error.show()
        return USAGE
    except RefusedError as error:
        warn(f"guards: {error}\n{actor.why_an_agent(invocation())}".rstrip())
        return error.exit_code
    except GuardsError as error:
        warn(f"guards: {error}")
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        warn("guards: interrupted")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return UNCHECKED
    except OSError as error:
        warn(f"guards: {error}")
        return UNCHECKED
    except Exception:
        warn(f"{traceback.format_exc()}guards {__version__}: this is a bug in Guards; nothing was checked.")
        return UNCHECKED
