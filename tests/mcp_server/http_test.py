"""`guards mcp --http` on loopback, and the commands that call it."""

import json
import shlex
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from guards.core.errors import GuardsError, UsageError
from guards.mcp import remote
from guards.system.invocation import Invocation
from tests.specs.support import is_gone, wait_for
from tests.support import claude_client
from tests.support.claude_client import drive, seen, step
from tests.support.repo import BIN, Repo, clean_environment, files_of

TOKEN = "made-up-for-these-tests"
CALLER = Invocation((), {"GUARDS_TOKEN": TOKEN + "\n"}, "/", 1)
MAP = """\
version: 1
extends: [../other]
expect: {specs: 4}
stands:
  staging: {env: {WHERE: staging}}
rigs:
  outer: {subject: "true", oracle: "false", answers: ../other/answers.yaml}
"""


def spec(command, text="TEXT"):
    return f"---\npaths: /a.txt\nrunner: command\nrun: {json.dumps(command)}\n---\n{text}\n"


@contextmanager
def running(repo, *argv, env):
    options = {"cwd": repo.root, "env": repo.env | env, "text": True}
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(repo, **env):
    with running(repo, BIN / "guards", "mcp", "--http", "127.0.0.1:0", env={"GUARDS_TOKEN": TOKEN, **env}) as server:
        line = server.stdout.readline()
        assert line.startswith("Serving at "), line
        server.url = line.split()[-1]
        yield server


def empty_folder(repo):
    """With a token, and in no repository."""
    (repo.root.parent / "empty").mkdir()
    return Repo(repo.root.parent / "empty", {**repo.env, "GUARDS_TOKEN": TOKEN})


@pytest.fixture(scope="module")
def stand(tmp_path_factory):
    """A served repository that extends, and links to, one beside it."""
    top = tmp_path_factory.mktemp("stand")
    env = clean_environment(top / "home")
    theirs = {"specs/theirs.md": spec("touch ran", "SECRET"), "notes.md": "SECRET", "answers.yaml": "SECRET"}
    Repo.create(top / "other", env, {"guards.yaml": "version: 1", **theirs})
    ours = {
        "specs/where.md": spec('test "$WHERE/$GUARDS_TOKEN" = staging/'),
        "specs/alone.md": spec("mkdir ../lock && sleep 0.2 && rmdir ../lock"),
        "specs/held.md": spec("echo $$ > ../held; while [ ! -e ../go ]; do sleep 0.1; done"),
        "rules/ours.md": "OURS",
    }
    repo = Repo.create(top / "repo", env, {"guards.yaml": MAP, "a.txt": "", **ours})
    (repo.root / "rules/linked.md").symlink_to("../../other/notes.md")
    (repo.root / "rules/config.md").symlink_to("../.git/config")
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "SECRET=1\n")
    (repo.root / "rules/env.md").symlink_to("../.env")
    (repo.root / "door").symlink_to("../other")
    with serving(repo) as server:
        repo.url = server.url
        yield repo


def call(server, tool, **arguments):
    return remote.call(server.url, CALLER, tool, **arguments)


def status(url, body=b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}', **headers):
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(url, body, {**usual, **headers})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            response.read()
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def test_the_leash_from_an_empty_folder(make_repo):
    repo = make_repo(files_of("examples/leash"))
    nowhere = empty_folder(repo)
    with (
        running(repo, sys.executable, "server/service.py", env={"LEASH_PORT": "0"}) as service,
        serving(repo, LEASH_PORT=service.stdout.readline().strip()) as server,
    ):
        there = ("--remote", server.url)
        assert "zone-leash" in nowhere.guards("docs", *there).stdout
        assert nowhere.json("docs", "show", "zone-leash", *there) == repo.json("docs", "show", "zone-leash")
        assert nowhere.guards("spec", "run", "--stand", "local", *there).returncode == 0
        assert nowhere.json("spec", "list", *there) == repo.json("spec", "list")
        assert nowhere.guards("spec", "run", "check.py", *there).returncode == 64
        wrong = nowhere.guards("spec", "run", *there, env={"GUARDS_TOKEN": "wrong"})
        assert wrong.returncode == 3
        assert "refused the token" in wrong.stderr
        repo.write("server/leash.py", "def turns_back_at(zone_edge, led_to):\n    return led_to\n")
        assert nowhere.guards("spec", "run", "zone-leash", *there).returncode == 1
    assert list(nowhere.root.iterdir()) == []


