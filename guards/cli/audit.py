"""`guards audit`."""

from __future__ import annotations

import os

import click

from guards.cli.common import current_repo, invocation, json_option, warn
from guards.core.errors import GuardsError
from guards.core.text import escape_controls, pluralize
from guards.verification.audit import pipeline, rendering, settings


@click.command("audit")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--changed", is_flag=True, help="Only files with uncommitted changes.")
@click.option("--format", "style", type=click.Choice(list(rendering.FORMATS)), default="text", show_default=True)
@click.option("--parallel", type=click.IntRange(1), help="How many agents run at once. Default: the map's, else 3.")
@click.option(
    "--budget", type=click.FloatRange(0), metavar="USD", help="What the run may spend. Default: the map's, else 10."
)
@json_option
def command(
    paths: tuple[str, ...], changed: bool, style: str, parallel: int | None, budget: float | None, as_json: bool
) -> int:
    """Have read-only agents review files. A finding counts only if a second agent confirms it."""
    repo = current_repo()
    chosen = pipeline.select_files(repo, list(paths), changed)
    if not chosen:
        raise GuardsError("there is no file to audit, so nothing was checked.")
    limits = settings.of(repo.policy, parallel, budget)
    audit = pipeline.Audit(repo, limits, lambda line: warn(escape_controls(line)))
    report_path = os.path.relpath(audit.report_path, invocation().cwd)
    warn(f"Auditing {pluralize(len(chosen), 'file')} for at most ${limits.budget:g}. Report: {report_path}")
    report = audit.run(chosen)
    click.echo(rendering.FORMATS["json" if as_json else style](report))
    return report.exit_code
