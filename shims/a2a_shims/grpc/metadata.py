"""gRPC metadata to and from the HTTP headers that the bridge works with."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

from a2a_shims.http import OF_THE_BODY, Headers, without
from a2a_translator.report import Loss, quote
from a2a_translator.scalars import standard_base64

Pairs = Iterable[tuple[str, str | bytes]]
Metadata = tuple[tuple[str, str | bytes], ...]

# The same as the sidecar's HTTP client allows for a header. gRPC's own 8 kB refuses long tokens.
MAX_METADATA: Final = 2**16

_NAME: Final = re.compile(r"[0-9a-z_.-]+")
_TEXT: Final = re.compile(r"[ -~]*")
# gRPC reserves its prefix for one hop's own use, apart from the two that carry a trace.
_RESERVED: Final = re.compile(r"grpc-(?!trace-bin$|tags-bin$)")


@dataclass(slots=True)
class GrpcContext:
    """The `Request.context` of a gRPC caller: what HTTP has no place for."""

    deadline: float | None
    """By `time.monotonic`."""
    trailers: Headers = field(default_factory=Headers)


def to_headers(metadata: Pairs | None) -> Headers:
    """Binary values become base64, as they are on the wire."""
    return Headers(
        (name, value if isinstance(value, str) else base64.b64encode(value).decode())
        for name, value in metadata or ()
        if not _RESERVED.match(name)
    )


def to_metadata(headers: Headers, losses: list[Loss]) -> Metadata:
    metadata: list[tuple[str, str | bytes]] = []
    for spelled, text in without(headers, OF_THE_BODY | {"host", "user-agent"}).items():
        name = spelled.lower()
        try:
            if not _RESERVED.match(name):
                metadata += ((name, value) for value in _values(name, text))
        except ValueError:
            reason = f"gRPC metadata cannot hold the header {quote(name)}"
            losses.append(Loss("request-option", "$", reason))
    return tuple(metadata)


def _values(name: str, text: str) -> list[str | bytes]:
    if not (_NAME.fullmatch(name) and _TEXT.fullmatch(text)):
        raise ValueError
    if name.endswith("-bin"):
        # A proxy may have joined several with commas.
        return [base64.b64decode(standard_base64(value)) for value in text.split(",")]
    return [text]
