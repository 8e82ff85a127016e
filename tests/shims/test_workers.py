"""Several workers on one port, and the way down with one or several."""

import contextlib
import sqlite3

import httpx
import psutil
import pytest

from tests.interop.processes import PATIENCE, eventually
from tests.interop.servers import start_sidecar

from .operating import operate, start_agent

ALICE = {"authorization": "Bearer alice"}


@pytest.fixture
def agent():
    with start_agent() as agent:
        yield agent
        agent.released.set()


def wait_for_workers(sidecar, count):
    eventually(lambda: sidecar.metric("workers") == count)


@contextlib.contextmanager
def paused(worker):
    """Meanwhile, the other worker takes every new connection."""
    worker.suspend()
    eventually(lambda: worker.status() == psutil.STATUS_STOPPED)
    try:
        yield
    finally:
        worker.resume()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_workers_are_one_sidecar_through_a_crash(agent):
    with operate(agent.url, "--workers", 2) as sidecar, contextlib.ExitStack() as streams:
        wait_for_workers(sidecar, 2)
        workers = sidecar.workers()
        for worker in workers:
            with paused(worker):
                sidecar.send("0.3", headers=ALICE)
                sidecar.send("1.0", headers=ALICE)
                streams.enter_context(sidecar.stream("1.0"))
        eventually(lambda: sidecar.metric("open_streams") == 2)
        assert sidecar.metric("calls_total", version="0.3") == 2
        status = sidecar.status()
        assert (status["old_calls"], status["new_calls"]) == (2, 4)
        assert [caller["calls"] for caller in status["callers"]] == [2]
        eventually(lambda: sidecar.call("ListTasks", {}, headers=ALICE)["result"]["totalSize"] == 4)

        with paused(workers[0]):  # A worker that is late is neither waited for nor forgotten.
            assert sidecar.metric("open_streams") == 2
        workers[0].kill()
        eventually(lambda: sidecar.metric("open_streams") == 1)
        wait_for_workers(sidecar, 2)
        with paused(workers[1]):
            sidecar.send("0.3")
        assert sidecar.metric("calls_total", version="0.3") == 3

        agent.released.set()
        survivors = sidecar.workers()
        sidecar.child.process.kill()
        eventually(lambda: all(map(has_ended, survivors)))


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_drains_and_flushes_the_index(agent, tmp_path, workers):
    with operate(agent.url, "--workers", workers, "--state-dir", tmp_path) as sidecar:
        with sidecar.stream("1.0") as events:
            last = sidecar.send("1.0")["task"]["id"]
            sidecar.child.process.terminate()
            eventually(lambda: not sidecar.child.listens(sidecar.port))
            assert sidecar.admin("/readyz").text == "The sidecar is draining.\n"
            assert sidecar.admin("/healthz").status_code == 200
            agent.released.set()
            [update] = events
        assert update["statusUpdate"]["status"]["state"] == "TASK_STATE_COMPLETED"
        assert sidecar.exit_status() == 0
        assert {line["level"] for line in sidecar.logs()} == {"info"}
    with contextlib.closing(sqlite3.connect(*tmp_path.glob("*.sqlite3"))) as index:
        assert set(index.execute("SELECT task_id, state FROM a2a_tasks")) == {
            (task, "TASK_STATE_COMPLETED") for task in (last, update["statusUpdate"]["taskId"])
        }


def test_a_call_that_outlasts_the_drain_is_broken_and_not_closed(agent):
    with operate(agent.url, "--drain-seconds", 0, admin=False) as sidecar:
        with sidecar.stream("1.0") as events:
            sidecar.stop()
            with pytest.raises(httpx.RemoteProtocolError):
                next(events)
        assert len(sidecar.logs(level="error")) == 1


def test_a_worker_that_cannot_start_stops_the_sidecar(agent):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": agent.url, "OTEL_BSP_MAX_QUEUE_SIZE": "-1"}
    with start_sidecar(agent.url, "--workers", 2, env=env) as sidecar:
        assert sidecar.child.process.wait(PATIENCE) == 1
        assert sidecar.child.log().endswith("Error: a worker failed; the log above says why\n")
