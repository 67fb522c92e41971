import json

import pytest

from guards.system import jsonc


def test_comments_and_trailing_commas_are_skipped_outside_strings():
    text = '// one\n{"a": "//,]", /* two */ "b": [1, /* three */ ],\n}'
    assert jsonc.loads(text) == jsonc.parse(text).value == {"a": "//,]", "b": [1]}
    assert jsonc.comments(text) == ["// one", "/* two */", "/* three */"]


def test_each_value_knows_its_position():
    text = '{ /* c */ "a" : [1, {"b": null},] , }'
    member = jsonc.parse(text).get("a")
    assert text[member.head : member.end] == '"a" : [1, {"b": null},]'
    assert text[member.comma :] == ", }"


@pytest.mark.parametrize("text", ["{,}", '{"a": 1/**/2}', "{} /* open", '{"a": [1,,]}', "[]", '{"a":' + "[" * 5000])
def test_what_is_not_a_settings_object_is_an_error(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.parse(text)


def test_an_error_names_its_line_in_the_original():
    with pytest.raises(json.JSONDecodeError) as raised:
        jsonc.loads('/* a\nb */\n{"a": nope}')
    assert raised.value.lineno == 3
