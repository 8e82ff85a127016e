"""Whether the agent answers. The task index has no say in this: without it, only listing fails."""

import asyncio
import contextlib
from typing import Final
from urllib.parse import urlsplit

from a2a_shims.http import Body, Headers, Request, WireError
from a2a_shims.sidecar.network import NetworkWire
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.vocabulary import CARD_PATH

_PATIENCE: Final = 2.0


async def agent_answers(wire: NetworkWire, settings: SidecarSettings) -> bool:
    address = settings.upstream_grpc
    probe = _accepts_connections(address) if address else _answers_http(wire, settings.upstream)
    with contextlib.suppress(WireError, OSError, asyncio.TimeoutError):
        return await asyncio.wait_for(probe, _PATIENCE)
    return False


async def _answers_http(wire: NetworkWire, upstream: str) -> bool:
    """A 401 or a 404 is an answer: the probe has no credentials, and not every agent has a card."""
    path = urlsplit(upstream).path + CARD_PATH
    response = await wire.send(Request("GET", path, "", Headers(), Body()))
    await response.close()
    return response.status < 500


async def _accepts_connections(address: str) -> bool:
    host, _, port = address.rpartition(":")
    _, connection = await asyncio.open_connection(host.strip("[]"), int(port))
    connection.close()
    return True
