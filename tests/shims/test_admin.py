"""Health and metrics, on a running sidecar."""

import asyncio
import socket
import time

import httpx
import psutil
import pytest

from a2a_shims.admin import collector
from a2a_shims.admin.app import create_app
from a2a_shims.admin.readiness import agent_answers
from a2a_shims.sidecar.settings import SidecarSettings
from tests.interop.processes import HOST, eventually, free_port

from .operating import http, message, operate, start_agent


@pytest.fixture(scope="module")
def agent():
    with start_agent() as agent:
        yield agent


@pytest.fixture(scope="module")
def sidecar(agent):
    with operate(agent.url, "--caller-header", "X-Team") as sidecar:
        yield sidecar


@pytest.mark.parametrize("path", ["/healthz", "/livez", "/readyz", "/metrics", "/status.json", "/"])
def test_admin_paths_are_on_the_admin_port_only(sidecar, path):
    assert sidecar.admin(path).status_code == 200
    assert http.get(sidecar.url + path).status_code == 404  # The agent's own answer.


def test_only_the_two_ports_listen_and_on_loopback(sidecar):
    sockets = psutil.Process(sidecar.child.process.pid).net_connections()
    listening = {f"http://{s.laddr.ip}:{s.laddr.port}" for s in sockets if s.status == "LISTEN"}
    assert listening == {sidecar.url, sidecar.admin_url}


def test_readiness_follows_the_agent_and_liveness_does_not():
    port = free_port()
    with operate(f"{HOST}:{port}") as sidecar:
        assert sidecar.admin("/readyz").text == "The agent does not answer.\n"
        assert sidecar.admin("/healthz").status_code == 200
        with start_agent(port) as agent:
            for agents, ours in ((200, 200), (401, 200), (503, 503)):
                agent.get_status = agents
                assert sidecar.admin("/readyz").status_code == ours
        assert sidecar.admin("/readyz").status_code == 503


def test_silent_workers_fail_both_probes(monkeypatch):
    settings = SidecarSettings(upstream=f"{HOST}:{free_port()}")
    monkeypatch.setattr(collector, "_STUCK_AFTER", -1)
    app = create_app(settings, collector.Collector(), is_draining=lambda: False)
    admin = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=f"http://{HOST}")
    replies = [asyncio.run(admin.get(path)) for path in ("/healthz", "/readyz")]
    assert [(reply.status_code, reply.text) for reply in replies] == [
        (503, "No worker responds.\n"),
        (503, "No worker is up.\n"),
    ]


def test_a_grpc_agent_answers_if_its_port_does():
    with socket.create_server((HOST, 0)) as grpc_port:
        address = f"{HOST}:{grpc_port.getsockname()[1]}"
        settings = SidecarSettings(upstream=f"{HOST}:{free_port()}", upstream_grpc=address)
        assert asyncio.run(agent_answers(None, settings))
    assert not asyncio.run(agent_answers(None, settings))


@pytest.mark.parametrize("version", ["0.3", "1.0"])
def test_a_call_is_in_the_next_scrape(sidecar, version):
    labels = {"version": version, "operation": "SendMessage"}

    def counted():
        return [
            sidecar.metric("calls_total", **labels, binding="JSONRPC", outcome="ok"),
            sidecar.metric("call_duration_seconds_count", **labels),
            sidecar.metric("call_duration_seconds_bucket", **labels, le="600.0"),
        ]

    before, sent_at = counted(), time.time()
    sidecar.send(version)
    assert counted() == [count + 1 for count in before]
    assert sidecar.metric("call_duration_seconds_sum", **labels) > 0
    assert sidecar.metric("last_call_timestamp_seconds", version=version) >= sent_at


def test_a_failure_is_counted_by_its_outcome(sidecar):
    http.get(f"{sidecar.url}/v1/tasks/missing")
    labels = {"version": "0.3", "binding": "HTTP+JSON", "operation": "GetTask"}
    assert sidecar.metric("calls_total", **labels, outcome="task_not_found") == 1


@pytest.mark.parametrize("version", ["0.3", "1.0"])
def test_a_stream_is_open_until_its_caller_leaves(sidecar, version):
    with sidecar.stream(version):
        assert sidecar.metric("open_streams", version=version) == 1
        assert sidecar.metric("open_calls") == 1
    eventually(lambda: sidecar.metric("open_streams") == 0)
    assert sidecar.metric("calls_total", version=version, outcome="abandoned") == 1


def test_losses_are_counted_by_code(sidecar):
    before = sidecar.metric("losses_total", code="unknown-member")
    sidecar.call("SendMessage", {"message": message("1.0", colour="red")})
    assert sidecar.metric("losses_total", code="unknown-member") == before + 1
    assert sidecar.status()["losses"][0]["last_path"] == "$.params.message.colour"


def test_callers_cannot_add_series(sidecar):
    def series_after(word):
        headers = {"user-agent": word, "x-team": word}
        sidecar.call(word, {}, headers=headers)
        sidecar.call("tasks/get", {"id": word}, headers=headers | {"a2a-version": word})
        sidecar.call("SendMessage", {"message": message("1.0", **{word: 1})}, headers=headers)
        http.get(f"{sidecar.url}/{word}")
        return [(sample.name, sample.labels) for sample in sidecar.samples()]

    assert series_after("first") == series_after("second")


def test_callers_are_named_by_the_caller_header_or_else_by_address(sidecar):
    secrets = {"authorization": "Bearer s3cret", "cookie": "session=s3cret"}
    for headers in ({}, {"x-team": "billing"}, {"x-team": "billing"}):
        sidecar.send("0.3", headers={"user-agent": "named/1", **secrets, **headers})
        sidecar.status()
    sidecar.send("1.0", headers={"user-agent": "named/1", "x-team": "search"})
    callers = [c for c in sidecar.status()["callers"] if c["user_agent"] == "named/1"]
    assert [(c["name"], c["calls"]) for c in callers] == [("billing", 2), (HOST, 1)]
    for path in ("/", "/status.json", "/metrics"):
        assert "s3cret" not in sidecar.admin(path).text


def test_a_header_that_is_not_utf_8_does_not_break_the_page(sidecar):
    sidecar.send("0.3", headers={"user-agent": b"caf\xe9"})
    assert "caf\ufffd" in sidecar.admin("/").text


def test_a_loopback_status_page_answers_only_to_loopback_names(sidecar):
    assert sidecar.admin("/", headers={"host": "localhost:1234"}).status_code == 200
    assert sidecar.admin("/status.json", headers={"host": "example.com"}).status_code == 421


def test_the_span_can_be_chosen(sidecar):
    assert len(sidecar.admin("/status.json?span=7d").json()["history"]) == 84
    assert sidecar.admin("/?span=forever").status_code == 422


def test_without_the_admin_port_nothing_of_it_is_loaded(agent):
    with operate(agent.url, admin=False, env={"PYTHONPROFILEIMPORTTIME": "1"}) as sidecar:
        assert psutil.Process(sidecar.child.process.pid).memory_info().rss < 100e6
        sidecar.send("1.0")
        loaded = {line.rpartition("|")[2].strip() for line in sidecar.child.log().splitlines()}
    assert "uvicorn" in loaded
    assert not loaded & {
        "a2a_shims.admin",
        "fastapi",
        "jinja2",
        "opentelemetry",
        "prometheus_client",
    }
