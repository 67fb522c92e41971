"""Lets Stockfish speak the rig's protocol."""

import json
import os
import re
import shutil
import subprocess
import sys

program = shutil.which("stockfish", path=os.environ.get("PATH", "") + ":/usr/games")  # Debian puts it there
if program is None:
    print("stockfish is not installed", file=sys.stderr)
    sys.exit(127)
engine = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def talk(commands, last):
    print(*commands, sep="\n", file=engine.stdin, flush=True)
    lines = []
    for line in engine.stdout:
        lines.append(line)
        if line.startswith(last):
            return "".join(lines)
    sys.exit("stockfish has ended: is that a legal position?")


for request in map(json.loads, sys.stdin):
    position = "position fen " + " ".join(request["state"].split())
    if request["ask"] == "counts":
        text = talk([position, f"go perft {request['depth']}"], "Nodes searched")
        answer = {"counts": {move: int(count) for move, count in re.findall(r"(?m)^([a-h]\d[a-h]\d\w?): (\d+)", text)}}
    elif f"\n{request['branch']}: " in "\n" + talk([position, "go perft 1"], "Nodes searched"):
        answer = {"state": re.search("Fen: (.*)", talk([f"{position} moves {request['branch']}", "d"], "Checkers"))[1]}
    else:
        answer = {"error": f"{request['branch']} is no legal move there"}
    print(json.dumps(answer), flush=True)
