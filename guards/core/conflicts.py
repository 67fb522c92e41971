"""Files that hold conflict markers."""

_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>")


def one_side(data: bytes, side: int) -> bytes:
    """A conflicted file with every conflict decided for one side, whatever the labels and the conflict style."""
    kept, inside = [], -1
    for line in data.splitlines(keepends=True):
        if line.startswith(_MARKERS[0]) or (inside >= 0 and line.startswith((*_MARKERS, b"|||||||"))):
            inside = {b"<": 0, b"|": 2, b"=": 1, b">": -1}[line[:1]]
        elif inside in (-1, side):
            kept.append(line.replace(b"\r\n", b"\n"))
    return b"".join(kept)
