from __future__ import annotations

import os

import click

from guards.cli.common import current_repo, current_tree, json_option, print_json, say
from guards.core.errors import OK, RED
from guards.core.text import pluralize
from guards.policy.lint import lint
from guards.policy.problems import ERROR
from guards.system import worktree
from guards.verification.specs import linting


@click.command("lint")
@json_option
def command(as_json: bool) -> int:
    """Check the map and its documents for errors and likely mistakes."""
    tree = current_tree()
    if not os.path.lexists(tree.map_path):
        tree = worktree.at(current_repo().map_root, tree.invocation) or tree
    problems, policy = lint(tree)
    problems += linting.problems(tree, policy)
    errors = sum(problem.level == ERROR for problem in problems)
    if as_json:
        print_json({"problems": [problem.as_json() for problem in problems]})
    elif problems:
        for problem in problems:
            say(f"{problem.location}: {problem.level}: {problem.text}")
        say(f"{pluralize(errors, 'error')}, {pluralize(len(problems) - errors, 'warning')}.")
    else:
        say("The map is sound.")
    return RED if errors else OK
