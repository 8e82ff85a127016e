"""The ledger as Prometheus metrics."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final, get_args

from prometheus_client.metrics_core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from a2a_shims.admin.counting import LATENCY_BOUNDS
from a2a_shims.admin.ledger import Ledger
from a2a_translator.report import LossCode
from a2a_translator.vocabulary import Version

_PREFIX: Final = "a2a_sidecar_"
_VERSIONS: Final = get_args(Version)
_BOUNDS: Final = (*map(str, LATENCY_BOUNDS), "+Inf")


class Metrics(Collector):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def collect(self) -> Iterator[Metric]:
        ledger, counts = self._ledger, self._ledger.counts
        yield _family(
            CounterMetricFamily,
            "calls",
            "A2A calls that have ended, by the caller's version and binding.",
            ["version", "binding", "operation", "outcome"],
            counts.calls,
        )
        yield self._latency()
        yield _family(
            GaugeMetricFamily,
            "last_call_timestamp_seconds",
            "When a call last arrived, or 0 if none has since the start.",
            ["version"],
            {(version,): ledger.last_call.get(version, 0) for version in _VERSIONS},
        )
        yield _family(
            GaugeMetricFamily,
            "open_calls",
            "Calls that are being answered, streams included.",
            ["version"],
            {(version,): ledger.open_calls(version) for version in _VERSIONS},
        )
        yield _family(
            GaugeMetricFamily,
            "open_streams",
            "Streams that are open.",
            ["version"],
            {(version,): ledger.open_streams(version) for version in _VERSIONS},
        )
        yield _family(
            CounterMetricFamily,
            "webhook_deliveries",
            "Relayed webhook calls, by the version that registered the webhook.",
            ["version", "outcome"],
            counts.webhooks,
        )
        yield _family(
            CounterMetricFamily,
            "losses",
            "Things that translation could not carry over.",
            ["code"],
            {(code,): counts.losses[code] for code in get_args(LossCode)},
        )
        yield GaugeMetricFamily(f"{_PREFIX}workers", "Workers that are up.", ledger.workers)

    def _latency(self) -> Metric:
        counts = self._ledger.counts
        family = HistogramMetricFamily(
            f"{_PREFIX}call_duration_seconds",
            "The time from a call's arrival to its answer, or to the end of its stream.",
            labels=["version", "operation"],
        )
        for labels, seconds in sorted(counts.seconds.items()):
            within = (counts.latencies[(*labels, bound)] for bound in range(len(_BOUNDS)))
            buckets = zip(_BOUNDS, itertools.accumulate(within), strict=True)
            family.add_metric(labels, list(buckets), seconds)
        return family


def _family(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    meaning: str,
    labels: Sequence[str],
    values: Mapping[Any, float],
) -> Metric:
    family = kind(_PREFIX + name, meaning, labels=labels)
    for key, value in sorted(values.items()):
        family.add_metric(key, value)
    return family
