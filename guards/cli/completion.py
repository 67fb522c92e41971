from __future__ import annotations

import click
from click import shell_completion

_SHELLS = {
    "bash": shell_completion.BashComplete,
    "zsh": shell_completion.ZshComplete,
    "fish": shell_completion.FishComplete,
}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> int:
    """Print the completion script. In ~/.bashrc: eval "$(guards completion bash)"."""
    click.echo(_SHELLS[shell](context.find_root().command, {}, "guards", "_GUARDS_COMPLETE").source())
    return 0
