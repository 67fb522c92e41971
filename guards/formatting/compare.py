"""Chooses the reader for a file, and holds the readers of documents, data and unknown languages."""

from __future__ import annotations

import json
import re
import tomllib
from posixpath import basename, splitext

import yaml
from markdown_it import MarkdownIt

from guards.formatting.fingerprint import Fingerprint
from guards.formatting.grammars import read_code
from guards.formatting.python import read_python
from guards.parsing.languages import grammar_of

MAX_PARSED_CHARACTERS = 1_000_000  # in a larger file only white space may change

_INDENTATION_MATTERS = frozenset(
    ".py .pyi .pyx .yaml .yml .gd .nim .coffee .pug .haml .slim .sass .styl .hs .elm .fs .rst .md .mk".split()
)
_PLAIN_TOKEN = re.compile(r"""(?<!\S)(?P<comment>(?://|\#[ ]).*)|"(?:[^"\\\n]|\\.)*+"|(?<!\w)'[^'\n]*+'|\w+|\S""")
_HASH_COMMENT = re.compile(r"(?<!\S)#.*")
_FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
_EMBEDDED = re.compile(r"(<(script|style)\b[^<>]*>)(.*?)(?=</\2>|\Z)", re.DOTALL)
_FENCE_SUFFIXES = {"javascript": "js", "typescript": "ts", "python": "py", "rust": "rs", "markdown": "md"}


def has_same_syntax(path: str, before: str, after: str) -> bool:
    name = basename(path)
    if max(len(before), len(after)) <= MAX_PARSED_CHARACTERS:
        old, new = _read(name, before), _read(name, after)
        if old.can_be_formatted_to(new):
            return True
        if not (old.has_syntax_errors and new.has_syntax_errors):  # how a parser recovers depends on the layout
            return False
    return _read_plain(name, before).can_be_formatted_to(_read_plain(name, after))


def _read(name: str, text: str) -> Fingerprint:
    try:
        return _parse(name, text)
    except (RecursionError, yaml.YAMLError, tomllib.TOMLDecodeError):
        return _read_plain(name, text)


def _parse(name: str, text: str) -> Fingerprint:
    match splitext(name)[1].lower():
        case ".py" | ".pyi":
            parsed = read_python(text, exports_imports=name == "__init__.py" or name.endswith(".pyi"))
            return parsed or read_code(text, "python")  # the project may use a newer Python than Guards runs on
        case ".yaml" | ".yml":
            return _read_yaml(text)
        case ".toml":
            values = json.dumps(tomllib.loads(text), sort_keys=True, default=repr)
            return _with_hash_comments(Fingerprint([values]), text)
        case ".md" | ".markdown":
            return _read_markdown(text)
        case ".html" | ".vue" | ".svelte":
            return _read_page(text)
    if language := grammar_of(name):
        return read_code(text, language)
    return _read_plain(name, text)


def _read_plain(name: str, text: str) -> Fingerprint:
    """Keep all but white space. It still counts inside quotes, at the end of a comment, and where it makes blocks."""
    result = Fingerprint()
    suffix = splitext(name)[1]
    indents: list[int] = []
    for line in filter(str.strip, text.split("\n")):
        if not suffix or suffix in _INDENTATION_MATTERS:
            indent = len(line) - len(line.lstrip())
            indents = [*(each for each in indents if each < indent), indent]
            result.tokens.append((len(indents),))
        if not suffix:  # in a script, a Makefile or an ignore file, a space ends a word
            result.tokens += line.split()
            continue
        for token in _PLAIN_TOKEN.finditer(line):
            result.tokens.append("".join(token[0].split()) if token["comment"] else token[0])
    return result


def _read_yaml(text: str) -> Fingerprint:
    result = Fingerprint()
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        result.tokens.append((type(event), getattr(event, "anchor", None), getattr(event, "tag", None)))
        if isinstance(event, yaml.ScalarEvent):
            result.tokens.append((event.value, bool(event.style)))  # `1` is a number, and `"1"` is text
    return _with_hash_comments(result, text)


def _with_hash_comments(result: Fingerprint, text: str) -> Fingerprint:
    for comment in _HASH_COMMENT.findall(text):
        result.add_comment(comment)
    return result


def _read_markdown(text: str) -> Fingerprint:
    result = Fingerprint()
    if front_matter := _FRONT_MATTER.match(text):
        result.embed(_read("front.yaml", front_matter[1]))
        text = text[front_matter.end() :]
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable(["table", "strikethrough"])
    for block in parser.parse(text):
        for token in block.children or [block]:
            if token.type in ("fence", "code_block"):  # prettier formats the code too
                language = token.info.partition(" ")[0]
                result.tokens.append(("code", token.info))
                result.embed(_read(f"code.{_FENCE_SUFFIXES.get(language, language)}", token.content))
                continue
            if token.type not in ("text", "softbreak"):
                result.tokens.append((token.type, token.tag, token.attrs, token.meta.get("url")))
            result.tokens += token.content.split()
    return result


def _read_page(text: str) -> Fingerprint:
    """Read the scripts and styles of a page or a component by their syntax, and its markup as plain text."""
    result = Fingerprint()
    for opening_tag, element, code in _EMBEDDED.findall(text):
        script = "code.ts" if re.search("lang=.ts", opening_tag) else "code.js"
        result.embed(_read("code.css" if element == "style" else script, code))
    result.embed(_read_plain("markup.html", _EMBEDDED.sub(r"\1", text).replace("'", '"').replace("/>", ">")))
    return result
