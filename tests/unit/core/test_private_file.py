import os
import signal
import subprocess
import sys
import time

import pytest

HOLDER = """
import sys
from ansible_collections.seatrial.k8s.plugins.module_utils._base.files import private_file
with private_file("made-up key", needs_folder={}) as path:
    print(path, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("needs_folder", [False, True])
@pytest.mark.parametrize("killed", [False, True])
def test_another_program_reads_it_and_nothing_stays_on_disk(tmp_path, needs_folder, killed):
    command = [sys.executable, "-c", HOLDER.format(needs_folder)]
    env = {**os.environ, "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as holder:
        path = holder.stdout.readline().strip()
        assert subprocess.check_output(["cat", path, path], text=True) == "made-up key" * 2
        assert os.stat(path).st_mode & 0o077 == 0
        assert bool(os.listdir(tmp_path)) == (needs_folder or sys.platform != "linux")
        if killed:
            os.killpg(holder.pid, signal.SIGKILL)
    deadline = time.monotonic() + 30
    while os.listdir(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not os.listdir(tmp_path)
