"""Replays a repository's history through the check for weakened tests, and lists what it flags.

python -m benchmarks.weakening PATH [--commits 200] [--skip 0]
"""

import argparse
import os
import re
import statistics
import subprocess
import time
from itertools import islice

from guards.core.text import decode
from guards.parsing.languages import language_of
from guards.system.git import Git
from guards.weakening.compare import compare_files
from guards.weakening.config_files import is_config_file
from guards.weakening.suppressions import can_hold_suppressions, find_suppressions

# What a team would list under `tests.paths`.
TEST_PATH = re.compile(r"(?:^|/)(?:tests?|testing|__tests__)/|(?:_test|\.test|\.spec)\.\w+$")
ABSENT = "0" * 40


def git(repository, *arguments):
    output = subprocess.run(["git", "-C", repository, *arguments], check=True, capture_output=True).stdout
    return output.decode(errors="replace")


def is_a_test(path):
    return bool(language_of(path) and TEST_PATH.search(path))


def commits_that_change_tests(repository):
    """Newest first and without merges: (commit, subject, the blobs before and after by path)."""
    options = ["--no-merges", "--no-renames", "--raw", "--no-abbrev", "--max-count=6000", "--format=%x00%H %s"]
    for entry in git(repository, "-c", "core.quotePath=false", "log", *options).split("\0")[1:]:
        head, *lines = entry.split("\n")
        blobs = {}
        for line in filter(None, lines):
            status, _, path = line.partition("\t")
            if is_a_test(path) or is_config_file(path) or can_hold_suppressions(path):
                blobs[path] = status.split()[2:4]
        if any(is_a_test(path) or is_config_file(path) for path in blobs):
            yield head[:10], head.partition(" ")[2], blobs


def texts_of(repository, blobs):
    contents = Git(repository, os.environ).blobs({name for pair in blobs.values() for name in pair} - {ABSENT})
    return {path: tuple(decode(contents.get(name, b"")) for name in pair) for path, pair in blobs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--commits", type=int, default=200, help="how many commits that change tests or settings")
    parser.add_argument("--skip", type=int, default=0, help="how many of the newest to pass over")
    options = parser.parse_args()
    chosen = islice(commits_that_change_tests(options.repository), options.skip, options.skip + options.commits)
    seconds = []
    flagged = 0
    for commit, subject, blobs in chosen:
        texts = texts_of(options.repository, blobs)
        start = time.process_time()
        tests = {path: pair for path, pair in texts.items() if is_a_test(path) or is_config_file(path)}
        findings = compare_files(tests).findings + find_suppressions(texts)
        seconds.append(time.process_time() - start)
        if findings:
            flagged += 1
            print(commit, subject)
        for path, what in findings:
            print(f"    {path}: {what}")
    print(f"{flagged} of {len(seconds)} commits flagged")
    if seconds:
        print(f"CPU time for a commit: median {statistics.median(seconds) * 1000:.0f} ms, most {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
