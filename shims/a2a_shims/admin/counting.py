"""What a worker counts. This runs on every call, so it only adds to plain counters."""

import asyncio
import bisect
import contextlib
import re
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Final

from a2a_shims.calls import Call, Observer
from a2a_translator.report import Loss, LossCode
from a2a_translator.vocabulary import Version

LATENCY_BOUNDS: Final = (0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0)
MAX_CALLERS: Final = 1000
MAX_TEXT: Final = 160

_NAMES_A_CREDENTIAL: Final = re.compile(
    "assertion|authorization|cookie|credential|jwt|key|oidc-data|password|secret|session|token",
    re.IGNORECASE,
)

# A caller's name or address, and its User-Agent.
CallerId = tuple[str, str]


@dataclass(slots=True)
class Counts:
    """Every key is from a fixed vocabulary, so these stay small."""

    arrivals: Counter[Version] = field(default_factory=Counter)
    calls: Counter[tuple[Version, str, str, str]] = field(default_factory=Counter)
    """By binding, operation and outcome."""
    latencies: Counter[tuple[Version, str, int]] = field(default_factory=Counter)
    """By operation and position in LATENCY_BOUNDS."""
    seconds: dict[tuple[Version, str], float] = field(default_factory=lambda: defaultdict(float))
    webhooks: Counter[tuple[Version, str]] = field(default_factory=Counter)
    losses: Counter[LossCode] = field(default_factory=Counter)

    def add(self, other: "Counts") -> None:
        for name in self.__slots__:
            mine = getattr(self, name)
            for key, amount in getattr(other, name).items():
                mine[key] += amount


@dataclass(slots=True)
class Report:
    """What a worker has seen since its last report."""

    counts: Counts = field(default_factory=Counts)
    old_callers: dict[CallerId, tuple[int, str]] = field(default_factory=dict)
    """How many 0.3 calls each made, and the operation of the last."""
    last_losses: dict[LossCode, Loss] = field(default_factory=dict)
    open_calls: Counter[tuple[Version, bool]] = field(default_factory=Counter)
    """All that are open now, by whether they stream."""


class Counting(Observer):
    def __init__(self, caller_header: str | None) -> None:
        secret = caller_header and _NAMES_A_CREDENTIAL.search(caller_header)
        self._caller_header = None if secret else caller_header
        self._report = Report()

    def started(self, call: Call) -> None:
        report = self._report
        report.counts.arrivals[call.version] += 1
        report.open_calls[call.version, call.operation.streams] += 1
        if call.version == "0.3":
            caller = self._identify(call)
            calls, _ = report.old_callers.get(caller, (0, ""))
            if calls or len(report.old_callers) < MAX_CALLERS:
                report.old_callers[caller] = calls + 1, call.operation.name

    def ended(self, call: Call) -> None:
        report, counts = self._report, self._report.counts
        version, operation = call.version, call.operation.name
        seconds = time.monotonic() - call.started
        report.open_calls[version, call.operation.streams] -= 1
        counts.calls[version, call.binding, operation, call.outcome] += 1
        counts.latencies[version, operation, bisect.bisect_left(LATENCY_BOUNDS, seconds)] += 1
        counts.seconds[version, operation] += seconds
        for loss in call.losses:
            counts.losses[loss.code] += 1
            report.last_losses[loss.code] = loss

    def relayed(self, version: Version, outcome: str) -> None:
        self._report.counts.webhooks[version, outcome] += 1

    def take_report(self) -> Report:
        report, self._report = self._report, Report(open_calls=self._report.open_calls.copy())
        return report

    def report_on(self, line: Connection) -> None:
        """Answers each request through the running loop, so that a stuck worker falls silent."""
        loop = asyncio.get_running_loop()

        def answer() -> None:
            with contextlib.suppress(EOFError, OSError, RuntimeError):  # Either side has stopped.
                while True:
                    line.recv()
                    report: Future[Report] = Future()
                    loop.call_soon_threadsafe(lambda f: f.set_result(self.take_report()), report)
                    line.send(report.result())

        threading.Thread(target=answer, name="a2a-reports", daemon=True).start()

    def _identify(self, call: Call) -> CallerId:
        headers = call.request.headers
        name = (self._caller_header and headers.get(self._caller_header)) or call.request.client
        return name[:MAX_TEXT], headers.get("user-agent", "")[:MAX_TEXT]
