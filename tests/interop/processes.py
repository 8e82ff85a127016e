"""Ports, child processes and waiting."""

import contextlib
import os
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

HOST = "127.0.0.1"
PATIENCE = 20  # Seconds. Only a failing test waits this long.
STARTUP_PATIENCE = 90


def free_port():
    """A port that the kernel gives to nobody else for a minute, since it is left in TIME_WAIT."""
    with socket.create_server((HOST, 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()
    return address[1]


def eventually(probe, done=bool, patience=PATIENCE):
    """The first result of `probe()` that is `done`."""
    deadline = time.monotonic() + patience
    pause = 0.005
    while not done(result := probe()):
        assert time.monotonic() < deadline, f"gave up waiting; the last result was {result!r}"
        time.sleep(pause)
        pause = min(pause * 2, 0.1)
    return result


@dataclass
class Child:
    process: subprocess.Popen
    home: Path

    def log(self):
        return (self.home / "log").read_text(errors="replace")

    def listens(self, port):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.process.args} exited:\n{self.log()}")
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def running(command, *, ports=(), env=None, cwd=None, piped=False):
    """A child that listens on `ports`, with a state folder of its own. It is killed on exit."""
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("ab") as log:
        env = {**os.environ, "XDG_STATE_HOME": home, "no_proxy": HOST, **(env or {})}
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
            stdout=subprocess.PIPE if piped else log,
            stderr=log,
        ) as process:
            try:
                child = Child(process, Path(home))
                eventually(lambda: all(map(child.listens, ports)), patience=STARTUP_PATIENCE)
                yield child
            finally:
                stop(process)


def stop(process):
    """Kills the process and its workers."""
    with contextlib.suppress(psutil.NoSuchProcess):
        workers = psutil.Process(process.pid).children(True) if process.poll() is None else []
        process.kill()
        for worker in workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.kill()
