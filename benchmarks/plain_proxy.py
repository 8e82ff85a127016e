"""The baseline: a FastAPI and httpx proxy that translates nothing."""

import os

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

app = FastAPI()
client = httpx.AsyncClient(base_url=os.environ["UPSTREAM"], timeout=None, trust_env=False)


@app.post("/")
async def forward(request: Request):
    headers = {"content-type": "application/json"}
    sent = client.build_request("POST", "/", content=await request.body(), headers=headers)
    reply = await client.send(sent, stream=True)
    media = reply.headers["content-type"]
    if media == "text/event-stream":
        closing = BackgroundTask(reply.aclose)
        return StreamingResponse(reply.aiter_raw(), media_type=media, background=closing)
    return Response(await reply.aread(), reply.status_code, media_type=media)
