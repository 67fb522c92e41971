from guards.parsing.makefile import Makefile


def recipes(text, **options):
    makefile = Makefile(text, **options)
    return {target: makefile.recipe(target) for target in makefile.rules}


def test_what_only_make_knows_stays_as_written_or_is_replaced():
    text = "fast: ARGS = -x\ntest:\n\tpytest $(ARGS) $(shell ls) $@\n"
    assert recipes(text) == {"test": ["pytest $(ARGS) $(shell ls) test"]}
    assert recipes(text, unknown="?") == {"test": ["pytest ? ? test"]}


def test_a_file_saved_on_windows():
    assert recipes("\ufefftest:\r\n\tpytest\\\r\n\ttests\r\n") == {"test": ["pytest tests"]}


def test_an_indented_assignment_is_no_recipe():
    assert recipes("a:\n\techo $(X)\nifdef CI\n  X = 1\nendif\n") == {"a": ["echo 1"]}


def test_a_justfile():
    text = 'test *args: build\n    pytest -q\n\nci target="a":\n  go test\n'
    assert recipes(text) == {"test": ["pytest -q"], "ci": ["go test"]}


def test_an_assignment_ends_a_rule():
    text = "a:\n\techo $(Y)\nX = 1\nifdef CI\n\tY = 2\nendif\n"
    assert recipes(text) == {"a": ["echo 2"]}


def test_tabs_and_modifiers_in_directives():
    text = "export define HELP\nusage: make\nendef\ndefine\tMORE\nnote: none\nendef\ninclude\tcommon.mk\n"
    assert (Makefile(text).rules, Makefile(text).includes) == ({}, ["common.mk"])


def test_an_escaped_hash_starts_no_comment():
    assert recipes("OUT = a\\#b # comment\nclean:\n\trm $(OUT)\n") == {"clean": ["rm a#b"]}
