"""Checks each row of specs/zone-leash.md against the service. Its argument is the JSON file with those rows.

With --ready it only asks whether the service is up, and with --revision it prints the commit that the service runs.
"""

import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request

COULD_NOT_CHECK = 77

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(port, path, body=None):
    try:
        with opener.open(f"http://127.0.0.1:{port}{path}", body, timeout=10) as answer:
            return json.load(answer)
    except urllib.error.HTTPError as error:
        sys.exit(f"the service answers {error}")
    except OSError as error:
        print(f"the service is down: {error}", file=sys.stderr)
        sys.exit(COULD_NOT_CHECK)


def number_in(cell):
    found = re.search(r"\d+", cell)
    return int(found[0]) if found else None


def check_row(port, row):
    request = {"zone_edge": number_in(row["Given"]), "led_to": number_in(row["Action"])}
    expected = number_in(row["Expect"])
    if request["led_to"] is None or expected is None:
        return {"outcome": "unverified", "evidence": "Action and Expect must each give a distance"}
    found = ask(port, "/", json.dumps(request).encode())
    if found != expected:
        return {"outcome": "fail", "evidence": f"the mob turns back at {found}, not at {expected}"}
    return {"outcome": "pass", "evidence": f"the mob turns back at {found}"}


def check(port):
    if "--ready" in sys.argv or "--revision" in sys.argv:
        print(ask(port, "/revision"))
        return
    with open(sys.argv[1]) as file:
        rows = json.load(file)
    print(json.dumps({"rows": [{"row": number, **check_row(port, row)} for number, row in enumerate(rows, 1)]}))


if os.environ.get("GUARDS_SCRATCH"):  # the live service runs the real tree, so `spec prove` needs one of its own
    command = [sys.executable, "server/service.py"]
    with subprocess.Popen(command, env={**os.environ, "LEASH_PORT": "0"}, stdout=subprocess.PIPE) as service:
        try:
            check(int(service.stdout.readline()))
        finally:
            service.terminate()
else:
    check(os.environ.get("LEASH_PORT", 8765))
