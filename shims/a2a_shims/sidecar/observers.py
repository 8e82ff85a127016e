"""Who watches a worker's calls. Each is loaded only if it is switched on."""

import contextlib
import logging
import os
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Final

from a2a_shims.calls import Call, Observer
from a2a_shims.sidecar.logs import CallLog
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.vocabulary import Version

log: Final = logging.getLogger(__name__)


@contextlib.contextmanager
def observing(settings: SidecarSettings, admin_line: Connection | None) -> Iterator[Observer]:
    observers: list[Observer] = [CallLog()]
    with contextlib.ExitStack() as stack:
        if admin_line:
            from a2a_shims.admin.counting import Counting

            observers.append(counting := Counting(settings.caller_header))
            counting.report_on(admin_line)
        if _wants_traces():
            try:
                from a2a_shims.sidecar.tracing import Tracing
            except ImportError:
                # Not fatal, since platforms set these variables for every container.
                log.warning("No spans are sent: that takes the otel extra, a2a-migrate[otel]")
            else:
                observers.append(stack.enter_context(contextlib.closing(Tracing())))
        yield observers[0] if len(observers) == 1 else _Each(observers)


def _wants_traces() -> bool:
    variable = os.environ.get
    return (
        bool(
            variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
            or variable("OTEL_EXPORTER_OTLP_ENDPOINT")
        )
        and variable("OTEL_TRACES_EXPORTER") != "none"
        and variable("OTEL_SDK_DISABLED", "").lower() != "true"
    )


class _Each(Observer):
    def __init__(self, observers: list[Observer]) -> None:
        self._observers = observers

    def started(self, call: Call) -> None:
        for observer in self._observers:
            observer.started(call)

    def ended(self, call: Call) -> None:
        for observer in self._observers:
            observer.ended(call)

    def relayed(self, version: Version, outcome: str) -> None:
        for observer in self._observers:
            observer.relayed(version, outcome)
