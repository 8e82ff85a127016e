"""Performs scripts on a `turn`: one SDK's view of one message and of the means to answer it."""

import asyncio
import json
from collections import defaultdict

from . import kits
from .steps import text

PULSE_SECONDS = 0.02

gates = defaultdict(asyncio.Event)


async def perform(turn, ordinary):
    parts = turn.message["parts"]
    if parts and parts[0].get("text", "").startswith('{"script"'):
        steps, parts = json.loads(parts[0]["text"])["script"], parts[1:]
    else:
        steps = kits.script_for(turn.message["id"], ordinary)

    for step in steps:
        match step["do"]:
            case "open":
                await turn.open()
            case "status":
                await turn.status(step["state"], step["parts"])
            case "artifact":
                await turn.artifact(step["parts"], step["append"], step["last"])
            case "echo":
                await turn.artifact(parts)
            case "report":
                received = {**turn.message, "parts": parts, **turn.request}
                await turn.artifact([text(json.dumps(received))])
            case "reply":
                await turn.reply(step["parts"])
            case "refuse":
                turn.refuse()
            case "hold":
                await hold(turn, gates[step["gate"]], step["pulse"])
            case "release":
                gates[step["gate"]].set()
            case "sleep":
                await asyncio.sleep(step["seconds"])
            case unknown:
                raise ValueError(f"unknown step {unknown}")


async def hold(turn, gate, pulse):
    while pulse and not gate.is_set():
        await turn.status("working")
        await asyncio.sleep(PULSE_SECONDS)
    await gate.wait()
