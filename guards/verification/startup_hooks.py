"""Makes the Python and Node processes of a spec load the files in startup/, through their environment."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

FOLDER = str(Path(__file__).parent / "startup")
_SETS_PYTHONPATH = re.compile(r"(?:^|[;&|(\n])\s*(?:(?:env|export|\w+=\S*) +)*PYTHONPATH=(?=\S)")


def with_sitecustomize(environ: Mapping[str, str]) -> dict[str, str]:
    return {**environ, "PYTHONPATH": os.pathsep.join(filter(None, [FOLDER, environ.get("PYTHONPATH")]))}


def keeping_sitecustomize(command: str) -> str:
    """Adjust a command such as `PYTHONPATH=src pytest`, which would drop the startup folder."""
    if not re.fullmatch(r"[\w./@+-]+", FOLDER):
        return command
    return _SETS_PYTHONPATH.sub(rf"\g<0>{FOLDER}{os.pathsep}", command)


def with_recording(environ: Mapping[str, str], log: str) -> dict[str, str]:
    """Return an environment in which Python and Node append the files that they load to `log`."""
    return {**_with_node_module(with_sitecustomize(environ), "loaded_files.cjs"), "GUARDS_LOADED_FILES": log}


def with_fault_plugins(environ: Mapping[str, str], job: str) -> dict[str, str]:
    """Return an environment in which pytest and Mocha try the faults in the file `job`."""
    plugins = ",".join(filter(None, [environ.get("PYTEST_PLUGINS"), "guards_fault_plugin"]))
    return {**_with_node_module(environ, "mocha_faults.cjs"), "PYTEST_PLUGINS": plugins, "GUARDS_FAULT_JOB": job}


def _with_node_module(environ: Mapping[str, str], name: str) -> dict[str, str]:
    return {**environ, "NODE_OPTIONS": f'{environ.get("NODE_OPTIONS", "")} --require "{FOLDER}/{name}"'.strip()}
