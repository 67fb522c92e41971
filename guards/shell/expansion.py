"""Turns words into arguments, as far as their values are known."""

from __future__ import annotations

from guards.core.wildcards import escaped, fits, is_wild
from guards.shell.effects import UNKNOWN
from guards.shell.syntax import ARITHMETIC, ARRAY, CHOICE, OUTPUT, PROCESS, TEXT, Word, assigned_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.shell.machine import Machine

    Part = tuple[str, Any, bool]

_MOST_WORDS = 500
_LONGEST_VALUE = 1 << 20


def joined(shell: Machine, word: Word, as_pattern: bool = False) -> str:
    """One value, as in an assignment: no splitting and no globs."""
    pieces, size = [], 0
    for part in _with_home(shell, word.parts):
        value = " ".join(_values(shell, part))
        pieces.append(escaped(value) if as_pattern and part[2] else value)
        if (size := size + len(value)) > _LONGEST_VALUE:
            return UNKNOWN
    return "".join(pieces)


def fields(shell: Machine, word: Word) -> list[str]:
    if len(word.parts) == 1 and word.parts[0][0] == TEXT and (word.parts[0][2] or not _is_magic(word.source)):
        return [word.parts[0][1]]
    if "extglob" in shell.options and (chosen := _extended_glob(shell, word.parts)):
        return chosen
    found = []
    for parts in _unbraced(word.parts) if "{" in word.source else [word.parts]:
        names = [name for pieces in _split(shell, _with_home(shell, parts)) for name in _globbed(shell, pieces)]
        if "*" in word.source or any(kind == OUTPUT for kind, _, _ in parts):
            shell.note_listing(names)
        found += names
    return found


def arguments(shell: Machine, words: list[Word]) -> list[str]:
    found: list[str] = []
    for word in words:
        found += fields(shell, word) if shell.budget >= 0 else [UNKNOWN]
        shell.budget -= ("{" in word.source) * min(len(found), 50)
    return found


def assign(shell: Machine, word: Word) -> None:
    """Carry out `a=1`, `a+=1`, `a[key]=1` or `a=(1 2)`."""
    name, (_, first, _) = assigned_name(word.source), word.parts[0]
    target, _, start = first.partition("=")
    rest, old = Word([*([(TEXT, start, False)] if start else []), *word.parts[1:]], ""), shell.values(name + "[@]")
    if not rest.parts or rest.parts[0][0] != ARRAY:
        value = "".join(old or ()) * target.endswith("+") + joined(shell, rest)
        shell.assign(name, UNKNOWN if "[" in target else value)
        for key in [key for key in shell.variables if key.startswith(name + "[")]:
            shell.variables[key] = UNKNOWN
        return
    items = rest.parts[0][1]
    if items and all(item.source.startswith("[") and "]=" in item.source for item in items):
        pairs = [joined(shell, item)[1:].partition("]=")[::2] for item in items]
        shell.assign(name, [value for _, value in pairs])
        for key, value in pairs:
            shell.assign(f"{name}[{key}]", value)
    else:
        shell.assign(name, (old or []) * target.endswith("+") + arguments(shell, items))


def _extended_glob(shell: Machine, parts: list[Part]) -> list[str]:
    """The names that one `!(a|b)` or `@(a|b)` finds."""
    places = [at for at, part in enumerate(parts) if part[0] == CHOICE]
    if len(places) != 1 or not shell.cwd or any(kind != TEXT for kind, _, _ in parts[places[0]][1].parts):
        return []
    at, cwd = places[0], shell.cwd
    start, end = (joined(shell, Word(each, ""), as_pattern=True) for each in (parts[:at], parts[at + 1 :]))
    if UNKNOWN in start + end or start[-1:] not in ("!", "@"):
        return []
    choices = parts[at][1].source.split("|")[:50]
    named = {name for each in choices for name in shell.disk.glob(start[:-1] + each + end, cwd, shell.options)}
    return sorted(
        named if start[-1] == "@" else set(shell.disk.glob(f"{start[:-1]}*{end}", cwd, shell.options)) - named
    )


def _is_magic(text: str) -> bool:
    return any(char in text for char in "*?[{~")


