"""Lets the move generator speak the rig's protocol."""

import json
import sys

from core import moves

for request in map(json.loads, sys.stdin):
    position = moves.read(request["state"])
    branches = {moves.name_of(move): after for move, after in moves.legal(position)}
    if request["ask"] == "counts":
        answer = {"counts": {name: moves.perft(after, request["depth"] - 1) for name, after in branches.items()}}
    else:
        answer = {"state": moves.written(branches[request["branch"]])}
    print(json.dumps(answer), flush=True)
