"""Stands where `claude` does, and hands its arguments and prompt to the real client under the offline driver."""

import json
import os
import subprocess
import sys
from pathlib import Path

binary, folder, *flags = sys.argv[1:]
prompt, script = sys.stdin.read(), json.loads(Path(folder, "script.json").read_text())
steps = next(each for word, each in script.items() if word in prompt)
mine = Path(folder, f"steps-{os.getpid()}")
mine.write_text(json.dumps(steps).replace("{evidence}", os.environ["GUARDS_EVIDENCE"]))
assert flags[:3] == ["-p", "--output-format", "json"]  # the driver gives these itself
options = ["--claude", binary, "--repo", ".", "--script", mine, "--json", "--prompt", prompt]
options += [
    word for name in ("PATH", "GUARDS_ROLE", "GUARDS_EVIDENCE") for word in ("--env", f"{name}={os.environ[name]}")
]
done = subprocess.run(
    [sys.executable, Path(__file__).with_name("drive_claude.py"), *options, "--", *flags[3:]], stdout=subprocess.PIPE
)
Path(folder, f"report-{os.getpid()}").write_bytes(done.stdout)
print(json.dumps(json.loads(done.stdout)["result"]))
sys.exit(done.returncode)
