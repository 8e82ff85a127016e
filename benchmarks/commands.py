"""Start-up, and a2a-translate on a large file."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import documents
from .report import duration, megabytes, row, table

BIN = Path(sys.executable).parent
# As an installed command usually runs: from compiled bytecode, and with its output buffered.
ENV = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}


def run(*command):
    """Seconds taken, and the peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=ENV)
    peak = 0
    while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int((status.partition("VmHWM:")[2].split() or [peak])[0])
        time.sleep(0.002)
    assert process.wait() == 0
    return time.perf_counter() - start, peak * 1024


def main():
    table("Start-up", "Command", "Time")
    for name, command in {
        "`python`, doing nothing": (sys.executable, "-c", ""),
        "`import a2a_translator`": (sys.executable, "-c", "import a2a_translator"),
        **{
            f"`{name} --help`": (BIN / name, "--help")
            for name in ("a2a-translate", "a2a-sidecar", "a2a-codemod")
        },
    }.items():
        row(name, duration(min(run(*command)[0] for _ in range(7))))
    table("a2a-translate on JSON Lines", "Size", "Time", "Peak memory")
    lines = b"".join(documents.encoded(documents.task(n % 9)) + b"\n" for n in range(500))
    for size in (10**8, 10**9):
        with tempfile.NamedTemporaryFile() as file:
            file.writelines([lines] * (size // len(lines) + 1))
            file.flush()
            seconds, peak = run(BIN / "a2a-translate", "--to", "1.0", file.name)
        row(megabytes(size), duration(seconds), megabytes(peak))
