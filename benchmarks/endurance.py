"""Many streams, big files, a million calls and restarts. Each part is bounded and checks itself."""

import asyncio
import collections
import contextlib
import json
import re
import resource
import statistics
import tempfile
import time

import aiohttp
import psutil

from tests.interop.processes import HOST, free_port
from tests.interop.servers import start_sidecar

from . import documents, quick_agent, rig
from .report import duration, megabytes, row, table

STREAMS = 5000
CALLS = 1_000_000


def main():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    table("Endurance", "Work", "Result")
    for part in (many_streams, slow_reader, files, million_calls):
        with rig.start_app("quick_agent") as agent:
            asyncio.run(part(agent))
    asyncio.run(restarts())


@contextlib.asynccontextmanager
async def warm_sidecar(agent):
    with start_sidecar(agent.url, "--max-body-mb", "256") as sidecar:
        await rig.latencies(sidecar.url, rig.send("1.0"), 100, 4)
        await asyncio.sleep(2)  # The index opens in the background.
        yield sidecar


async def many_streams(agent):
    async with warm_sidecar(agent) as sidecar, rig.new_session() as session:
        row("Idle, after its first calls", megabytes(rig.memory(sidecar)))
        call, events = rig.send("1.0", "stream:6:5"), [b"%d" % number for number in range(6)]
        streams = []
        for _ in range(STREAMS // 100):
            streams += (asyncio.create_task(call.make(session, sidecar.url)) for _ in range(100))
            await asyncio.sleep(0.15)
        await asyncio.sleep(2)
        plain = statistics.quantiles(
            await rig.latencies(sidecar.url, rig.send("1.0"), 2000, 1), n=100
        )
        assert not any(stream.done() for stream in streams)
        assert all(
            re.findall(rb"#(\d+)", text) == events for text in await asyncio.gather(*streams)
        )
        result = f"{megabytes(rig.peak_memory(sidecar))} at peak; every event came, in order; "
        result += f"plain calls took {duration(plain[49])} at p50, {duration(plain[98])} at p99"
        row(f"{STREAMS:,} open streams", result)


async def slow_reader(agent):
    async with warm_sidecar(agent) as sidecar, rig.new_session() as session:
        call, before = rig.send("1.0", "stream:5000000:0"), rig.memory(sidecar)
        async with session.post(sidecar.url, data=call.body) as reply:
            assert reply.content_type == "text/event-stream"
            samples = []
            for _ in range(20):
                await reply.content.read(1000)
                await asyncio.sleep(0.5)
                samples.append(rig.memory(sidecar) - before)
        result = f"{megabytes(samples[9])} more after 5 s, {megabytes(samples[-1])} after 10 s"
        row("A reader that takes 2 kB a second", result)


async def files(agent):
    for size in (2_000_000, 20_000_000):
        sent = rig.send("1.0", part=documents.file_part(size))
        for way, call in (("in", sent), ("out", rig.send("1.0", f"file:{size}"))):
            async with warm_sidecar(agent) as sidecar:
                memory, cpu = rig.memory(sidecar), rig.cpu(sidecar)
                await rig.latencies(sidecar.url, call, 5, 1)
                grown, spent = rig.peak_memory(sidecar) - memory, (rig.cpu(sidecar) - cpu) / 5
            result = f"{grown / size:.1f} times its size in memory, {duration(spent)} of CPU"
            row(f"A {megabytes(size)} file {way}", result)


async def million_calls(agent):
    async with warm_sidecar(agent) as sidecar:
        process, samples = psutil.Process(sidecar.child.process.pid), []
        for _ in range(10):
            await rig.latencies(sidecar.url, rig.send("1.0"), CALLS // 10, 32)
            await asyncio.sleep(3)  # Idle connections to the agent close.
            samples.append(f"{megabytes(rig.memory(sidecar))} and {process.num_fds()} open files")
    row(f"{CALLS:,} calls", f"{samples[0]} after a tenth, {samples[-1]} at the end")


async def restarts():
    """The agent writes each message's id to a journal, where a repeat would show."""
    agent_port, port = free_port(), free_port()
    outcomes, arrivals = collections.Counter(), collections.Counter()
    url = f"http://{HOST}:{port}"

    async def caller(session, name, until):
        for number in range(10**6):
            if time.monotonic() > until:
                return
            body = rig.send("1.0", f"counted:{name}-{number}").body
            try:
                async with session.post(url, data=body) as reply:
                    answer = json.loads(await reply.read())
                outcomes[
                    "answers" if "result" in answer else f"errors {answer['error']['code']}"
                ] += 1
            except aiohttp.ClientError:
                outcomes["found no sidecar"] += 1
            # Some pauses straddle the moment at which the agent drops an idle connection.
            await asyncio.sleep(0.01 if name % 2 else 0.9 + name / 14)

    with tempfile.TemporaryDirectory() as state, tempfile.NamedTemporaryFile("r") as journal:
        flags = (f"{HOST}:{agent_port}", "--webhook-allow", HOST, "--state-dir", state)
        starts = {
            "agent": lambda: rig.start_app("quick_agent", agent_port, 2, JOURNAL=journal.name),
            "sidecar": lambda: start_sidecar(*flags, port=port),
        }
        with contextlib.ExitStack() as agent, contextlib.ExitStack() as sidecar:
            agent.enter_context(starts["agent"]())
            sidecar.enter_context(starts["sidecar"]())
            async with rig.new_session() as session:
                push = {
                    "taskPushNotificationConfig": {"url": f"http://{HOST}:{agent_port}/webhook"}
                }
                made = json.loads(await rig.send("1.0", configuration=push).make(session, url))
                counts = await rig.Call(None, b"webhook", "/counts").make(
                    session, f"http://{flags[0]}"
                )
                [relay] = (name for name in json.loads(counts) if name.startswith(url))
                until = time.monotonic() + 24
                load = asyncio.gather(*(caller(session, name, until) for name in range(32)))
                await asyncio.sleep(10)
                assert outcomes.keys() == {"answers"}, outcomes
                for name, stack in (("agent", agent), ("sidecar", sidecar)):
                    stack.close()
                    await asyncio.to_thread(stack.enter_context, starts[name]())
                    await asyncio.sleep(4)
                await load
                task = quick_agent.task_text(made["result"]["task"]["id"])
                await rig.Call(task, b"Delivered", "").make(session, relay)
                await rig.rpc("ListTasks", {}, b'"totalSize":1}').make(session, url)
        arrivals.update(journal.read().split())
    assert max(arrivals.values()) == 1
    counted = ", ".join(f"{count:,} {name}" for name, count in outcomes.items())
    result = f"{counted}; no message came twice; the webhook and the listing still worked"
    row("The agent, then the sidecar, killed under load", result)
