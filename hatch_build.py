"""Compiles the hook's client when the package is built. Without a C compiler, the package does without it."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CLIENT = "guards/guards-client"
USAGE = 64


def compile_client(source: Path, target: Path) -> bool:
    """A static program starts sooner, but macOS and some Linux systems cannot link one."""
    compiler = shlex.split(os.environ.get("CC") or "cc")
    for linking in (["-static", "-s"], []):
        try:
            command = [*compiler, "-std=c11", "-O2", *linking, "-o", target, source]
            subprocess.run(command, check=True, capture_output=True)
            if subprocess.run([target], capture_output=True).returncode == USAGE:
                return True
        except (OSError, subprocess.CalledProcessError):
            continue
    return False


def platform_tag() -> str:
    """pyenv builds Python for `macosx-15.5`, but since macOS 11 installers accept only the minor version 0."""
    platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    return re.sub(r"^(macosx_(?!10_)\d+)(_\d+)?_", r"\1_0_", platform)


class ClientHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        built = Path(self.scratch.name, "guards-client")
        if not compile_client(Path(self.root, "hooks/client.c"), built):
            self.app.display_warning("No working C compiler: Guards will use its slower Python client.")
            return
        build_data["shared_scripts"][str(built)] = built.name  # on PATH, for the commands of a shared install
        if version == "editable":
            target = Path(self.root, CLIENT)
            os.replace(shutil.copy(built, target.with_suffix(".new")), target)  # a hook may be running the old one
        else:
            build_data["force_include"][str(built)] = CLIENT
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{platform_tag()}"

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self.scratch.cleanup()