def _with_home(shell: Machine, parts: list[Part]) -> list[Part]:
    if not parts or parts[0][0] != TEXT or parts[0][2] or not parts[0][1].startswith("~"):
        return parts
    user, slash, rest = parts[0][1].partition("/")
    home = shell.value({"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(user, "?"))
    return [(TEXT, UNKNOWN if home is None else home, True), (TEXT, slash + rest, False), *parts[1:]]


def _split(shell: Machine, parts: list[Part]) -> list[list[tuple[str, bool]]]:
    found: list[list[tuple[str, bool]]] = [[]]
    separators = shell.variables.get("IFS", " \t\n")
    for part in parts:
        values = _values(shell, part)
        if part[0] != TEXT and not part[2]:
            text = "\n".join(values)
            for separator in separators if isinstance(separators, str) and UNKNOWN not in separators else "":
                text = text.replace(separator, "\n")
            values = text.split("\n") if separators else [text]
        for index, value in enumerate(values):
            found += [[]] if index else []
            found[-1] += [(value, part[2])] if value or part[2] else []
    return [pieces for pieces in found if pieces]


def _globbed(shell: Machine, pieces: list[tuple[str, bool]]) -> list[str]:
    text = "".join(value for value, _ in pieces)
    if (
        UNKNOWN in text
        or len(text) > 4096
        or not any(not quoted and char in value for value, quoted in pieces for char in "*?[")
    ):
        return [text if len(text) <= _LONGEST_VALUE else UNKNOWN]
    if shell.cwd is None and not text.startswith("/"):
        return [UNKNOWN]
    pattern = "".join(escaped(value) if quoted else value for value, quoted in pieces)
    found = [] if "noglob" in shell.options else shell.disk.glob(pattern, shell.cwd or "/", shell.options)
    if not found:
        shell.unmatched.add(text)
    return found or ([] if "nullglob" in shell.options else [text])


def _values(shell: Machine, part: Part) -> list[str]:
    kind, value, _ = part
    if kind == TEXT:
        return [value]
    if kind == OUTPUT:
        return [shell.output_of(value).rstrip("\n")]
    if kind == PROCESS:
        return [shell.process_file(value)]
    if kind == ARRAY:
        return [field for word in value for field in fields(shell, word)]
    if kind in (ARITHMETIC, CHOICE):
        joined(shell, value)
        return [UNKNOWN]
    return _variable(shell, *value)


def _variable(shell: Machine, name: str, operator: str, word: Word | None) -> list[str]:
    if name[:1] == "!" and name.endswith(("[@]", "[*]")):
        return shell.keys(name[1:-3])
    values = shell.values((shell.value(name[1:]) or "?") if name[:1] == "!" and name[1:].isidentifier() else name)
    if word is None or not operator:
        return [UNKNOWN] if values is None else values
    is_set = values is not None and (any(values) or not operator.startswith(":"))
    if operator in (":-", "-", ":=", "=") and not is_set:
        default = UNKNOWN if shell.has_lost_track and values is None else joined(shell, word)
        if "=" in operator:
            shell.assign(name, default)
        return [default]
    if operator in (":+", "+"):
        return [joined(shell, word) if is_set else ""] if UNKNOWN not in "".join(values or ()) else [UNKNOWN]
    argument = joined(shell, word, as_pattern=True)
    if operator in (":-", "-", ":=", "=", ":?"):
        return values or [UNKNOWN]
    if operator == ":" and name.endswith(("@", "*", "]")):  # a slice of a list, not of its items
        return [UNKNOWN]
    return [_edited(value, operator, argument) for value in values or [UNKNOWN]]


def _edited(value: str, operator: str, argument: str) -> str:
    if UNKNOWN in value + argument or len(value) > 300 or len(argument) > 100:
        return UNKNOWN
    cuts = range(len(value) + 1)
    if operator in ("#", "##"):
        return next(
            (value[cut:] for cut in cuts[:: 1 if operator == "#" else -1] if fits(argument, value[:cut])), value
        )
    if operator in ("%", "%%"):
        return next(
            (value[:cut] for cut in cuts[:: -1 if operator == "%" else 1] if fits(argument, value[cut:])), value
        )
    start, _, length = argument.partition(":")
    if operator == ":" and start.isdecimal() and (length.isdecimal() or not length):
        return value[int(start) :][: int(length) if length else None]
    old, _, new = argument.partition("/")
    if operator == "/" and old[:1] in ("#", "%") and not is_wild(old):
        if old[0] == "#":
            return new + value.removeprefix(old[1:]) if value.startswith(old[1:]) else value
        return value.removesuffix(old[1:]) + new if value.endswith(old[1:]) else value
    if operator in ("/", "//") and old and not any(char in old for char in "*?[\\#%"):
        return value.replace(old, new, 1 if operator == "/" else -1)
    return {"^^": value.upper(), ",,": value.lower()}.get(operator, UNKNOWN)


def _unbraced(parts: list[Part]) -> list[list[Part]]:
    letters: list[Part] = []
    for part in parts:
        letters += [(TEXT, char, False) for char in part[1]] if part[0] == TEXT and not part[2] else [part]
    if len(letters) > 1000:
        return [[(TEXT, UNKNOWN, True), *parts]]
    done: list[list[Part]] = []
    waiting = [letters]
    while waiting and len(done) + len(waiting) <= _MOST_WORDS:
        each = waiting.pop()
        options = _first_group(each)
        waiting += reversed(options)
        done += [] if options else [_merged(each)]
    return done + [[(TEXT, UNKNOWN, True)]] * bool(waiting)


def _first_group(letters: list[Part]) -> list[list[Part]]:
    groups: list[list[int]] = []
    for at, (kind, char, quoted) in enumerate(letters):
        if kind != TEXT or quoted:
            continue
        if char == "{":
            groups.append([at])
        elif groups and char == ",":
            groups[-1].append(at)
        elif groups and char == "}":
            cuts = [*groups.pop(), at]
            options = [letters[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)]
            if options := options if len(options) > 1 else _sequence(options[0]):
                return [letters[: cuts[0]] + option + letters[at + 1 :] for option in options]
    return []


def _sequence(letters: list[Part]) -> list[list[Part]]:
    first, _, last = "".join(part[1] if part[0] == TEXT else "$" for part in letters[:20]).partition("..")
    if first.isdecimal() and last.isdecimal():
        low, high = sorted((int(first), int(last)))
        items = [
            str(number).zfill(len(first) * first.startswith("0")) for number in range(low, min(high, low + 50) + 1)
        ]
        items += [UNKNOWN] * (high > low + 50)
    elif len(first) == len(last) == 1 and (first + last).isalpha() and (first + last).isascii():
        items = [chr(code) for code in range(ord(min(first, last)), ord(max(first, last)) + 1)]
    else:
        items = []
    return [[(TEXT, item, True)] for item in items]


def _merged(letters: list[Part]) -> list[Part]:
    parts: list[Part] = []
    for part in letters:
        if parts and part[0] == parts[-1][0] == TEXT and not part[2] and not parts[-1][2]:
            parts[-1] = (TEXT, parts[-1][1] + part[1], False)
        else:
            parts.append(part)
    return parts
