"""A 0.3 agent that costs next to nothing, so that what stands in front of it can be measured.

A message's id says what to do: `stream:EVENTS:PAUSE`, `file:BYTES`, `counted:NAME`, or
anything else for a plain task.
"""

import asyncio
import collections
import functools
import os
import uuid

import msgspec

from . import documents

TASK = documents.task()
TASK_TEXT = documents.encoded(TASK)
CHUNK = documents.encoded(documents.chunk(TASK))
NOT_FOUND = b'{"code":-32001,"message":"Task not found"}'
NO_METHOD = b'{"code":-32601,"message":"Method not found"}'

counts = collections.Counter()


def envelope(call_id, value, member=b"result"):
    return b'{"jsonrpc":"2.0","id":%b,"%b":%b}' % (msgspec.json.encode(call_id), member, value)


def task_text(task_id):
    return TASK_TEXT.replace(TASK["id"].encode(), task_id.encode())


@functools.cache
def task_with_file(size):
    return documents.encoded(documents.task(part=documents.file_part(size)))


async def app(scope, receive, send):
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body")

    async def start(media, status=200, *headers):
        headers = [(b"content-type", media), *headers]
        await send({"type": "http.response.start", "status": status, "headers": headers})

    async def answer(text, status=200):
        await start(b"application/json", status, (b"content-length", b"%d" % len(text)))
        await send({"type": "http.response.body", "body": text})

    if scope["path"].endswith("agent-card.json"):
        return await answer(documents.encoded(documents.card("http://127.0.0.1/")))
    if scope["path"] == "/counts":
        return await answer(documents.encoded(counts))
    if scope["path"] != "/":
        counts[scope["path"]] += 1
        return await answer(b"{}", 200 if scope["path"] == "/webhook" else 404)
    call = msgspec.json.decode(body)
    method, call_id, params = call["method"], call["id"], call["params"]
    if method == "tasks/get":
        known = params["id"].startswith("task-")
        reply = (task_text(params["id"]),) if known else (NOT_FOUND, b"error")
        return await answer(envelope(call_id, *reply))
    if not method.startswith("message/"):
        return await answer(envelope(call_id, NO_METHOD, b"error"))
    order, *numbers = params["message"]["messageId"].split(":")
    if order == "file":
        return await answer(envelope(call_id, task_with_file(int(numbers[0]))))
    if order == "counted":
        with open(os.environ["JOURNAL"], "a") as journal:
            print(numbers[0], file=journal)
    if order == "stream":
        await start(b"text/event-stream")
        return await stream(send, call_id, int(numbers[0]), float(numbers[1]))
    if push := params.get("configuration", {}).get("pushNotificationConfig"):
        counts[push["url"]] += 1
    return await answer(envelope(call_id, task_text(f"task-{uuid.uuid4().hex}")))


async def stream(send, call_id, events, pause):
    async def emit(event, more=True):
        frame = b"data: %b\n\n" % envelope(call_id, event)
        await send({"type": "http.response.body", "body": frame, "more_body": more})

    await emit(TASK_TEXT.replace(b"completed", b"working"))
    for number in range(events):
        await asyncio.sleep(pause)
        await emit(CHUNK.replace(b'"text":"', b'"text":"#%d ' % number))
    ids = {"taskId": TASK["id"], "contextId": TASK["contextId"]}
    done = {"kind": "status-update", **ids, "status": {"state": "completed"}, "final": True}
    await emit(documents.encoded(done), more=False)
