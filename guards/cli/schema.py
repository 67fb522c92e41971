from __future__ import annotations

import json

import click

from guards.policy import keys


@click.command("schema")
def command() -> int:
    """Print the JSON Schema of guards.yaml, for editors."""
    click.echo(json.dumps(keys.schema(), indent=2))
    return 0