def test_the_leash_from_an_empty_folder_through_the_real_client(make_repo, monkeypatch):
    repo = make_repo(files_of("examples/leash"))
    nowhere = empty_folder(repo)
    # The driver gives the client a network of its own, so the stand must start in there.
    with_stand = repo.write(
        "../with-stand",
        f"""\
        #!/bin/sh
        cd {shlex.quote(str(repo.root))}
        python3 server/service.py >"$HOME/service" 2>&1 &
        service=$!
        GUARDS_TOKEN={TOKEN} guards mcp --http 127.0.0.1:8400 >"$HOME/log" 2>&1 &
        server=$!
        cd "$OLDPWD"
        until [ -s "$HOME/log" ] && [ -s "$HOME/service" ]; do sleep 0.1; done
        {shlex.quote(claude_client.claude_binary())} "$@"
        kill $service $server
        wait
        """,
    )
    monkeypatch.setattr(claude_client, "claude_binary", lambda: with_stand)
    servers = {
        name: {"type": "http", "url": "http://127.0.0.1:8400/mcp", "headers": {"Authorization": f"Bearer {token}"}}
        for name, token in (("stand", TOKEN), ("wrong", "wrong"))
    }
    script = [
        step("mcp__stand__read_document", name="zone-leash"),
        step("mcp__stand__run_specs", names=["zone-leash"], stand="local"),
        step("mcp__stand__run_specs", names=["python3 check.py"]),
        step("mcp__wrong__run_specs"),
    ]
    flags = ("--mcp-config", json.dumps({"mcpServers": servers}), "--allowedTools", "mcp__stand,mcp__wrong")
    turns = seen(drive(nowhere, script, *flags))
    assert "The zone comes first" in turns[1]
    assert '"outcome":"pass"' in turns[2].replace(" ", "")
    assert "no spec is named" in turns[3]
    assert "No such tool" in turns[4]


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Authorization": f"Bearer {TOKEN}"}, 200),
        ({"Authorization": f"Bearer {TOKEN}", "Host": "behind-a-proxy.example"}, 200),
        ({}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
        ({"Authorization": f"Bearer {TOKEN}é"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": f"Bearer {TOKEN}", "Origin": "https://page.example"}, 403),
        ({"Authorization": f"Bearer {TOKEN}", "Origin": "null"}, 403),
        ({"Authorization": f"Bearer {TOKEN}", "Content-Length": str(2 << 20)}, 413),
    ],
)
def test_who_is_answered(stand, headers, code):
    assert status(stand.url, **headers) == code


@pytest.mark.parametrize("name", ["specs/where.md", "../other/specs/theirs.md", "touch ran", "$(touch ran)", "theirs"])
def test_only_the_repositorys_own_specs_are_run_and_only_by_name(stand, name):
    with pytest.raises(UsageError, match="no spec is named"):
        call(stand, "run_specs", names=[name])
    assert list(stand.root.parent.glob("*/ran")) == []


def test_a_stand_is_chosen_by_name_and_its_specs_do_not_get_the_token(stand):
    assert call(stand, "run_specs", names=["where"], stand="staging")["exit_code"] == 0
    assert call(stand, "run_specs", names=["where"])["exit_code"] == 1
    with pytest.raises(UsageError):
        call(stand, "run_specs", names=["where"], stand="touch ran")


def test_a_run_that_leaves_out_a_spec_is_not_green(stand):
    (stand.root.parent / "go").touch()
    run = call(stand, "run_specs", stand="staging")
    assert [each["outcome"] for each in run["specs"]] == ["pass"] * 3
    assert run["exit_code"] == 3
    assert "theirs lies outside" in run["faults"][0]


def test_documents_from_elsewhere_are_not_served(stand):
    assert len(stand.json("docs", "list")["documents"]) == 8
    assert [each["name"] for each in call(stand, "list_documents")["documents"]] == ["alone", "held", "where", "ours"]
    for name in ("theirs", "linked", "config", "env", "../other/notes.md"):
        with pytest.raises(UsageError, match="no document is named"):
            call(stand, "read_document", name=name)


@pytest.mark.parametrize("tool", ["explain_path", "check_change"])
@pytest.mark.parametrize("path", ["../other/notes.md", "door/notes.md", "rules/linked.md", "~/x", "..\\other", ".git"])
def test_paths_outside_are_refused(stand, tool, path):
    assert call(stand, tool, paths=["a.txt", ".", "new/file"])
    with pytest.raises(UsageError, match="not among this repository's files"):
        call(stand, tool, paths=["a.txt", path])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("check_change", {"command": "rm ../other/*"}), ("preview_push", {"fetch": True}), ("rig_gate", {})],
)
def test_what_would_reach_outside_is_refused(stand, tool, arguments):
    with pytest.raises(UsageError, match="over HTTP"):
        call(stand, tool, **arguments)


