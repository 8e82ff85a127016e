"""The middleware beside the agent that it wraps, and the transport beside plain httpx."""

import asyncio
import contextlib
import time

import httpx

from a2a_shims import TranslatingTransport
from tests.interop.sdks import JSONRPC, PY3
from tests.interop.servers import start_agent

from . import rig
from .report import duration, row, table

CALLS = 500


def main():
    table("In process, CPU a SendMessage", "Shim", "Without", "With", "More")
    with contextlib.ExitStack() as stack:
        # An agent slows as its store grows, so each subject has its own.
        subjects = [
            (stack.enter_context(start_agent(PY3, JSONRPC, *flags)), rig.send(version))
            for version, *flags in (("0.3",), ("1.0", "--middleware"), ("0.3", "--middleware"))
        ]
        without, translated, passed = rig.cpu_per_call(subjects, connections=8, rounds=15)
    show("Middleware around a 0.3.26 agent, 1.0 caller", without, translated)
    show("The same, 0.3 caller", without, passed)
    with rig.start_app("quick_agent") as agent:
        for name, measure in (("async", async_client), ("sync", sync_client)):
            rounds = [
                (measure(agent, "0.3", None), measure(agent, "1.0", TranslatingTransport()))
                for _ in range(5)
            ]
            show(f"Transport in a bare {name} httpx client", *map(min, zip(*rounds, strict=True)))


def show(name, without, with_shim):
    row(name, duration(without), duration(with_shim), f"{with_shim / without - 1:.0%}")


def sync_client(agent, version, transport):
    call = rig.send(version)
    with httpx.Client(transport=transport, headers=call.headers, trust_env=False) as client:
        assert call.expected in client.post(agent.url, content=call.body).content
        start = time.process_time()
        for _ in range(CALLS):
            client.post(agent.url, content=call.body)
        return (time.process_time() - start) / CALLS


def async_client(agent, version, transport):
    call = rig.send(version)

    async def measure():
        options = {"transport": transport, "headers": call.headers, "trust_env": False}
        async with httpx.AsyncClient(**options) as client:
            assert call.expected in (await client.post(agent.url, content=call.body)).content
            start = time.process_time()
            for _ in range(CALLS):
                await client.post(agent.url, content=call.body)
            return (time.process_time() - start) / CALLS

    return asyncio.run(measure())
