from __future__ import annotations

import click

from guards.cli.common import print_json
from guards.mapfile import keys


@click.command("schema")
def command() -> int:
    """Print the JSON Schema of guards.yaml, for editors."""
    print_json(keys.schema())
    return 0
