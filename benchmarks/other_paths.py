"""Every other way through the sidecar, beside a small translated SendMessage in the same run."""

import asyncio
import time

import httpx

from a2a_translator.vocabulary import CARD_PATH
from tests.interop.processes import HOST
from tests.interop.servers import start_sidecar

from . import documents, quick_agent, rig
from .report import duration, ratio, row, table

INDEXED = 100_000


def main():
    with (
        rig.start_app("quick_agent") as agent,
        start_sidecar(agent.url, "--webhook-allow", HOST, grpc=True) as sidecar,
    ):
        calls = {
            "SendMessage, translated": rig.send("1.0"),
            "SendMessage, passed through": rig.send("0.3"),
            "1.0 REST to 0.3 JSON-RPC": rig.rest_send("1.0"),
            "0.3 REST to 0.3 JSON-RPC": rig.rest_send("0.3"),
            "GetTask": rig.rpc("GetTask", {"id": "task-1"}, b"TASK_STATE"),
            "An agent's error": rig.rpc("GetTask", {"id": "none"}, b"TASK_NOT_FOUND"),
            "The card": rig.Call(None, b"supportedInterfaces", CARD_PATH),
            "A webhook, relayed": relayed(agent, sidecar),
            "2,000 rows of data in": rig.send("1.0", part=documents.data_part(2000)),
            "A 5 MB file in": rig.send("1.0", part=documents.file_part(5_000_000)),
            "A 5 MB file out": rig.send("1.0", "file:5000000"),
        }
        costs = rig.cpu_per_call([(sidecar, call) for call in calls.values()], 8, rounds=3)
        table("Sidecar, CPU a call at 8 connections", "Work", "CPU", "Beside SendMessage")
        for name, cost in zip(calls, costs, strict=True):
            row(name, duration(cost), ratio(cost, costs[0]))
        cost = asyncio.run(grpc_send(sidecar))
        row("1.0 gRPC to 0.3 JSON-RPC", duration(cost), ratio(cost, costs[0]))
    listing()


def relayed(agent, sidecar):
    push = {"taskPushNotificationConfig": {"url": f"{agent.url}/webhook"}}
    registration = rig.send("1.0", configuration=push)
    asked = httpx.post(sidecar.url, content=registration.body, headers=registration.headers)
    [url] = (name for name in httpx.get(f"{agent.url}/counts").json() if sidecar.url in name)
    task = quick_agent.task_text(asked.json()["result"]["task"]["id"])
    return rig.Call(task, b"Delivered", url.removeprefix(sidecar.url))


async def grpc_send(sidecar, count=2000):
    import grpc
    from a2a.types import a2a_pb2, a2a_pb2_grpc

    message = {"message_id": "m", "role": "ROLE_USER", "parts": [{"text": "hello"}]}
    request = a2a_pb2.SendMessageRequest(message=message)
    async with grpc.aio.insecure_channel(f"{HOST}:{sidecar.grpc_port}") as channel:
        send = a2a_pb2_grpc.A2AServiceStub(channel).SendMessage

        async def caller():
            for _ in range(count // 8):
                assert (await send(request)).task.id

        await send(request)
        before = rig.cpu(sidecar)
        await asyncio.gather(*(caller() for _ in range(8)))
        return (rig.cpu(sidecar) - before) / count


def listing():
    queries = {
        "first page of 50": {},
        "in a state that none is in": {"status": "TASK_STATE_FAILED"},
        "in a context that none is in": {"contextId": "another"},
    }
    table("ListTasks, time a call", "Indexed tasks", *queries)
    with rig.start_app("quick_agent") as agent, start_sidecar(agent.url) as sidecar:
        for added, total in ((100, 100), (INDEXED - 100, INDEXED)):
            asyncio.run(rig.latencies(sidecar.url, rig.send("1.0"), added, 20))
            time.sleep(0.5)
            calls = (rig.rpc("ListTasks", query, b'"totalSize"') for query in queries.values())
            times = (min(asyncio.run(rig.latencies(sidecar.url, call, 5, 1))) for call in calls)
            row(f"{total:,}", *map(duration, times))
