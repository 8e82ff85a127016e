"""Drives the installed a2a-sdk's client, one JSON line a command, until input ends.

A command is {id, op, arguments, caller: {url, binding, token, translate}}. Its answer is any
number of {id, value}, then {id, headers} or {id, error: {signal, text}}. Commands overlap.
"""

import asyncio
import contextvars
import functools
import inspect
import json
import sys
import traceback

import grpc
import httpx

from . import installed

sdk = installed("client")
authorization = contextvars.ContextVar("authorization")
response_headers = contextvars.ContextVar("response_headers")
cards = {}


async def authorize(request):
    request.headers.update(authorization.get())


async def note_headers(response):
    response_headers.get().update(response.headers)


@functools.cache
def http_client(translate):
    if translate:
        from a2a_shims import TranslatingTransport

        transport = TranslatingTransport()
    else:
        # Drop an idle connection well before a server would.
        transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(keepalive_expiry=2))
    hooks = {"request": [authorize], "response": [note_headers]}
    return httpx.AsyncClient(transport=transport, timeout=None, event_hooks=hooks)


async def authorize_grpc(_self, proceed, details, request):
    metadata = grpc.aio.Metadata(*(details.metadata or ()), *authorization.get().items())
    return await proceed(details._replace(metadata=metadata), request)


class AuthorizeCalls(grpc.aio.UnaryUnaryClientInterceptor):
    intercept_unary_unary = authorize_grpc


class AuthorizeStreams(grpc.aio.UnaryStreamClientInterceptor):
    intercept_unary_stream = authorize_grpc


@functools.cache
def grpc_channel(address):
    return grpc.aio.insecure_channel(address, interceptors=[AuthorizeCalls(), AuthorizeStreams()])


async def connect(url, binding, token, translate):
    authorization.set({"authorization": f"Bearer {token}"} if token else {})
    http = http_client(translate)
    key = (url, token, translate)
    if key not in cards:
        cards[key] = await sdk.A2ACardResolver(http, url).get_agent_card()
    return sdk.Operations(cards[key], binding, http, grpc_channel)


async def run(command):
    def answer(**members):
        print(json.dumps({"id": command["id"], **members}), flush=True)

    response_headers.set({})
    try:
        operations = await connect(**command["caller"])
        outcome = getattr(operations, command["op"])(**command["arguments"])
        if inspect.isasyncgen(outcome):
            async for value in outcome:
                answer(value=value)
        else:
            answer(value=await outcome)
    except Exception as error:
        answer(error={"signal": sdk.signal(error), "text": traceback.format_exc(limit=-2)})
    else:
        answer(headers=response_headers.get())


async def main():
    running = set()
    while line := await asyncio.to_thread(sys.stdin.readline):
        task = asyncio.create_task(run(json.loads(line)))
        running.add(task)
        task.add_done_callback(running.discard)


if __name__ == "__main__":
    asyncio.run(main())
