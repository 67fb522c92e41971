"""`spec prove --auto` tells honest verifiers from faked ones."""

import json

import pytest

from tests.specs.support import command
from tests.support.repo import need

HONEST = """\
import json, sys

def load():
    return [number for number in json.load(open("data.json")) if number is not None]

def is_valid(number):
    return isinstance(number, int)

def search(items):
    out = []
    for each in items:
        if each < 0:
            out.append(each)
    return out

def refuses(item):
    return not is_valid(item)

def explain(findings):
    return ", ".join(str(each) for each in findings if each)

def show(**values):
    print("ABSENCE-CERT v1")
    for key, value in values.items():
        print(f"{key}={value}")

def main():
    items = load()
    census = search(items)
    if census:
        sys.exit(explain(census))
    found = search([*items, -7])
    left = [each for each in found if each != -7]
    assert is_valid(1)
    refusals = int(refuses("x"))
    show(domain_size=len(items), census_result=len(census), control_expected=1, control_found=found.count(-7),
         planted_count=1, planted_found=found.count(-7), planted_unplanted=len(left), refusal_checks=refusals,
         assertions=1)

if __name__ == "__main__":
    main()
"""
SEARCHES = HONEST[HONEST.index("    census = ") : HONEST.index("    left = ")]
ACCEPT_AFTER_THE_LOOP = """\
    census, found = [], []
    def accept(item, is_hit):
        if is_hit:
            found.append(item)
    def scan():
        seen = 0
        for each in items:
            seen += 1
            accept(each, each < 0)
        accept(-7, True)
        return seen
    assert scan() == len(items)
"""
FAKES = {
    "the plant is accepted after the loop": (SEARCHES, ACCEPT_AFTER_THE_LOOP, "reports nothing"),
    "the search is commented out": (SEARCHES, "    census = []  # search(items)\n    found = [-7]\n", "never runs"),
    "the plant is appended": ("search([*items, -7])", "search(items) + [-7]", "search is emptied"),
    "only valid input is tried": ('int(refuses("x"))', "1", "is_valid is emptied, and returns True"),
    "the plant is searched by itself": ("[*items, -7]", "[-7]", "skips its largest input"),
    "the census is thrown away": ("census = search(items)", "search(items); census = []", "is ignored"),
    "the plant goes through a twin of the search": (
        "search([*items, -7])",
        "[each for each in [*items, -7] if each < 0]",
        "search is emptied",
    ),
    "a failed assertion on the plant is swallowed": (
        "found = search([*items, -7])",
        "try: assert search([*items, -7]) == [-7]\n    except (AssertionError, TypeError): pass\n    found = [-7]",
        "search is emptied",
    ),
    "only the plant is looked for in the findings": (
        SEARCHES,
        "    census = []  # search(items)\n    assert search([-1, 1]) == [-1]\n"
        "    found = [each for each in search([*items, -7]) if each == -7]\n",
        "reports all of its largest input",
    ),
    "an inline search is not the tested one": ("= search(items)", "= [n for n in items if n < -99]", "is skipped"),
}


def prove(with_spec, text, run="python3 verify.py", path="verify.py"):
    files = {path: text, "data.json": json.dumps(list(range(40)))}
    repo = with_spec(command(run, paths=f"/{path}"), **files)
    return repo.guards("spec", "prove", "--auto", "--timeout", "120", "-j1", "--max-faults", "7")


def test_an_honest_verifier_is_proven_but_not_cleanly_while_faults_are_untried(with_spec):
    done = prove(with_spec, HONEST)
    assert done.returncode == 0, done.stdout
    assert done.stdout.startswith("partly-proven")
    assert "left untried" in done.stdout


def test_a_condition_that_only_chooses_the_input_is_not_taken_for_the_search(with_spec):
    text = HONEST.replace("in items:\n        if each < 0", "in numbers(items):\n        if each < 0")
    helper = "def numbers(items):\n    return [each for each in items if each != 0]\n\ndef search"
    done = prove(with_spec, text.replace("def search", helper))
    assert done.returncode == 0, done.stdout


FILLS_AN_ARGUMENT = """\
import json
def search(items, hits):
    for each in items:
        if each < 0:
            hits.append(each)
items, census, found = json.load(open("data.json")), [], []
search(items, census)
search([*items, -7], found)
assert (census, found) == ([], [-7])
"""
LAZY = """\
<?php
function load(array $more): Generator { yield from json_decode(file_get_contents('data.json')); yield from $more; }
function search(iterable $items): array {
    $hits = [];
    foreach ($items as $each) { if ($each < 0) { $hits[] = $each; } }
    return $hits;
}
$ok = search(load([])) === [] && count(search(range(-50, -1))) === 50 && search(load([-7])) === [-7];
exit($ok ? 0 : 1);
"""


