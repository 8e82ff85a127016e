"""Spans, as an OTLP collector on loopback receives them."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from a2a_shims.sidecar.observers import observing
from a2a_shims.sidecar.settings import SidecarSettings
from tests.interop.processes import HOST

from .ledgers import a_call
from .operating import in_thread, operate, start_agent

TRACE, CALLERS_SPAN = "a" * 32, "b" * 16


class Collect(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.batches += ExportTraceServiceRequest.FromString(body).resource_spans
        self.send_response(200)
        self.end_headers()


def attributes(holder):
    return {each.key: each.value.string_value for each in holder.attributes}


@pytest.fixture(scope="module")
def run():
    """Three calls and a SIGTERM, which must send the spans on their way."""
    with start_agent() as agent, in_thread(HTTPServer((HOST, 0), Collect)) as collector:
        collector.batches = []
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{HOST}:{collector.server_port}"}
        parents = {}
        with operate(agent.url, env=env) as sidecar:
            for version in ("0.3", "1.0"):
                sidecar.send(version, headers={"traceparent": f"00-{TRACE}-{CALLERS_SPAN}-01"})
                parents[version] = agent.last_headers.get_all("traceparent")
            sidecar.call("GetTask", {"id": "missing"})
            assert sidecar.metric("calls_total") == 3
            sidecar.stop()
    spans = [span for batch in collector.batches for span in batch.scope_spans[0].spans]
    return SimpleNamespace(spans=spans, parents=parents, resource=collector.batches[0].resource)


@pytest.mark.parametrize(("place", "version"), list(enumerate(["0.3", "1.0"])))
def test_the_span_stands_between_the_callers_and_the_agents(run, place, version):
    span = run.spans[place]
    assert (span.trace_id.hex(), span.parent_span_id.hex()) == (TRACE, CALLERS_SPAN)
    assert run.parents[version] == [f"00-{TRACE}-{span.span_id.hex()}-01"]
    assert attributes(span) == {
        "a2a.version": version,
        "a2a.binding": "JSONRPC",
        "a2a.operation": "SendMessage",
        "a2a.outcome": "ok",
    }


def test_a_call_with_no_trace_starts_one_and_a_failure_shows(run):
    _, _, span = run.spans
    assert (span.name, span.parent_span_id) == ("GetTask", b"")
    assert span.status.code == Status.STATUS_CODE_ERROR


def test_the_service_has_a_name(run):
    assert attributes(run.resource)["service.name"] == "a2a-sidecar"


def adds_a_span():
    call = a_call("1.0")
    with observing(SidecarSettings(upstream=HOST), None) as observer:
        observer.started(call)
    return "traceparent" in call.request.headers


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", ""),
        ("OTEL_SDK_DISABLED", "true"),
        ("OTEL_TRACES_EXPORTER", "none"),
    ],
)
def test_the_standard_variables_switch_it_off(monkeypatch, name, value):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://{HOST}:1")
    assert adds_a_span()
    monkeypatch.setenv(name, value)
    assert not adds_a_span()


def test_without_the_extra_it_warns_and_goes_on(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://{HOST}:1")
    monkeypatch.setitem(sys.modules, "a2a_shims.sidecar.tracing", None)
    assert not adds_a_span()
    assert "a2a-migrate[otel]" in caplog.text
