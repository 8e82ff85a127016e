"""The sum of all the workers' reports since the start, in bounded memory."""

from collections import Counter, OrderedDict
from typing import Final, NamedTuple

from a2a_shims.admin.counting import MAX_CALLERS, CallerId, Counts, Report
from a2a_translator.report import Loss, LossCode
from a2a_translator.vocabulary import Version

MINUTE: Final = 60
HOUR: Final = 60 * MINUTE
DAY: Final = 24 * HOUR


class Span(NamedTuple):
    """A stretch of history, as `length` periods of `step` seconds, labelled every `tick`."""

    step: int
    length: int
    tick: int


SPANS: Final = {
    "1h": Span(MINUTE, 60, tick=15 * MINUTE),
    "24h": Span(20 * MINUTE, 72, tick=6 * HOUR),
    "7d": Span(2 * HOUR, 84, tick=DAY),
    "30d": Span(12 * HOUR, 60, tick=7 * DAY),
}


class Seen(NamedTuple):
    calls: int
    operation: str
    at: float


class History:
    """Calls by version, in the latest periods of one span."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._periods: dict[int, Counter[Version]] = {}

    def add(self, arrivals: Counter[Version], now: float) -> None:
        self._periods.setdefault(self._start(now), Counter()).update(arrivals)
        if len(self._periods) > self._span.length:
            del self._periods[min(self._periods)]

    def until(self, now: float) -> dict[int, Counter[Version]]:
        """Each period by its start, the empty ones too."""
        step, length, _ = self._span
        starts = (self._start(now) - step * ago for ago in reversed(range(length)))
        return {start: self._periods.get(start, Counter()) for start in starts}

    def _start(self, now: float) -> int:
        return int(now - now % self._span.step)


class Ledger:
    def __init__(self, now: float) -> None:
        self.since = now
        self.counts = Counts()
        self.histories = {name: History(span) for name, span in SPANS.items()}
        self.last_call: dict[Version, float] = {}
        self.last_losses: dict[LossCode, Loss] = {}
        self.old_callers: OrderedDict[CallerId, Seen] = OrderedDict()
        """The latest is last, and the one that has been quiet the longest is forgotten first."""
        self._open_by_worker: dict[object, Counter[tuple[Version, bool]]] = {}

    @property
    def workers(self) -> int:
        return len(self._open_by_worker)

    def open_calls(self, version: Version) -> int:
        return self.open_streams(version) + self._open(version, streams=False)

    def open_streams(self, version: Version) -> int:
        return self._open(version, streams=True)

    def enter(self, worker: object, report: Report, now: float) -> None:
        self._open_by_worker[worker] = report.open_calls
        self.counts.add(report.counts)
        self.last_losses |= report.last_losses
        self.last_call |= dict.fromkeys(report.counts.arrivals, now)
        for history in self.histories.values():
            history.add(report.counts.arrivals, now)
        for caller, (calls, operation) in report.old_callers.items():
            earlier = self.old_callers.pop(caller, None)
            self.old_callers[caller] = Seen(
                calls + (earlier.calls if earlier else 0), operation, now
            )
        while len(self.old_callers) > MAX_CALLERS:
            self.old_callers.popitem(last=False)

    def retire(self, worker: object) -> None:
        """Its open calls are gone. What it has counted stays."""
        self._open_by_worker.pop(worker, None)

    def _open(self, version: Version, *, streams: bool) -> int:
        return sum(calls[version, streams] for calls in self._open_by_worker.values())
