import pytest
from hypothesis import given
from hypothesis import strategies as st

from guards.core import approvals
from guards.core.trailers import Provenance, format_lines, parse

NAMES = st.text(min_size=1, max_size=4).filter(lambda name: "/" not in name and name != ".")
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
WRITERS = st.lists(st.sampled_from(["main", "approved", "human", "two words"]), min_size=1, max_size=2, unique=True)
NEARBY_PATHS = st.builds("{}{}".format, st.sampled_from(["", "a/", "a/b/", "a/c/", "d/"]), st.integers(0, 9))
FEW_WRITERS = st.sampled_from([["main"], ["approved"], ["coder"], ["coder", "approved"]])
CROWDED_FOLDERS = st.dictionaries(NEARBY_PATHS, FEW_WRITERS, min_size=15, max_size=40)


def written_and_read(changed_by):
    lines = format_lines("main", changed_by)
    return lines, parse("Subject\n\n" + "\n".join(lines))


@given(st.dictionaries(PATHS, WRITERS, min_size=8, max_size=40) | CROWDED_FOLDERS)
def test_every_path_keeps_its_writers(changed_by):
    lines, read = written_and_read(changed_by)
    assert {path: set(read.writers(path)) for path in changed_by} == {p: set(w) for p, w in changed_by.items()}
    assert all(line.isprintable() for line in lines)
    assert read.without_outgrown_groups(changed_by) == read


def test_a_formatters_files_take_one_line():
    lines, _ = written_and_read({f"src/{number % 9}/{number}.py": ["approved"] for number in range(207)})
    assert lines == ["Agent-Role: main", "Changed-By: approved /src/ (207 files)"]


@pytest.mark.parametrize(("many", "few"), [("approved", "coder"), ("approved", "main"), ("main", "coder")])
def test_in_a_shared_folder_the_writer_with_fewer_files_is_listed(many, few):
    changed_by = {f"src/{number}.py": [few if number < 12 else many] for number in range(200)}
    lines, read = written_and_read(changed_by)
    assert {line for line in lines if line.endswith(".py")} == {f"Changed-By: {few} src/{n}.py" for n in range(12)}
    assert len(lines) <= 14
    assert {path: read.writers(path) for path in changed_by} == changed_by


def test_released_sieves():
    lines = [
        "Agent-Role: main",
        "Changed-By: approved /src/ (10 other files, sieve yZJJ5J-dBySUfMxBLEAAAA)",
        "Changed-By: coder /src/ (10 files, sieve yZJJ5J-_QA-STEA0OWMviByUAAAA)",
    ]
    read = parse("S\n\n" + "\n".join(lines))
    assert [read.writers(f"src/{number}.py") for number in range(30)] == [["approved"], ["coder"], ["main"]] * 10


def test_a_file_that_is_named_like_a_group_is_one_file():
    _, read = written_and_read({"src/ (207 files)": ["approved"]})
    assert read.writers("src/a.py") == ["main"]


@pytest.mark.parametrize("sieve", ["_" * 5000, "A" * 5, "g"])
def test_a_damaged_sieve_holds_nothing(sieve):
    read = parse(f"S\n\nAgent-Role: main\nChanged-By: approved / (9 files, sieve {sieve})")
    assert read.writers("a") == ["main"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_released_trailers(end):
    lines = ["S", "", "agent-role: main", 'Changed-By: "a\\040b" "x\\012y"', "Changed-By: human a b", "", "Id: 1"]
    read = parse(end.join(lines))
    assert read == Provenance("main", {"x\ny": ["a b"], "a b": ["human"]})


@pytest.mark.parametrize(
    "message",
    [
        "S\n\nApproved-Change: a.b\nAgent-Role: main",
        "S\n\nApproved-Change: a.b\n\nAgent-Role: main",
        "S\n\nAgent-Role: main\n\nApproved-Change: a.b",
        "Approved-Change: a.b",
    ],
)
def test_an_approval_counts_in_no_agents_message(message):
    assert not parse(message).approvals


def test_a_change_is_the_same_in_a_file_that_has_changed_elsewhere():
    mark = approvals.content_digest(b"a\nb\nc\n", b"a\nb\nnew\nc\n")
    assert approvals.content_digest(b"x\ny\nb\nc\nz\n", b"x\ny\nb\nnew\nc\nz\n") == mark
    assert approvals.content_digest(b"a\nb\nc\n", b"new\na\nb\nc\n") != mark
    assert approvals.content_digest(b"a\nb\nc\n", b"a\nb\n new\nc\n") != mark