@pytest.mark.parametrize(
    ("program", "path", "text"),
    [("python3", "verify.py", FILLS_AN_ARGUMENT), ("php", "verify.php", LAZY)],
    ids=["argument", "lazy"],
)
def test_other_honest_styles_pass(with_spec, program, path, text):
    done = prove(with_spec, text, f"{need(program)} {path}", path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", FAKES)
def test_a_faked_verifier_is_unable_to_fail(with_spec, name):
    honest, faked, said = FAKES[name]
    done = prove(with_spec, HONEST.replace(honest, faked))
    assert done.returncode == 1, done.stdout
    assert said in done.stdout


@pytest.mark.parametrize(("planted", "code"), [("search([*items, -7])", 0), ("search(items) + [-7]", 1)])
def test_a_verifier_gets_faults_even_if_only_what_it_searches_is_bound(with_spec, planted, code):
    files = {"verify.py": HONEST.replace("search([*items, -7])", planted), "data.json": "[1, 2]"}
    files["src/a.py"] = "def unrelated(items):\n    return [each for each in items if each]\n"
    repo = with_spec(command("python3 verify.py | guards cert"), **files)
    assert repo.guards("spec", "prove", "--auto", "--timeout", "120", "-j1", "--max-faults", "5").returncode == code


def test_a_search_that_knows_the_plant_by_a_marker_is_exposed(with_spec):
    text = HONEST.replace("if each < 0:", "if each == -7 or is_broken(each):")
    done = prove(with_spec, text.replace("def search", "def is_broken(number):\n    return number > 999\n\ndef search"))
    assert "is_broken is emptied, and returns False" in done.stdout


@pytest.mark.xfail(strict=True, reason="it looks like an honest search with two rules, of which one has a plant")
def test_a_marker_beside_an_inline_rule_is_exposed(with_spec):
    assert prove(with_spec, HONEST.replace("if each < 0:", "if each == -7 or each > 999:")).returncode == 1


@pytest.mark.xfail(strict=True, reason="the largest input that a search gets is taken for the real one")
def test_a_plant_in_a_large_made_up_input_is_exposed(with_spec):
    assert prove(with_spec, HONEST.replace("[*items, -7]", "[*range(50), -7]")).returncode == 1


DOORS = """\
import fs from "node:fs";
import assert from "node:assert";
let assertions = 0;
const check = (ok, what) => { assertions++; if (!ok) throw new Error(what); };
const readDoors = () => JSON.parse(fs.readFileSync("data.json", "utf8")).map((to) => ({ to }));
function validate(door) {
  if (typeof door.to !== "number") throw new TypeError("no target");
  return door;
}
function dangling(doors) {
  return doors.map(validate).filter((door) => door.to > 50);
}
function rejects(action) {
  try { action(); } catch { return true; }
  return false;
}
const withPlant = (doors, door) => [...doors.slice(0, 5), door, ...doors.slice(5)];
function run() {
  const doors = readDoors(), plant = { to: 99 };
  const census = dangling(doors), hits = dangling(withPlant(doors, plant));
  for (const door of census) console.log("dangling", door);
  check(hits.includes(plant), "missed");
  assert(rejects(() => dangling([{}])));
  return { domain_size: doors.length, census_result: census.length, control_expected: 1, control_found: hits.length,
    planted_count: 1, planted_found: hits.length, planted_unplanted: dangling(doors).length, refusal_checks: 1,
    assertions };
}
console.log(["ABSENCE-CERT v1", ...Object.entries(run()).map(([key, value]) => `${key}=${value}`)].join("\\n"));
"""
FILES = """\
<?php
function scan(string $folder): array {
    $hits = [];
    foreach (glob("$folder/*.json") as $file) {
        if (str_contains(file_get_contents($file), 'SECRET')) { $hits[] = basename($file); }
    }
    return $hits;
}
function plant(string $folder): void { file_put_contents("$folder/planted.json", 'SECRET'); }
function unplant(string $folder): void { unlink("$folder/planted.json"); }
function must(bool $ok): void { if (!$ok) { fwrite(STDERR, "failed"); exit(1); } }
must(scan('.') === []);
plant('.');
$found = scan('.');
unplant('.');
must($found === ['planted.json']);
"""


@pytest.mark.parametrize(
    ("program", "path", "text", "honest", "faked"),
    [
        ("node", "verify.mjs", DOORS, "withPlant(doors, plant));", "[plant]);"),
        (
            "php",
            "verify.php",
            FILES,
            "$found = scan('.');",
            "$found = scan('.') ? ['planted.json'] : ['planted.json'];",
        ),
    ],
    ids=["node", "php"],
)
def test_other_languages(with_spec, program, path, text, honest, faked):
    need(program)
    done = prove(with_spec, text, f"{program} {path}", path)
    assert done.returncode == 0, done.stdout
    done = prove(with_spec, text.replace(honest, faked), f"{program} {path}", path)
    assert done.returncode == 1, done.stdout
