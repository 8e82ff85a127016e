"""A span for each call, between the caller's span and the agent's. Needs the otel extra."""

import os

from opentelemetry import propagate
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context

from a2a_shims.calls import Call, Observer


class Tracing(Observer):
    def __init__(self) -> None:
        named = "OTEL_SERVICE_NAME" in os.environ or f"{SERVICE_NAME}=" in os.environ.get(
            "OTEL_RESOURCE_ATTRIBUTES", ""
        )
        resource = Resource.create({} if named else {SERVICE_NAME: "a2a-sidecar"})
        self._provider = TracerProvider(resource=resource)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("a2a_shims")
        self._spans: dict[int, Span] = {}

    def started(self, call: Call) -> None:
        headers = call.request.headers
        callers = propagate.extract(headers)
        attributes = {
            "a2a.version": call.version,
            "a2a.binding": call.binding,
            "a2a.operation": call.operation.name,
        }
        span = self._tracer.start_span(call.operation.name, callers, SpanKind.SERVER, attributes)
        self._spans[id(call)] = span
        propagate.inject(headers, set_span_in_context(span, callers))

    def ended(self, call: Call) -> None:
        span = self._spans.pop(id(call))
        span.set_attribute("a2a.outcome", call.outcome)
        if call.losses:
            span.set_attribute("a2a.losses", sorted({loss.code for loss in call.losses}))
        if call.failed:
            span.set_status(StatusCode.ERROR)
        span.end()

    def close(self) -> None:
        """Sends the spans that are still waiting."""
        self._provider.shutdown()
