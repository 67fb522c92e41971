import pytest

from guards.core.command_match import matches, matches_whole
from guards.shell.analysis import analyse

MATCHING = {
    "git push --force": [
        "git -C . push origin x -f",
        "git push -fu",
        "git push origin +x",
        "/usr/bin/git -c a=b push --force",
        "sudo -u a env A=1 timeout 5 git push -f",
    ],
    "git push -f": ["git push --force"],
    "git push --delete": ["git push origin :x", "git push -d origin x"],
    "git push origin main": ["git push -u origin HEAD:refs/heads/main"],
    "git push * main": ["git push upstream +main"],
    "git branch -D": ["git branch --delete --force x", "git branch -df x"],
    "git commit --no-verify": ["git commit -anm x"],
    "git clean -fdx": ["git clean -x -d --force"],
    "rm -rf": ["rm -r -f x", "rm --recursive --force x", "rm x -fR", "xargs -n 1 rm -rf"],
    "rm -rf /": ["rm -rf a /"],
    "rm -r build": ["rm -r ./build/"],
    "terraform apply": ["terraform -chdir=x apply", "terraform apply -auto-approve"],
    "terraform apply -auto-approve": ["terraform apply --auto-approve=true"],
    "kubectl delete": ["kubectl -n x delete pod y", "kubectl --context=a delete -f b"],
    "kubectl delete -n prod*": ["kubectl --namespace=production delete x", "kubectl delete x -nprod"],
    "docker compose down -v": ["docker compose -f a.yml down --volumes"],
    "prisma migrate reset": ["npx -y prisma@5 migrate reset --force", "pnpm exec prisma migrate reset"],
    "pip install": ["python3 -m pip install x", "uv run pip3 install x"],
    "npm install": ["npm i x"],
    "./scripts/deploy.sh": ["scripts/deploy.sh now", "/repo/scripts/deploy.sh"],
    "sudo": ["sudo ls"],
    "git checkout --": ["git checkout HEAD -- a"],
    "git checkout -- .": ["git checkout ."],
    "git clean --dry-run": ["git clean -n"],
    "git stash drop": ["git stash drop -q"],
    "npm publish": ["npm --loglevel silent publish", "npm --access public publish", "npm publish --dry-run=false"],
    "npm run deploy": ["npm run -s deploy --dry-run", "npm run-script deploy", "npm run deploy -- -h"],
    "npm run * prod": ["npm run deploy prod"],
    "pnpm run deploy": ["pnpm deploy", "pnpm -F web run deploy"],
    "yarn release": ["yarn run release"],
    "prisma db push": ["dotenv -e .env -- prisma db push", "op run --env-file=a -- prisma db push"],
    "gh pr merge --squash": ["gh pr -R a/b merge 1 -s"],
    "aws s3 rm": ["aws --no-cli-pager --color off s3 rm x"],
    "docker compose down": ["docker-compose -f a.yml down", "docker compose --ansi never down"],
    "docker-compose down --volumes": ["docker compose down -v"],
    "docker rm": ["docker container rm a"],
    "docker container": ["docker container rm a"],
    "docker run": ["docker run -h name image"],
    "curl -X POST": ["curl -XPOST a", "curl --request POST a", "curl -sX POST a"],
    "sed -i": ["sed --in-place s/a/b/ x", "sed -i.bak s/a/b/ x"],
    "kill -9": ["kill -KILL 1", "kill -s SIGKILL 1"],
    "terraform destroy": ["terraform apply -destroy"],
    "kubectl delete namespace": ["kubectl --as a -v 6 delete ns a", "kubectl delete namespace/a --dry-run=none"],
    "helm uninstall": ["helm delete a"],
    "psql -c DROP*": ["psql -h db --command='DROP TABLE a'"],
    "chmod 777": ["chmod 0777 a"],
    "deploy": ["deploy --dry-run"],
    "cat": ["find . -name none | xargs cat"],
    "rails db:drop": [
        "ssh prod rails db:drop",
        "ssh -p 22 -i key me@prod -t 'cd /srv/app && [ -f Gemfile ] && sudo -u app bin/rails db:drop'",
        "ssh prod <<EOF\ncd app\nrails db:drop\nEOF",
        "ssh prod bash -s <<< 'rails db:drop'",
        "ssh jump ssh prod rails db:drop",
        "vagrant ssh web -c 'rails db:drop'",
        "gcloud compute ssh vm --zone a --command 'rails db:drop'",
        "fly ssh console -a app -C 'rails db:drop'",
        "heroku run -a app rails db:drop",
        "docker exec -it -e A=1 -u root web rails db:drop",
        "docker --context prod container exec web sh -c 'bundle exec rails db:drop'",
        "docker run --rm -v .:/app --entrypoint rails image db:drop",
        "docker compose -f a.yml exec -T web rails db:drop",
        "docker-compose run --rm web rails db:drop",
        "kubectl -n prod exec -it deploy/web -c app -- rails db:drop",
        "kubectl exec web rails db:drop",
        "conda run -n env rails db:drop",
        "direnv exec . rails db:drop",
        "mise exec ruby@3 -- rails db:drop",
        "nix develop .#ci -c rails db:drop",
        "nix-shell -p ruby git --run 'rails db:drop'",
        "devbox run -- rails db:drop",
        "doppler run -p a --command 'rails db:drop'",
        "aws-vault exec prod -- rails db:drop",
        "sops exec-env secrets.yaml 'rails db:drop'",
    ],
}
OTHERS = {
    "git push --force": [
        "git push --force-with-lease",
        "echo 'git push --force'",
        "echo git push --force",
        "git commit -m 'push --force'",
        "git push",
        "git push -o -f",
        "git stash push -f",
        "git -C push fetch --force",
        "git push --force --help",
    ],
    "git push origin main": ["git push origin main:topic"],
    "git branch -D": ["git branch -d x"],
    "git commit --no-verify": ["git commit -m -n", "git commit -mnote"],
    "rm -rf": ["rm -r x", "rm -- -rf", "git rm -rf x"],
    "rm -rf /": ["rm -rf /tmp/x", "rm -rf ./"],
    "terraform apply": ["terraform plan -out apply", "command -v terraform apply"],
    "kubectl delete": ["kubectl -n delete get pods", "kubectl logs delete"],
    "kubectl delete -n prod*": ["kubectl -n staging delete x"],
    "./scripts/deploy.sh": ["other/deploy.sh", "cat scripts/deploy.sh"],
    "git checkout --": ["git checkout -b x"],
    "git push -f": ["git push -f --dry-run", "git push -fn"],
    "git clean -f": ["git clean -fdn"],
    "git stash drop": ["git stash list --grep drop"],
    "npm publish": ["npm publish --dry-run", "npm publish -h", "npm run publish"],
    "npm run deploy": ["npm run build -- deploy"],
    "pnpm run *": ["pnpm install"],
    "pnpm install": ["pnpm run build install"],
    "gh pr merge": ["gh pr list --search merge", "gh pr create --label merge"],
    "aws s3 rm": ["aws s3 ls rm"],
    "docker-compose": ["docker ps"],
    "curl -k": ["curl -okeep a"],
    "sed -i": ["sed -es/i/j/ x"],
    "kill -9": ["kill -19 1"],
    "terraform destroy": ["terraform destroy -h", "terraform plan -destroy"],
    "kubectl apply": ["kubectl apply -f a --dry-run=client"],
    "": ["ls"],
    "ls": [""],
    "rails db:drop": [
        "ssh rails db:drop",
        "ssh prod grep 'rails db:drop' log",
        "ssh prod echo rails db:drop",
        "docker exec rails db:drop",
        "docker compose logs rails db:drop",
        "kubectl exec -c rails web -- echo db:drop",
    ],
}


