"""The baseline: a FastAPI and httpx proxy that translates nothing."""

import os

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

NOT_FORWARDED = {"host", "connection", "content-length", "transfer-encoding", "date", "server"}

app = FastAPI()
client = httpx.AsyncClient(base_url=os.environ["UPSTREAM"], timeout=None, trust_env=False)


def end_to_end(headers):
    return [(name, value) for name, value in headers.items() if name not in NOT_FORWARDED]


@app.api_route("/{path:path}", methods=["GET", "POST", "DELETE"])
async def forward(request: Request, path: str):
    sent = client.build_request(
        request.method,
        f"/{path}",
        params=request.url.query,
        headers=end_to_end(request.headers),
        content=await request.body(),
    )
    reply = await client.send(sent, stream=True)
    head = reply.status_code, dict(end_to_end(reply.headers))
    if reply.headers["content-type"] == "text/event-stream":
        return StreamingResponse(reply.aiter_raw(), *head, background=BackgroundTask(reply.aclose))
    return Response(await reply.aread(), *head)
