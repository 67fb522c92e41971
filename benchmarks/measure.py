"""What the benchmarks share: scratch repositories, and whole processes timed in turn."""

import compileall
import functools
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import guards
from guards.server import control
from guards.server.address import Address
from tests.support.agent import Agent
from tests.support.repo import BIN, Repo, clean_environment, stop_servers

BARE = [sys.executable, "-c", "pass"]
BASE = "python -c pass"
EMPTY = {"guards.yaml": "version: 1"}


@contextmanager
def scratch(programs=BIN):
    """Start the server of the `guards` in `programs`, and yield a function that makes repositories with its hooks."""
    compileall.compile_dir(Path(guards.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        env = clean_environment(Path(folder, "home"))
        env |= {"PATH": env["PATH"].replace(str(BIN), str(programs)), "XDG_RUNTIME_DIR": folder}

        def make(name, files, *install_options):
            repo = Repo.create(Path(folder, name), env, files)
            installed = repo.run("guards", "install", *install_options)
            assert installed.returncode == 0, installed.stderr
            return repo

        try:
            wait_for_server(make("first", EMPTY))
            yield make
        finally:
            stop_servers(folder)


def run_parts(parser, parts, rounds):
    """Run the parts that the command line names. Each takes `scratch`'s function and the options."""
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--baseline", type=Path, metavar="VENV", help="also time the Guards that is installed there")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if options.baseline and not (options.baseline / "bin/guards").exists():
        parser.error(f"{options.baseline} has no bin/guards")
    with ExitStack() as stack:
        make = stack.enter_context(scratch())
        options.make_baseline = options.baseline and stack.enter_context(scratch(options.baseline.resolve() / "bin"))
        for name in options.parts or parts:
            parts[name](make, options)


def with_baseline(jobs_of, make, options):
    """Return `jobs_of(make)`. With --baseline, each job is followed by the same job on the other version."""
    jobs = jobs_of(make)
    if not options.make_baseline:
        return jobs
    baseline = jobs_of(options.make_baseline)
    paired = {}
    for name, job in jobs.items():
        paired[name] = job
        paired[f"{name} [baseline]"] = baseline[name]
    return paired


def compared(title):
    """Turn a function from `make` to jobs into a part that times those jobs against `python -c pass`."""

    def decorate(jobs_of):
        @functools.wraps(jobs_of)
        def part(make, options):
            jobs = with_baseline(jobs_of, make, options)
            any_repo = make(f"{jobs_of.__name__}-base", EMPTY)
            heading(title)
            report(interleaved(options.rounds, {BASE: lambda _: timed(any_repo, BARE), **jobs}), BASE)

        return part

    return decorate


def server_processes(repo):
    """The server that answers this repository's hooks, and its workers."""
    locks = Path(repo.env["XDG_RUNTIME_DIR"]).glob("guards-*/*.lock")
    return [process for lock in locks for process in control.processes(Address(str(lock.parent), lock.stem))]


def wait_for_server(repo):
    Agent(repo).read("guards.yaml")
    assert server_processes(repo), "no server has started"


def children_clock():
    """Return the processor time of the finished child processes."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


def processor_clock(repo):
    """Return a clock of the processor time of finished children and of the server. Linux only."""
    pids = [process.pid for process in server_processes(repo)]

    def read():
        server = sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids)
        return children_clock() + server / 1e9

    return read


def timed(repo, argv, stdin="", code=0, env=None, clock=time.perf_counter):
    start = clock()
    done = subprocess.run(argv, cwd=repo.root, env=repo.env | (env or {}), input=stdin.encode(), capture_output=True)
    seconds = clock() - start
    assert done.returncode == code, done.stderr
    return seconds


def interleaved(rounds, jobs):
    """Return the median seconds of each job. A job takes the number of the round, and returns its seconds."""
    times = {name: [] for name in jobs}
    dice = random.Random(0)
    for number in range(-2, rounds):
        for name in dice.sample(list(jobs), len(jobs)):  # a job is quicker right after a similar one
            times[name].append(jobs[name](number))
    return {name: statistics.median(each[2:]) for name, each in times.items()}


def report(medians, base):
    for name, seconds in medians.items():
        print(f"{seconds / medians[base]:6.2f} x {seconds * 1000:8.1f} ms  {name}")


def peak_megabytes(repo, argv, stdin=""):
    """Through a small process of its own: a child starts out with its parent's size."""
    script = "import os,sys; print(os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    return int(repo.run(sys.executable, "-SE", "-c", script, *argv, input=stdin).stdout.split()[-1]) / 1024


def heading(text):
    print(f"\n{text} ({os.cpu_count()} cores, Python {sys.version.split()[0]})")
