import subprocess
import sys
from pathlib import Path

import pytest

from guards.system.editor_activity import EditorSampler
from tests.server.parts import eventually
from tests.support.repo import need


@pytest.mark.skipif(sys.platform != "linux", reason="processes are followed only on Linux")
def test_an_editor_is_noticed_when_it_starts_several_samples_after_its_fork(tmp_path):
    state_file = tmp_path / "state"
    state_file.touch()
    homes = {str(state_file): str(tmp_path)}
    (tmp_path / "vim").symlink_to(need("cat"))
    sampler = EditorSampler()
    sampler.sample({})
    script = ["/bin/sh", "-c", "read line; exec ./vim"]
    with subprocess.Popen(script, cwd=tmp_path, env={"HOME": str(tmp_path)}, stdin=subprocess.PIPE, bufsize=0) as shell:
        for _ in range(5):
            sampler.sample(homes)
        assert not (tmp_path / "editors.jsonl").exists()
        shell.stdin.write(b"\n")
        assert eventually(lambda: Path(f"/proc/{shell.pid}/comm").read_text() == "vim\n")
        sampler.sample(homes)
    assert (tmp_path / "editors.jsonl").exists()