def is_matched(entry, line):
    commands = analyse(line, "/guards-nowhere", {}).commands
    return any(matches(entry, argv) for command in commands for argv in command.spellings)


def pairs(table):
    return [(entry, command) for entry, commands in table.items() for command in commands]


@pytest.mark.parametrize(("entry", "command"), pairs(MATCHING))
def test_an_entry_matches_every_spelling(entry, command):
    assert is_matched(entry, command)


@pytest.mark.parametrize(("entry", "command"), pairs(OTHERS))
def test_an_entry_matches_nothing_else(entry, command):
    assert not is_matched(entry, command)


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("npm install", "npm install", True),
        ("npm install", "npm i", True),
        ("npm install", "npm install lodash", False),
        ("npm install", "npm install --global", False),
        ("npm install *", "npm --prefix web i lodash", True),
        ("npm install *", "npm run install", False),
        ("ruff check --fix *", "ruff check src --fix", True),
        ("ruff check --fix *", "ruff check src", False),
        ("python gen.py *", "python other.py gen.py", False),
        ("ruff *", "bin/ruff format", False),
        ("* *gen.py *", "python3 tools/gen.py", True),
    ],
)
def test_a_via_pattern_covers_the_whole_command(pattern, command, expected):
    assert matches_whole(pattern, command.split()) == expected


def test_a_remote_command_has_no_effect_here(tmp_path):
    (tmp_path / "a").write_text("")
    effects = analyse(f"ssh prod 'rm {tmp_path}/a; git commit -n; git push'", str(tmp_path), {})
    assert (effects.writes, effects.losses, effects.evasions, effects.git_runs) == ([], [], [], [])