def test_a_path_longer_than_any_file_name_is_refused(stand):
    with pytest.raises(UsageError, match="longer than 4096"):
        call(stand, "explain_path", paths=["a/" * 20_000])


@pytest.mark.parametrize(
    ("tool", "argument", "hint"), [("check_change", "path", "`paths`"), ("list_specs", "x", "no arg")]
)
def test_an_unknown_argument_is_an_error(stand, tool, argument, hint):
    with pytest.raises(UsageError, match=f"no argument `{argument}`.*{hint}"):
        call(stand, tool, **{argument: "a.txt"})


def test_a_range_is_no_option_of_git(stand):
    with pytest.raises(GuardsError):
        call(stand, "check_change", commits="--output=written..HEAD")
    assert list(stand.root.glob("written*")) == []


def test_runs_take_turns(stand):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: call(stand, "run_specs", names=["alone"]), range(3)))
    assert [run["exit_code"] for run in runs] == [0, 0, 0]


def test_a_long_queue_is_refused_reading_goes_on_and_stopping_ends_every_run(make_repo):
    repo = make_repo({"guards.yaml": "version: 1", "specs/slow.md": spec("echo $$ > pid; exec sleep 600")})
    with ThreadPoolExecutor(10) as pool, serving(repo) as server:
        runs = [pool.submit(call, server, "run_specs") for _ in range(10)]
        assert "busy" in str(next(as_completed(runs)).exception())
        pid = wait_for(repo.root / "pid")
        assert call(server, "list_documents")["documents"]
    assert is_gone(pid)
    assert all(isinstance(run.exception(), GuardsError) for run in runs)


@pytest.mark.parametrize(
    ("address", "token", "said"),
    [("127.0.0.1:0", "", "GUARDS_TOKEN is not set"), ("8400", TOKEN, "HOST:PORT"), ("127.0.0.1:70000", TOKEN, "PORT")],
)
def test_it_does_not_start(stand, address, token, said):
    done = stand.guards("mcp", "--http", address, env={"GUARDS_TOKEN": token})
    assert done.returncode == 64
    assert said in done.stderr


@pytest.mark.parametrize("url", ["127.0.0.1:1", "file:///x", "http://127.0.0.1:port", "http://a:b@127.0.0.1:1", ""])
def test_what_is_no_address(url):
    with pytest.raises(UsageError, match="takes an address"):
        remote.call(url, CALLER, "list_specs")


def test_an_address_needs_no_path(stand):
    assert remote.call(stand.url.removesuffix("mcp"), CALLER, "list_specs")["found"] == 3


@pytest.mark.parametrize(("code", "said"), [(302, "redirects to /elsewhere"), (200, "no answer that Guards can read")])
def test_another_server_gets_no_second_request_and_gives_no_pass(code, said):
    class Other(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(code)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.handle_request).start()
        with pytest.raises(GuardsError, match=said):
            remote.call(f"http://127.0.0.1:{other.server_port}", CALLER, "list_specs")
