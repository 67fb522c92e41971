from __future__ import annotations

from pathlib import Path

import click

from guards.cli import progress
from guards.cli.common import current_tree, json_option, print_json, warn
from guards.preview import push_preview, terminal
from guards.preview.model import PushPreview

timeout_option = click.option(
    "--timeout", type=click.FloatRange(0.1), default=30, show_default=True, help="Seconds to wait for each remote."
)


@click.command("preview")
@click.option(
    "--html", "page", type=click.Path(dir_okay=False, path_type=Path), help="Also write one self-contained page."
)
@click.option("--no-fetch", is_flag=True, help="Compare with the remotes as they were last fetched.")
@timeout_option
@json_option
def command(page: Path | None, no_fetch: bool, timeout: float, as_json: bool) -> int:
    """Show what a push would send, what that replaces, and whose changes are coming the other way.

    It pushes nothing. Never force a push over somebody else's commits.
    """
    run = None if page or as_json else terminal.MAX_FILES
    preview = make(push_preview.PreviewOptions(not no_fetch, timeout, page is not None, run))
    if page:
        from guards.preview.page import render  # Jinja is slow to import

        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(render(preview), encoding="utf-8")
        warn(f"Wrote {page}")
    if as_json:
        print_json(preview.as_json())
    else:
        terminal.show(preview)
    return preview.exit_code


def make(options: push_preview.PreviewOptions) -> PushPreview:
    with progress.bar("Repositories") as advance:
        return push_preview.build(current_tree(), options, advance)
