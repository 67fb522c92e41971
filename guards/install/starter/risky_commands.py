"""The starter's `commands` entries: what cannot be taken back, for each stack that the repository uses."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

from guards.core.command_match import matches
from guards.core.wildcards import escaped
from guards.install.starter import tasks
from guards.install.starter.inventory import Inventory, ToolSigns

_INFRASTRUCTURE = "It changes live infrastructure."
_DATABASE = "It destroys a database's data."
_PUBLISHING = "A published version cannot be replaced."
_GITHUB = "It bypasses review, or cannot be undone on GitHub."
_HISTORY = "It rewrites the branch that everybody builds on."


class _Risk(NamedTuple):
    why: str
    commands: str  # separated by commas
    signs: ToolSigns


_RISKS = (
    _Risk(_INFRASTRUCTURE, "terraform apply, terraform destroy, terraform state rm", ToolSigns("*.tf")),
    _Risk(_INFRASTRUCTURE, "tofu apply, tofu destroy, tofu state rm", ToolSigns("*.tf *.tofu")),
    _Risk(_INFRASTRUCTURE, "terragrunt apply, terragrunt destroy", ToolSigns("terragrunt.hcl")),
    _Risk(_INFRASTRUCTURE, "pulumi up, pulumi destroy", ToolSigns("Pulumi.y*ml")),
    _Risk(_INFRASTRUCTURE, "cdk deploy, cdk destroy", ToolSigns("cdk.json")),
    _Risk(_INFRASTRUCTURE, "serverless deploy, serverless remove", ToolSigns("serverless.y*ml")),
    _Risk(_INFRASTRUCTURE, "kubectl delete, kubectl drain", ToolSigns("kustomization.y*ml Chart.yaml k8s/", "kubectl")),
    _Risk(_INFRASTRUCTURE, "helm uninstall", ToolSigns("Chart.yaml helmfile.y*ml")),
    _Risk(_INFRASTRUCTURE, "fly* deploy, fly* destroy", ToolSigns("fly.toml")),
    _Risk(_INFRASTRUCTURE, "vercel --prod", ToolSigns("vercel.json")),
    _Risk(_DATABASE, "prisma migrate reset, prisma db push --force-reset", ToolSigns("schema.prisma")),
    _Risk(_DATABASE, "prisma db push --accept-data-loss", ToolSigns("schema.prisma")),
    _Risk(_DATABASE, "drizzle-kit push --force", ToolSigns("drizzle.config.*")),
    _Risk(_DATABASE, "supabase db reset", ToolSigns("**/supabase/config.toml")),
    _Risk(_DATABASE, "rails db:drop, rails db:reset, rake db:drop, rake db:reset", ToolSigns("**/bin/rails")),
    _Risk(_DATABASE, "manage.py flush, manage.py reset_db", ToolSigns("manage.py")),
    _Risk(_DATABASE, "alembic downgrade base", ToolSigns("alembic.ini")),
    _Risk(_DATABASE, "php artisan migrate:fresh, php artisan migrate:reset, php artisan db:wipe", ToolSigns("artisan")),
    _Risk(_DATABASE, "mix ecto.drop, mix ecto.reset", ToolSigns("**/priv/repo/")),
    _Risk(_DATABASE, "docker volume prune, docker system prune --volumes", ToolSigns("{docker-,}compose.y*ml")),
    _Risk(_PUBLISHING, "npm publish, npm unpublish", ToolSigns("package.json")),
    _Risk(_PUBLISHING, "pnpm publish", ToolSigns("pnpm-lock.yaml")),
    _Risk(_PUBLISHING, "yarn publish, yarn npm publish", ToolSigns("yarn.lock")),
    _Risk(_PUBLISHING, "bun publish", ToolSigns("bun.lock*")),
    _Risk(_PUBLISHING, "changeset publish", ToolSigns("/.changeset/")),
    _Risk(_PUBLISHING, "twine upload, uv publish", ToolSigns("pyproject.toml setup.py")),
    _Risk(_PUBLISHING, "poetry publish", ToolSigns("poetry.lock")),
    _Risk(_PUBLISHING, "cargo publish, cargo yank", ToolSigns("Cargo.toml")),
    _Risk(_PUBLISHING, "gem push, gem yank", ToolSigns("*.gemspec")),
    _Risk(_PUBLISHING, "mvn* deploy", ToolSigns("pom.xml")),
    _Risk(_PUBLISHING, "dotnet nuget push", ToolSigns("*.csproj")),
)
_GITHUB_COMMANDS = ["gh pr merge --admin", "gh repo delete", "gh release delete"]
_TEST_TASK = re.compile(r"(?:^|[-_:]|^pre|^post)(?:tests?|e2e)(?![a-z])")


def entries(inventory: Inventory) -> list[dict[str, object]]:
    """Return one entry for each reason. What the project's own test tasks run is routine there, and is left out."""
    branch = shlex.quote(escaped(_default_branch(inventory)))
    by_reason = {_HISTORY: [f"git push --force* {branch}", f"git push --delete {branch}", "git push --mirror"]}
    if ".github" in inventory.folders or "github.com" in inventory.git.text("remote", "-v"):
        by_reason[_GITHUB] = _GITHUB_COMMANDS
    routine = _commands_of_test_tasks(inventory)
    for risk in _RISKS:
        if inventory.uses(risk.signs):
            for pattern in risk.commands.split(", "):
                if not any(matches(pattern, argv) for argv in routine):
                    by_reason.setdefault(risk.why, []).append(pattern)
    return [{"match": patterns, "others": "ask", "why": why} for why, patterns in by_reason.items()]


def _default_branch(inventory: Inventory) -> str:
    """Return the remote's default branch, else a local one with a usual name, else the current one."""
    git = inventory.git
    if remote_ref := git.default_branch():
        return remote_ref.split("/", 3)[3]  # after refs/remotes/NAME/
    usual = (name for name in ("main", "master", "trunk") if git.commit_id(f"refs/heads/{name}"))
    return next(usual, "") or git.text("branch", "--show-current") or "main"


def _commands_of_test_tasks(inventory: Inventory) -> list[list[str]]:
    """Return every tail of each command's words, since a wrapper such as `dotenv --` may come first."""
    code = "\n".join(task.code for task in tasks.find(inventory) if _TEST_TASK.search(task.name))
    commands = [command.lstrip("@").split() for command in re.split(r"[\n;&|]", code)]
    return [words[start:] for words in commands for start in range(len(words))]
