import asyncio

import httpx
from a2a.client import A2ACardResolver
from a2a.types import MessageSendParams, SendMessageRequest, SendMessageSuccessResponse, Task
from remote import Remote
from specialists import app


class Host:
    def __init__(self):
        self.remotes: dict[str, Remote] = {}

    async def discover(self, http, address):
        card = await A2ACardResolver(http, address).get_agent_card()
        self.remotes[card.name] = Remote(http, card)

    async def ask(self, name, text):
        message = {"role": "user", "parts": [{"type": "text", "text": text}], "messageId": text}
        params = MessageSendParams.model_validate({"message": message})
        response = await self.remotes[name].send(SendMessageRequest(id=text, params=params))
        if not isinstance(response.root, SendMessageSuccessResponse):
            return f"sorry, {response.root.error.message}"
        result = response.root.result
        parts = result.artifacts[0].parts if isinstance(result, Task) else result.parts
        return parts[0].root.text


async def main():
    host = Host()
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        for name in ("clock", "adder"):
            await host.discover(http, f"http://team.test/{name}")
        print([remote.card.url for remote in host.remotes.values()])
        for name, text in [("clock", "time?"), ("adder", "2+40"), ("adder", "two")]:
            print(name, await host.ask(name, text))


asyncio.run(main())
