"""How common programs parse their arguments, as far as command patterns need it."""

import re

# Options whose value is the next word, by program or by program and subcommand.
VALUE_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git am": "-p --exclude --include --directory",
    "git apply": "-p -C --exclude --include --directory",
    "git archive": "-o --output --prefix --format",
    "git checkout": "-b -B --orphan",
    "git cherry-pick": "-m -X --mainline",
    "git clean": "-e --exclude",
    "git clone": "-b -o -c --branch --depth --origin --reference --config --filter",
    "git commit": "-m -F -C -c -t -S? -u? --message --file --author --date --trailer --fixup --squash "
    "--reuse-message --reedit-message --cleanup",
    "git config": "-f --file --type --default",
    "git format-patch": "-o --output-directory --output",
    "git grep": "-e -f -A -B -C -m -O?",
    "git history": "-m --message --update-refs",
    "git interpret-trailers": "--trailer",
    "git log": "-n -S -G --grep --author",
    "git merge": "-m -F -s -X --message --strategy --strategy-option",
    "git push": "-o --push-option --repo",
    "git rebase": "-x -s -X --exec --onto",
    "git restore": "-s --source",
    "git revert": "-m -X --mainline",
    "git stash": "-m --message",
    "git switch": "-c -C --create",
    "git tag": "-m -F -u --message",
    "git worktree": "-b -B --reason",
    "kubectl": "-n -f -l -o -c -s -v --namespace --context --cluster --kubeconfig --user --server --filename "
    "--selector --as --as-group --token --request-timeout",
    "helm": "-n -f --namespace --kube-context --kubeconfig --values --set",
    "docker": "-H -c -l --host --context --config --log-level",
    "docker compose": "-f -p --file --project-name --profile --env-file --project-directory --ansi --progress "
    "--parallel",
    "aws": "--profile --region --output --endpoint-url --query --color --ca-bundle --cli-read-timeout "
    "--cli-connect-timeout --cli-binary-format",
    "gcloud": "--project --account --configuration --region --zone --format",
    "gh": "-R -t -b --repo --title --body",
    "npm": "-w -C --workspace --prefix --registry --tag --loglevel --access --otp --userconfig --cache",
    "pnpm": "-C -F --dir --filter --tag --loglevel --reporter --access",
    "yarn": "--cwd",
    "prisma": "-n --name --schema",
    "cargo": "-p -Z --package --manifest-path --config",
    "uv": "--directory --project",
    "pip": "--proxy --python --cache-dir --cert --timeout --retries --log",
    "make": "-C -f --directory --file",
    "curl": "-X -d -H -o -u -F -T -A -b -c -e -m -w -x --request --data --header --output --user --form --upload-file",
    "sed": "-e -f --expression --file",
    "psql": "-c -d -f -h -p -U --command --dbname --file --host --port --username",
    "mysql": "-e -D -h -P -u --execute --database --host --port --user",
}
# Equivalent flags, with the canonical name first.
FLAG_ALIASES = {
    "rm": ("--recursive -r -R", "--force -f"),
    "cp": ("--recursive -r -R", "--force -f"),
    "mv": ("--force -f",),
    "chmod": ("--recursive -R",),
    "chown": ("--recursive -R",),
    "git push": ("--force -f", "--delete -d", "--set-upstream -u", "--dry-run -n", "--all --branches"),
    "git commit": ("--no-verify -n", "--all -a", "--message -m"),
    "git add": ("--all -A", "--force -f", "--update -u"),
    "git branch": ("--delete -d", "--force -f", "--move -m"),
    "git tag": ("--delete -d", "--force -f"),
    "git clean": ("--force -f", "--dry-run -n"),
    "git rebase": ("--interactive -i",),
    "git stash": ("--include-untracked -u", "--all -a"),
    **{f"git {verb}": ("--force -f",) for verb in ("checkout", "switch", "rm", "mv", "fetch", "worktree")},
    "kubectl": ("--namespace -n", "--all-namespaces -A", "--filename -f"),
    "helm": ("--namespace -n",),
    "docker": ("--force -f", "--all -a"),
    "docker compose": ("--volumes -v",),
    "gh pr": ("--squash -s", "--rebase -r", "--merge -m"),
    "curl": ("--request -X", "--data -d", "--form -F", "--upload-file -T", "--output -o", "--insecure -k"),
    "sed": ("--in-place -i",),
    "psql": ("--command -c", "--dbname -d", "--file -f", "--host -h", "--username -U"),
    "mysql": ("--execute -e", "--database -D", "--host -h", "--user -u"),
    "npm": ("--global -g", "--force -f"),
    "pnpm": ("--global -g",),
    "pip": ("--upgrade -U",),
}
SHORTHANDS = {"git branch": {"-D": ("--delete", "--force"), "-M": ("--move", "--force")}}
# Other names for a subcommand, or for two words that stand for one.
SUBCOMMAND_ALIASES = {
    "npm": {"i": "install", "add": "install", "rm": "uninstall", "remove": "uninstall", "run-script": "run"},
    "pnpm": {"i": "install"},
    "helm": dict.fromkeys(("delete", "del", "un"), "uninstall"),
    "docker": {
        **{f"container {verb}": verb for verb in ("rm", "run", "exec", "kill", "stop")},
        **{f"image {verb}": verb for verb in ("build", "push", "pull")},
        "image rm": "rmi",
    },
}
KUBECTL_RESOURCES = {"ns": "namespace", "po": "pod", "svc": "service", "deploy": "deployment", "no": "node"}
# After these comes a second subcommand, or a script's name.
COMMAND_GROUPS = re.compile(
    r"(?:gh|aws) \S+|(?:npm|pnpm|yarn|bun) run|git (?:stash|remote|worktree|submodule|lfs)"
    r"|terraform (?:state|workspace)|docker (?:compose|container|image|volume|network|system)"
)
# These change nothing under --dry-run. Another program may ignore it, as `npm run` does.
DRY_RUNS = re.compile(
    r"git (?:push|clean|commit|add|rm|mv|fetch)|(?:npm|pip) install|(?:kubectl|helm) \S+"
    r"|(?:npm|pnpm|bun|cargo|uv|poetry) publish"
)
# Their first operand is a subcommand. Any other program's operands may come in any order.
HAS_SUBCOMMANDS = frozenset(
    "git kubectl helm docker aws gcloud az gh npm pnpm yarn bun cargo uv pip poetry go terraform tofu "
    "terragrunt pulumi systemctl brew apt apt-get".split()
)
SINGLE_DASH = frozenset("terraform tofu terragrunt go find java openssl".split())  # `-name` is one flag
