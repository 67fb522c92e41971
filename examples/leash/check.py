"""Walks the rows of specs/zone-leash.md against the service. With --ready, only asks whether it is up."""

import json
import os
import subprocess
import sys
import urllib.request

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def lead(port, zone_edge):
    body = json.dumps({"zone_edge": zone_edge, "led_to": 40}).encode()
    with opener.open(f"http://127.0.0.1:{port}/", body, timeout=10) as answer:
        return json.load(answer)


def check(port):
    lead(port, 0)
    for zone_edge, expected in [] if "--ready" in sys.argv else [(25, 25), (None, 10)]:
        if (found := lead(port, zone_edge)) != expected:
            sys.exit(f"with zone edge {zone_edge} the mob turns back at {found}, not at {expected}")


if os.environ.get("GUARDS_SCRATCH"):  # the live service runs the real tree, so `spec prove` needs one of its own
    command, env = [sys.executable, "server/service.py"], {**os.environ, "LEASH_PORT": "0"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as service:
        try:
            check(int(service.stdout.readline()))
        finally:
            service.terminate()
else:
    check(os.environ.get("LEASH_PORT", 8765))
