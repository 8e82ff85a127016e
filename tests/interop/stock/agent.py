"""Scripted agents on the installed a2a-sdk, one for each --serve. From the checkout:

.cache/a2a-sdk-0.3.26/bin/python -m tests.interop.stock.agent --serve JSONRPC:9999
"""

import argparse
import asyncio
import contextlib
import functools
import json
from pathlib import Path

import grpc
import uvicorn

from . import installed, kits
from .perform import perform

HOST = "127.0.0.1"
EXTENDED_CARD = json.loads(Path(__file__).with_name("card.json").read_text())
PUBLIC_CARD = {**EXTENDED_CARD, "skills": EXTENDED_CARD["skills"][:1]}


class HttpServer(uvicorn.Server):
    def capture_signals(self):
        # Several servers share the process, and none has anything to drain.
        return contextlib.nullcontext()


async def serve(options, binding, port, grpc_port=None):
    agent = installed("server").Agent(
        binding=binding,
        url=f"{HOST}:{grpc_port}" if grpc_port else f"http://{HOST}:{port}",
        cards=(PUBLIC_CARD, EXTENDED_CARD),
        perform=functools.partial(perform, ordinary=options.ordinary),
        **({"compat": True} if options.compat else {}),
    )
    if grpc_port:
        server = grpc.aio.server()
        agent.add_to_grpc(server)
        server.add_insecure_port(f"{HOST}:{grpc_port}")
        await server.start()
    app = agent.http_app()
    if options.middleware:
        from a2a_shims import DualStackMiddleware

        app = DualStackMiddleware(app, webhook_allow=[HOST])
    # Closing idle connections would race with a client that is about to reuse one.
    config = uvicorn.Config(app, HOST, int(port), log_level="warning", timeout_keep_alive=3600)
    await HttpServer(config).serve()


async def main():
    parser = argparse.ArgumentParser(description="Serve scripted agents on loopback.")
    parser.add_argument(
        "--serve",
        action="append",
        required=True,
        help="JSONRPC:PORT, HTTP+JSON:PORT or GRPC:CARD_PORT:GRPC_PORT",
    )
    parser.add_argument("--compat", action="store_true", help="turn on a 1.x SDK's 0.3 layer")
    parser.add_argument("--middleware", action="store_true", help="add DualStackMiddleware")
    parser.add_argument(
        "--ordinary",
        choices=kits.ORDINARY,
        default="complete",
        help="how an ordinary message ends; the 0.3 conformance kit needs 'ask'",
    )
    options = parser.parse_args()
    await asyncio.gather(*(serve(options, *spec.split(":")) for spec in options.serve))


if __name__ == "__main__":
    asyncio.run(main())
