"""The programs that run another command. To add one, add a row."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from guards.core.command_forms import VALUE_OPTIONS


class WrapperKind(Enum):
    PLAIN = auto()  # only starts the command, like `nice`
    ENVIRONMENT = auto()  # first prepares an environment and may write files for it, like `uv run`
    REMOTE = auto()  # runs the command on another machine or in a container, where paths mean something else


class Wrapper(NamedTuple):
    kind: WrapperKind
    value_options: str = ""
    operands: int = 0  # how many come before the command, at most
    code_options: str = ""  # their value is shell code, which runs instead of a command
    markers: str = ""  # if one of these words is there, the command starts after it
    joins_words: bool = False  # the command's words are joined into shell code


PLAIN = WrapperKind.PLAIN
ENVIRONMENT = WrapperKind.ENVIRONMENT
REMOTE = WrapperKind.REMOTE

DIRECTORY_OPTIONS = "--directory -C --cwd --prefix --dir"
PACKAGE_RUNNER = Wrapper(
    ENVIRONMENT,
    f"{DIRECTORY_OPTIONS} -p -n --package --with --with-requirements --with-editable --python --from --extra "
    "--group --only-group --spec --env-file --project --name --index --filter --workspace -e --environment",
    code_options="-c --call",
)
_DOCKER = f"{VALUE_OPTIONS['docker']} -e -u -w --env --env-file --user --workdir --detach-keys"
_CONTAINER = (
    "-v -p -m -h --volume --publish --name --network --mount --entrypoint --platform --label --memory --cpus --gpus "
    "--hostname --add-host --cap-add --device --pull --restart --shm-size --tmpfs --volumes-from"
)
_COMPOSE = f"{_DOCKER} {VALUE_OPTIONS['docker compose']} --index"

# Each key lists programs, each with the subcommands after which it runs a command.
_ROWS = {
    "env": Wrapper(PLAIN, "-u -C -S -P --unset --chdir --split-string"),
    "sudo": Wrapper(PLAIN, "-u -g -h -p -C -D -R -T -U --user --group --chdir"),
    "doas": Wrapper(PLAIN, "-u -C"),
    "nice": Wrapper(PLAIN, "-n --adjustment"),
    "ionice": Wrapper(PLAIN, "-c -n -p --class --classdata"),
    "timeout": Wrapper(PLAIN, "-s -k --signal --kill-after", operands=1),
    "time": Wrapper(PLAIN, "-f -o --format --output"),
    "stdbuf": Wrapper(PLAIN, "-i -o -e --input --output --error"),
    "flock": Wrapper(PLAIN, "-w -E --timeout --wait", operands=1, code_options="-c --command"),
    "chrt, taskset, faketime": Wrapper(PLAIN, operands=1),
    "strace": Wrapper(PLAIN, "-o -e -p -s -P -u -E --output"),
    "ltrace": Wrapper(PLAIN, "-o -e -p -s"),
    "caffeinate": Wrapper(PLAIN, "-t -w"),
    "fakeroot": Wrapper(PLAIN, "-l -i -s"),
    "unshare": Wrapper(PLAIN, "-S -G -R -w"),
    "setpriv": Wrapper(PLAIN, "--reuid --regid --groups"),
    "choom": Wrapper(PLAIN, "-n"),
    "xvfb-run": Wrapper(PLAIN, "-n -s -e -f -w"),
    "arch": Wrapper(PLAIN, "-arch -d -e"),
    "sandbox-exec": Wrapper(PLAIN, "-f -n -p -D"),
    "xcrun": Wrapper(PLAIN, "--sdk -sdk --toolchain"),
    "numactl": Wrapper(PLAIN, "-C -N -m"),
    "nohup, setsid, busybox, toybox, unbuffer, command, exec, setarch, prlimit, valgrind": Wrapper(PLAIN),
    "chronic, dbus-run-session, cross-env, shx, builtin, noglob": Wrapper(PLAIN),
    "npx, pnpx, bunx, uvx, uv run, uv tool run, pipx run, bundle exec": PACKAGE_RUNNER,
    "poetry run, pipenv run, pdm run, hatch run, rye run": PACKAGE_RUNNER,
    "conda run, mamba run, micromamba run, pixi run": PACKAGE_RUNNER,
    "asdf exec, rbenv exec, pyenv exec, nodenv exec, composer exec, corepack": Wrapper(ENVIRONMENT),
    "volta run, fnm exec": Wrapper(ENVIRONMENT, "--node --npm --pnpm --yarn --env --using"),
    "direnv exec, rustup run": Wrapper(ENVIRONMENT, operands=1),
    "devbox run, devenv shell, flox activate": Wrapper(ENVIRONMENT, "-c -d -e --config --dir --env", markers="--"),
    "nix develop, nix shell": Wrapper(ENVIRONMENT, operands=1, markers="-c --command"),
    "nix-shell": Wrapper(ENVIRONMENT, "-A -I", operands=20, code_options="--run --command"),
    "dotenv, dotenvx run, env-cmd": Wrapper(ENVIRONMENT, "-e -c -v -f --env --env-file --file", markers="--"),
    "op run, doppler run, infisical run, railway run": Wrapper(ENVIRONMENT, "-p -c -e -s", 0, "--command", "--"),
    "aws-vault exec, chamber exec": Wrapper(ENVIRONMENT, "-d --duration --region", operands=1, markers="--"),
    "sops exec-env": Wrapper(ENVIRONMENT, operands=1, joins_words=True),
    "ssh": Wrapper(
        REMOTE, "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w", operands=1, joins_words=True
    ),
    "vagrant ssh": Wrapper(REMOTE, operands=1, code_options="-c --command"),
    "gcloud compute ssh, fly ssh console": Wrapper(REMOTE, f"{VALUE_OPTIONS['gcloud']} -a --app", 1, "-C --command"),
    "heroku run": Wrapper(REMOTE, "-a -e -r -s --app --env --remote --size", joins_words=True),
    "docker exec, docker container exec, podman exec": Wrapper(REMOTE, _DOCKER, operands=1),
    "docker run, docker container run, podman run": Wrapper(REMOTE, f"{_DOCKER} {_CONTAINER}", operands=1),
    "docker compose exec, docker-compose exec, podman compose exec": Wrapper(REMOTE, _COMPOSE, operands=1),
    "docker compose run, docker-compose run, podman compose run": Wrapper(REMOTE, f"{_COMPOSE} {_CONTAINER}", 1),
    "kubectl exec, oc exec": Wrapper(REMOTE, f"{VALUE_OPTIONS['kubectl']} --container", operands=1, markers="--"),
    "devcontainer exec": Wrapper(REMOTE, "--workspace-folder --config --container-id --remote-env"),
}
WRAPPERS = {tuple(name.split()): wrapper for names, wrapper in _ROWS.items() for name in names.split(", ")}
