"""The oracle: GNU date."""

import json
import subprocess
import sys

for request in map(json.loads, sys.stdin):
    week = subprocess.check_output(["date", "--date", request["state"], "+%G-W%V"], text=True)
    print(json.dumps({"value": week.strip()}), flush=True)
