"""Compares our parser with shfmt's: the same commands with the same words, and the same redirections."""

import json
import subprocess

from guards.shell import parser, syntax


def ours(command):
    tree, is_whole = parser.parse(command)
    found = ([], [])
    _visit(tree, found)
    return tuple(map(sorted, found)) if is_whole else None


def _visit(item, found):
    if isinstance(item, syntax.ShellNode):
        if item.kind == "simple" and item.words and item.words[0].source not in DECLARATIONS:
            found[0].append([_plain(word.source) for word in item.words])
        found[1].extend([each.number + each.operator, _plain(each.target.source)] for each in item.redirects)
        words = [word for each in item.redirects for word in (each.target, each.body)]
        _visit([*item.children, *item.words, *item.assignments, *words], found)
    elif isinstance(item, syntax.Word):
        _visit([(part.body, part.words) for part in item.parts], found)
    elif isinstance(item, list | tuple):
        for each in item:
            _visit(each, found)


DECLARATIONS = ("export", "declare", "local", "readonly", "typeset", "let")  # shfmt has nodes of their own for these


def _plain(text):
    """The two differ in whether a line continuation, or an escape inside backquotes, belongs to a word's text."""
    return text.replace("\\\n", "").replace("\\", "")


def theirs(command, program="shfmt"):
    data = command.encode()
    done = subprocess.run([program, "--to-json", "-ln", "bash"], input=data, capture_output=True)
    if done.returncode:
        return None
    found, waiting = ([], []), [json.loads(done.stdout)]

    def text(node):
        return _plain(data[node["Pos"].get("Offset", 0) : node["End"]["Offset"]].decode(errors="replace"))

    for node in waiting:
        if isinstance(node, dict):
            if node.get("Type") == "CallExpr" and node.get("Args"):
                found[0].append([text(word) for word in node["Args"]])
            for each in node.get("Redirs") or ():
                operator = data[each["Pos"].get("Offset", 0) : each["Word"]["Pos"]["Offset"]].decode()
                found[1].append([_plain(operator).strip(), text(each["Word"])])
        waiting += node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return tuple(map(sorted, found))
