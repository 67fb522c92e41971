"""Users' text, kept as text."""

_DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u2028\u2029"
_SHELL_SAFE = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-")
_BYTE_ORDER_MARKS = (
    (b"\xff\xfe\x00\x00", "utf-32"),
    (b"\x00\x00\xfe\xff", "utf-32"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
)


def plain(text: str, keep: str = "") -> str:
    """Spell out the characters that a terminal would obey, except those in `keep`."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _is_control(char) and char not in keep else char for char in text)


def _is_control(char: str) -> bool:
    return char < " " or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" or char in _DIRECTION_MARKS


def quoted(word: str) -> str:
    """`word` as one shell word. (shlex imports re.)"""
    if word and all(char in _SHELL_SAFE or char.isalpha() for char in word):
        return word
    return "'" + word.replace("'", "'\"'\"'") + "'"


def as_arguments(paths: list[str]) -> str:
    """Paths for a command that the reader may paste."""
    return " ".join(quoted("./" + path if path.startswith("-") else path) for path in paths)


def decode(data: bytes) -> str:
    """A text file as editors save it: any byte order mark, UTF-16 without one, a Windows code page, any line end."""
    return _characters(data).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _characters(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS if data[:1] in b"\xff\xfe\0" else ():
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    head = data[:400]
    if 0 in head:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) * 6 > len(head) and min(even, odd) * 10 < max(even, odd):
            return data.decode("utf-16-le" if odd > even else "utf-16-be", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(_code_page(data[:20_000]), "replace")


def _code_page(data: bytes) -> str:
    """Western text has an accent here and there. In other scripts, whole words are beyond ASCII."""
    letters = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256))
    words = [word for word in data.translate(letters).split() if not word.isascii()]
    whole = [word for word in words if min(word) > 127 and len(word) > 1]
    if any("\u3041" <= each <= "\u30ff" for each in _strictly(data, "cp932")):
        return "cp932"
    if len(whole) * 2 <= len(words):
        return "cp1252"
    russian = [word.decode("cp1251", "replace") for word in whole]
    if sum(word.isalpha() and (word[1:].islower() or len(word) % 2 == 1) for word in russian) * 2 > len(whole):
        return "cp1251"
    is_korean = (text := _strictly(b"".join(whole), "euc-kr")) and all("\uac00" <= each <= "\ud7a3" for each in text)
    return "cp949" if is_korean else "gb18030" if _strictly(data, "gb18030") else "cp1252"


def _strictly(data: bytes, encoding: str) -> str:
    """Nothing if it is not that encoding. The last character may have been cut."""
    text = data.decode(encoding, "replace")
    return "" if "\ufffd" in text[:-1] else text


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}{'es' if noun.endswith(('ch', 'sh', 's')) else 's'}"


def listed(items: list[str], limit: int = 8) -> str:
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
