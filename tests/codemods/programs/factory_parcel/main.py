"""Collect all events first, then report on the last; every call carries a token."""

import asyncio

import httpx
from a2a.client import ClientConfig, ClientFactory, create_text_message_object
from a2a.client.middleware import ClientCallContext
from a2a.types import Message, TaskQueryParams
from a2a.utils import get_data_parts, get_file_parts, get_message_text
from agent import make_app


async def main() -> None:
    tokens = []

    async def spy(request: httpx.Request) -> None:
        if request.method == "POST":
            tokens.append(request.headers.get("authorization"))

    http = httpx.AsyncClient(
        transport=httpx.ASGITransport(make_app()), event_hooks={"request": [spy]}
    )
    client = await ClientFactory.connect(
        "http://parcels.test", client_config=ClientConfig(httpx_client=http)
    )
    card = await client.get_card()
    print(card.name, card.url)
    context = ClientCallContext()
    context.state["http_kwargs"] = {"headers": {"Authorization": "Bearer demo"}}
    for text in ("quote", "Bath"):
        events = [
            e
            async for e in client.send_message(
                create_text_message_object(content=text), context=context
            )
        ]
        last = events[-1]
        if isinstance(last, Message):
            print("answer:", get_message_text(last))
            continue
        task, _ = last
        parts = task.artifacts[0].parts
        print(len(events), "events; days:", get_data_parts(parts)[0]["days"])
        print("files:", [f.name for f in get_file_parts(parts)])
        stored = await client.get_task(
            TaskQueryParams(id=task.id, history_length=0), context=context
        )
        print("history:", [get_message_text(m) for m in stored.history])
    print(tokens)
    await client.close()
    print("closed:", http.is_closed)


asyncio.run(main())
