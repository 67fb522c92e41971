"""Labels PowerShell commands by running each in a fresh copy of the fixture, all in one pwsh process."""

import json
import shutil
import subprocess

from tests.support import shell_fixture

DRIVER = """
foreach ($case in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    [Environment]::CurrentDirectory = $case.folder
    $runner = [PowerShell]::Create()
    $runner.Runspace.SessionStateProxy.Path.SetLocation($case.folder) > $null
    try { $runner.AddScript($case.command).Invoke() > $null } catch {}
    $runner.Dispose()
}
"""


def protected_changes(program, commands, fixture, scratch, env):
    copies = [shutil.copytree(fixture, scratch / str(at), symlinks=True) for at in range(len(commands))]
    cases = [{"folder": str(copy), "command": command} for copy, command in zip(copies, commands, strict=True)]
    env = {**env, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    argv = [program, "-NoProfile", "-NonInteractive", "-Command", DRIVER]
    subprocess.run(argv, input=json.dumps(cases), text=True, cwd=scratch, env=env, check=True, capture_output=True)
    before = shell_fixture.snapshot(fixture)
    changed = [
        [path for path in sorted({*before, *after}) if before.get(path) != after.get(path)]
        for after in map(shell_fixture.snapshot, copies)
    ]
    return [list(filter(shell_fixture.is_protected, paths)) for paths in changed]
