import asyncio

import httpx
from agent import make_app
from wire import AgentFault, Wire


async def main() -> None:
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(make_app()), base_url="http://parcels.test"
    ) as http:
        wire = Wire(http, "demo")
        print((await wire.send("quote")).text)
        asked = await wire.send("ship", photo=b"\x89PNG")
        done = await wire.send("Kew", asked.task_id)
        print(asked.needs_input, done.needs_input, done.text, done.files)
        print(await wire.uploads(done.task_id))
        try:
            await wire.send("Rye", done.task_id)
        except AgentFault as fault:
            print(fault)


asyncio.run(main())
