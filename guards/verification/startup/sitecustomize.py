"""Loaded by every Python that a spec starts, through PYTHONPATH. It must run on Python 3.8, without Guards."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from contextlib import suppress
from typing import Any

LOG = os.environ.get("GUARDS_LOADED_FILES")
SCRATCH = os.environ.get("GUARDS_SCRATCH", "")
ORIGINAL = os.environ.get("GUARDS_ORIGINAL")


def record_loaded_files(event: str, arguments: tuple[Any, ...]) -> None:
    """Log each module that is executed, and each program or script that is started."""
    if event == "exec":
        paths = [getattr(arguments[0], "co_filename", "")]
    elif event == "subprocess.Popen":
        paths = arguments[1][:2]
    else:
        return
    with suppress(OSError, TypeError, ValueError), open(str(LOG), "ab") as log:
        log.writelines(os.fsencode(os.path.abspath(path)) + b"\0" for path in paths)


def in_scratch(path: str) -> str:
    """Map a path in the real work tree to its twin in the scratch copy, if it has one."""
    real = os.path.realpath(path)
    twin = SCRATCH + real[len(str(ORIGINAL)) :]
    return twin if f"{real}/".startswith(f"{ORIGINAL}/") and os.path.exists(twin) else path


class ScratchFinder:
    """Redirects the editable installs that use an import hook, and not sys.path, to the scratch copy."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if spec.has_location and spec.origin and (twin := in_scratch(spec.origin)) != spec.origin:
                return importlib.util.spec_from_file_location(name, twin)
            return spec
        return None


def run_shadowed_sitecustomize() -> None:
    """Run the module of this name that Python would have loaded without Guards, such as Debian's."""
    others = [path for path in sys.path if path != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if LOG:
    sys.addaudithook(record_loaded_files)
if SCRATCH and ORIGINAL:
    sys.path[:] = map(in_scratch, sys.path)
    sys.meta_path.insert(0, ScratchFinder())
if not hasattr(sys, "guards_startup_ran"):  # a spec may run another installation of Guards
    vars(sys)["guards_startup_ran"] = True
    run_shadowed_sitecustomize()
