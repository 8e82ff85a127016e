"""Fetches the workers' reports, over a private pipe to each."""

import contextlib
import threading
import time
from collections.abc import Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Final

from a2a_shims.admin.ledger import Ledger

_PATIENCE: Final = 1.0
_EVERY: Final = 1.0
_STUCK_AFTER: Final = 30.0


class Collector:
    def __init__(self) -> None:
        self._ledger = Ledger(time.time())
        self._lock = threading.Lock()
        self._lines: list[Connection] = []
        self._asked: set[Connection] = set()
        self._heard_at = time.monotonic()

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() - self._heard_at > _STUCK_AFTER

    def new_line(self) -> Connection:
        """The end that a new worker reports on."""
        ours, theirs = Pipe()
        with self._lock:
            self._lines.append(ours)
        return theirs

    @contextlib.contextmanager
    def current(self) -> Iterator[Ledger]:
        """The ledger with every call until now in it, but for those of a worker that is late."""
        with self._lock:
            self._collect()
            yield self._ledger

    def keep_collecting(self) -> None:
        """This dates the calls, and leaves little to be lost with a worker that is killed."""
        while True:
            with self._lock:
                self._collect()
            time.sleep(_EVERY)

    def _collect(self) -> None:
        # A late worker is waited for once. Its report is taken whenever it turns up.
        for line in list(self._asked):
            self._receive(line, patience=0)
        due = [line for line in self._lines if line not in self._asked]
        for line in due:
            self._asked.add(line)
            with contextlib.suppress(OSError):  # Receiving finds out that the worker is gone.
                line.send(None)
        deadline = time.monotonic() + _PATIENCE
        for line in due:
            self._receive(line, patience=max(0, deadline - time.monotonic()))

    def _receive(self, line: Connection, patience: float) -> None:
        try:
            if not line.poll(patience):
                return
            self._ledger.enter(line, line.recv(), time.time())
            self._heard_at = time.monotonic()
        except (EOFError, OSError):
            self._ledger.retire(line)
            self._lines.remove(line)
            line.close()
        self._asked.remove(line)
