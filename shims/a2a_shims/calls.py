"""One A2A call on its way through the bridge, and who may watch it."""

import time
from collections.abc import AsyncGenerator
from typing import Final, Protocol

from msgspec import Struct, field

from a2a_shims.http import Headers, Request
from a2a_translator.model import Event
from a2a_translator.params import Params
from a2a_translator.reader import Result
from a2a_translator.report import Loss
from a2a_translator.vocabulary import (
    EXTENSIONS_HEADER,
    JSONRPC,
    VERSION_HEADER,
    Dialect,
    Operation,
    Version,
)

# Events come in the batches in which they arrived. An empty batch is a keep-alive.
Events = AsyncGenerator[list[Event], None]

_NEW_EXTENSIONS: Final = EXTENSIONS_HEADER["1.0"]
_OLD_EXTENSIONS: Final = EXTENSIONS_HEADER["0.3"]


def dialect(version: Version, binding: str) -> Dialect:
    return "0.3-proto" if version == "0.3" and binding != JSONRPC else version


class Call(Struct):
    operation: Operation
    version: Version
    binding: str
    request: Request
    reply_headers: Headers = field(default_factory=Headers)
    losses: list[Loss] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    outcome: str = "abandoned"
    """"ok", an error's reason in lower case, or "abandoned" if the caller left first."""
    caller: str = ""
    """A digest of the caller's credentials, or "" for an anonymous caller."""

    @property
    def failed(self) -> bool:
        return self.outcome not in ("ok", "abandoned")


class Link(Protocol):
    """Makes calls on one of the agent's endpoints, in the hub's terms. Failures are Faults."""

    @property
    def version(self) -> Version: ...

    async def call(self, call: Call, operation: Operation, params: Params) -> Result: ...

    def stream(self, call: Call, operation: Operation, params: Params) -> Events:
        """Its first batch is empty, and says that the agent has taken the call."""


class Observer:
    """Is told what the bridge does. This one ignores it."""

    def started(self, call: Call) -> None:
        pass

    def ended(self, call: Call) -> None:
        pass

    def relayed(self, version: Version, outcome: str) -> None:
        """A webhook was "delivered", delivered "partial", "refused" by the guard, or "failed"."""


def extensions_of(headers: Headers) -> list[str]:
    values = headers.getall(_NEW_EXTENSIONS, []) + headers.getall(_OLD_EXTENSIONS, [])
    return list(dict.fromkeys(",".join(values).replace(",", " ").split()))


def rename_extensions(headers: Headers, version: Version) -> None:
    other = _OLD_EXTENSIONS if version == "1.0" else _NEW_EXTENSIONS
    if other in headers:
        headers[EXTENSIONS_HEADER[version]] = ",".join(extensions_of(headers))
        del headers[other]


def address_to(headers: Headers, version: Version) -> None:
    """Makes a request's headers agree with a body in this version, as strict servers demand."""
    rename_extensions(headers, version)
    if version == "1.0":
        headers[VERSION_HEADER] = version
    elif headers.get(VERSION_HEADER, version) != version:
        del headers[VERSION_HEADER]
