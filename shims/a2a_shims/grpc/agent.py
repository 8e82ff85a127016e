"""The agent's gRPC address: the channel to it, and what it speaks."""

import contextlib
import ssl
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final

import grpc
from grpc import aio

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.probe import MISSING_TASK, NOT_FOR_PROBES, Evidence, Finding
from a2a_shims.agents.replies import NotUnderstood, Unreachable
from a2a_shims.calls import Call, Link
from a2a_shims.grpc.link import GrpcLink
from a2a_shims.grpc.metadata import MAX_METADATA
from a2a_shims.grpc.methods import METHODS
from a2a_shims.http import Body, Request, WireError, without
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.faults import Fault
from a2a_translator.params import CardParams, Params, TaskParams
from a2a_translator.reader import Result
from a2a_translator.vocabulary import GRPC, Operation

_OPTIONS: Final = {
    "grpc.enable_retries": 0,
    # Neither the environment nor DNS may choose where calls go, or how.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    # Calls fail at once while the channel backs off, which by default is for up to two minutes.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 500,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.max_metadata_size": MAX_METADATA,
}
_JAVASCRIPT_NOT_FOUND: Final = f"Task not found: {MISSING_TASK}"


class ChannelAgent:
    def __init__(self, channel: aio.Channel, patience: float | None) -> None:
        self._channel = channel
        self._patience = patience

    def link(self, endpoint: Endpoint) -> Link:
        return GrpcLink(self._channel, endpoint, self._patience)

    async def probe(self, on_behalf: Request, endpoint: Endpoint) -> Finding:
        try:
            await self._ask(on_behalf, endpoint, words.GET_TASK, TaskParams(MISSING_TASK))
        except Unreachable as fault:
            raise WireError(fault.message) from None
        except NotUnderstood:
            return Finding(endpoint, Evidence.NONE)
        except Fault as fault:
            if fault.http:
                return Finding(endpoint, Evidence.LOCKED)
            if endpoint.version == "0.3" and fault.message == _JAVASCRIPT_NOT_FOUND:
                endpoint = endpoint._replace(double_base64=False, hides_history=True)
            if fault.kind is words.TASK_NOT_FOUND:
                return Finding(endpoint, Evidence.SPEAKS)
        return Finding(endpoint, Evidence.PERHAPS)

    async def card(self, on_behalf: Request) -> Card | None:
        """The card that the agent shows to this caller over gRPC, if any."""
        for version in METHODS:
            with contextlib.suppress(Fault):
                endpoint = Endpoint(version, GRPC, "")
                card = await self._ask(on_behalf, endpoint, words.GET_CARD, CardParams())
                assert isinstance(card, Card)
                return card
        return None

    async def _ask(
        self, on_behalf: Request, endpoint: Endpoint, operation: Operation, params: Params
    ) -> Result:
        """With the caller's headers, but not its deadline: other callers wait for the answer."""
        request = Request("POST", "", "", without(on_behalf.headers, NOT_FOR_PROBES), Body())
        call = Call(operation, endpoint.version, GRPC, request)
        return await self.link(endpoint).call(call, operation, params)


@contextlib.asynccontextmanager
async def connected(settings: SidecarSettings) -> AsyncIterator[ChannelAgent]:
    """The connection is made by the first call, so the agent may start later."""
    target = f"dns:///{settings.upstream_grpc}"
    options = [*_OPTIONS.items(), ("grpc.max_receive_message_length", settings.max_body)]
    if settings.upstream.startswith("https:") or settings.upstream_ca or settings.upstream_cert:
        channel = aio.secure_channel(target, _credentials(settings), options)
    else:
        channel = aio.insecure_channel(target, options)
    async with channel:
        yield ChannelAgent(channel, settings.upstream_timeout)


def _credentials(settings: SidecarSettings) -> grpc.ChannelCredentials:
    # gRPC would trust a list of its own, and not the system's as HTTP does.
    authorities = settings.upstream_ca or ssl.get_default_verify_paths().cafile
    certificate = settings.upstream_cert
    key = certificate and (settings.upstream_key or certificate)
    files = (authorities, key, certificate)
    return grpc.ssl_channel_credentials(*(Path(f).read_bytes() if f else None for f in files))
