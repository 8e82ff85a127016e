"""Keeps several workers on one listening socket.

Uvicorn's supervisor holds the socket open while its workers drain, so that new connections hang
when they should be refused and go to another replica. Its workers also outlive its being killed.
"""

import logging
import multiprocessing
import signal
import socket
import threading
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Final

from a2a_shims.sidecar.startup import CannotStart

log: Final = logging.getLogger(__name__)

STOP_SIGNALS: Final = (signal.SIGINT, signal.SIGTERM)


def supervise(
    count: int, listener: socket.socket, new_job: Callable[[], Callable[[], None]]
) -> None:
    """Returns when a stop signal has come and every worker has drained."""
    stopping, stop = multiprocessing.Pipe(duplex=False)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.send(None))
    workers = [_spawn(new_job()) for _ in range(count)]
    try:
        while stopping not in (ended := wait([stopping, *(w.sentinel for w in workers)])):
            for place, worker in enumerate(workers):
                if worker.sentinel in ended:
                    worker.join()
                    # A worker that gave up by itself, and was not killed, would do so again.
                    if (worker.exitcode or 0) > 0:
                        raise CannotStart("a worker failed; the log above says why")
                    log.warning(
                        "Worker %s ended (%s), and is replaced", worker.pid, worker.exitcode
                    )
                    workers[place] = _spawn(new_job())
    finally:
        listener.close()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _spawn(job: Callable[[], None]) -> BaseProcess:
    worker = multiprocessing.get_context("spawn").Process(target=_run, args=[job])
    worker.start()
    return worker


def _run(job: Callable[[], None]) -> None:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    job()


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
