"""Legal chess moves. The board is 120 characters: 12 rows of 10, with a border of spaces."""

from typing import NamedTuple

N, E, S, W = -10, 1, 10, -1
A8, E8, H8, A1, E1, H1 = 21, 25, 28, 91, 95, 98
STRAIGHT, DIAGONAL = (N, E, S, W), (N + E, N + W, S + E, S + W)
JUMPS = (-21, -19, -12, -8, 8, 12, 19, 21)
STEPS = {"n": JUMPS, "b": DIAGONAL, "r": STRAIGHT, "q": STRAIGHT + DIAGONAL, "k": STRAIGHT + DIAGONAL}
CASTLES = {"K": (E1, H1), "Q": (E1, A1), "k": (E8, H8), "q": (E8, A8)}


class Position(NamedTuple):
    board: str
    white: bool
    castling: str
    passant: int


def square_name(at):
    return "abcdefgh"[at % 10 - 1] + str(10 - at // 10)


def name_of(move):
    return square_name(move[0]) + square_name(move[1]) + move[2]


def read(fen):
    rows, side, castling, passant = fen.split()[:4]
    rows = "".join("." * int(char) if char.isdigit() else char for char in rows).split("/")
    board = " " * 20 + "".join(f" {row} " for row in rows) + " " * 20
    at = 0 if passant == "-" else (10 - int(passant[1])) * 10 + "abcdefgh".index(passant[0]) + 1
    return Position(board, side == "w", castling.strip("-"), at)


def written(position):
    rows = "/".join(position.board.split())
    for run in range(8, 0, -1):
        rows = rows.replace("." * run, str(run))
    passant = square_name(position.passant) if position.passant else "-"
    return f"{rows} {'w' if position.white else 'b'} {position.castling or '-'} {passant} 0 1"


def is_attacked(board, at, by_white):
    pawn, knight, bishop, rook, queen, king = "PNBRQK" if by_white else "pnbrqk"
    behind = at + (S if by_white else N)
    if pawn in (board[behind + E], board[behind + W]) or any(board[at + jump] == knight for jump in JUMPS):
        return True
    for steps, slider in ((STRAIGHT, rook), (DIAGONAL, bishop)):
        for step in steps:
            to = at + step
            while board[to] == ".":
                to += step
            if board[to] in (slider, queen) or board[at + step] == king:
                return True
    return False


def pawn_moves(position, at, theirs):
    board, ahead = position.board, N if position.white else S
    targets = [to for to in (at + ahead + E, at + ahead + W) if board[to] in theirs or to == position.passant]
    if board[at + ahead] == ".":
        targets.append(at + ahead)
        if at // 10 == (8 if position.white else 3) and board[at + 2 * ahead] == ".":
            targets.append(at + 2 * ahead)
    for to in targets:
        for promotion in "qrbn" if to // 10 in (2, 9) else [""]:
            yield at, to, promotion


def castles(position):
    for right in position.castling:
        king, rook = CASTLES[right]
        step = E if rook > king else W
        if right.isupper() == position.white and all(
            position.board[at] == "." for at in range(king + step, rook, step)
        ):
            crossed = (king, king + step)
            if not any(is_attacked(position.board, at, not position.white) for at in crossed):
                yield king, king + 2 * step, ""


def candidates(position):
    board = position.board
    ours, theirs = ("PNBRQK", "pnbrq") if position.white else ("pnbrqk", "PNBRQ")
    for at, piece in enumerate(board):
        if piece == ours[0]:
            yield from pawn_moves(position, at, theirs)
        elif piece in ours:
            for step in STEPS[piece.lower()]:
                to = at + step
                while board[to] == "." and piece in "bBrRqQ":
                    yield at, to, ""
                    to += step
                if board[to] == "." or board[to] in theirs:
                    yield at, to, ""
    yield from castles(position)


def put(board, at, piece):
    return board[:at] + piece + board[at + 1 :]


def play(position, move):
    at, to, promotion = move
    piece, middle = position.board[at], (at + to) // 2
    board = put(put(position.board, at, "."), to, (promotion.upper() if position.white else promotion) or piece)
    if piece in "Pp" and to == position.passant:
        board = put(board, to + (S if position.white else N), ".")
    if piece in "Kk" and abs(to - at) == 2:
        corner = at + 3 if to > at else at - 4
        board = put(put(board, corner, "."), middle, board[corner])
    castling = "".join(right for right in position.castling if at not in CASTLES[right] and to not in CASTLES[right])
    return Position(board, not position.white, castling, middle if piece in "Pp" and abs(to - at) == 20 else 0)


def legal(position):
    """Each legal move, with the position after it."""
    for move in candidates(position):
        after = play(position, move)
        if not is_attacked(after.board, after.board.index("K" if position.white else "k"), after.white):
            yield move, after


def perft(position, depth):
    return 1 if depth == 0 else sum(perft(after, depth - 1) for _, after in legal(position))
