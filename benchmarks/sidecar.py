"""The sidecar, with default settings, beside a plain Python proxy and nginx."""

import asyncio
import contextlib
import shutil
import statistics

from tests.interop.servers import start_sidecar

from . import rig
from .report import duration, ratio, row, table

EVENTS = 400


def main():
    with contextlib.ExitStack() as stack:
        agent = stack.enter_context(rig.start_app("quick_agent"))
        fronts = {
            "Sidecar": (stack.enter_context(start_sidecar(agent.url)), "1.0"),
            "FastAPI + httpx": (
                stack.enter_context(rig.start_app("plain_proxy", UPSTREAM=agent.url)),
                "0.3",
            ),
        }
        if shutil.which("nginx"):
            fronts["nginx"] = (stack.enter_context(rig.start_nginx(agent)), "0.3")
        cost(fronts)
        added_latency(agent, fronts)


def cost(fronts):
    table("Sidecar, CPU", "Work", *fronts, "Ratio")
    for name, order, connections, events in (
        ("SendMessage, 32 connections", "m", 32, 1),
        ("SendMessage, 1 connection", "m", 1, 1),
        ("A streamed event, 8 streams, 1 ms apart", f"stream:{EVENTS}:0.001", 8, EVENTS),
        ("A streamed event, in a burst", f"stream:{EVENTS}:0", 8, EVENTS),
    ):
        subjects = [(server, rig.send(version, order)) for server, version in fronts.values()]
        costs = [each / events for each in rig.cpu_per_call(subjects, connections)]
        row(name, *map(duration, costs), ratio(costs[1], costs[0]))


def added_latency(agent, fronts):
    def percentiles(server, version):
        taken = asyncio.run(rig.latencies(server.url, rig.send(version), 3000, 1))
        cuts = statistics.quantiles(taken, n=100)
        return cuts[49], cuts[98]

    direct = percentiles(agent, "0.3")
    through = [percentiles(*front) for front in fronts.values()]
    table("Latency added to a SendMessage, 1 connection", "Percentile", *fronts)
    for index, name in enumerate(("p50", "p99")):
        row(name, *(duration(each[index] - direct[index]) for each in through))
