"""The installed a2a-sdk's client. It is allowed REST, which is off by default."""

import asyncio
import importlib.metadata
import json
import sys
import uuid

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory

IS_OLD = importlib.metadata.version("a2a-sdk").startswith("0.")


async def send(http, url):
    card = await A2ACardResolver(http, url).get_agent_card()
    bindings = "supported_transports" if IS_OLD else "supported_protocol_bindings"
    config = ClientConfig(httpx_client=http, **{bindings: ["JSONRPC", "HTTP+JSON"]})
    role = "user" if IS_OLD else "ROLE_USER"
    message = types.Message(message_id=uuid.uuid4().hex, role=role, parts=[{"text": "hello"}])
    request = message if IS_OLD else types.SendMessageRequest(message=message)
    assert [event async for event in ClientFactory(config).create(card).send_message(request)]


async def main():
    async with httpx.AsyncClient(headers={"connection": "close"}, timeout=20) as http:
        for url in sys.stdin:
            [outcome] = await asyncio.gather(send(http, url.strip()), return_exceptions=True)
            print(json.dumps(outcome, default=repr), flush=True)


asyncio.run(main())
