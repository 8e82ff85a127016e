"""The functions that users call on whole documents."""

import warnings
from collections.abc import Callable
from typing import Any, Final, TypedDict, overload

import msgspec
from typing_extensions import Unpack

from a2a_translator import jsonrpc, jsontext
from a2a_translator.detection import dialect_of
from a2a_translator.documents import Translation
from a2a_translator.inputs import BINARY, as_text, is_protobuf_03
from a2a_translator.jsontext import encode
from a2a_translator.reader import Reader
from a2a_translator.report import Loss, LossWarning, TranslationError
from a2a_translator.shapes import OF_SDK_CLASS
from a2a_translator.vocabulary import SUBSCRIBE, Dialect, Operation, Version
from a2a_translator.writers import WRITERS

WEBHOOK: Final = "webhook"


class Options(TypedDict, total=False):
    method: str | None
    """What a response answers, in either version's spelling, or "webhook" for a webhook body."""
    strict: bool
    """Raise TranslationError instead of losing anything."""
    on_loss: Callable[[Loss], object] | None
    """Receives each loss. Without it, each is a LossWarning."""
    protojson: bool
    """The 0.3 side is ProtoJSON, as on REST and gRPC."""
    double_base64: bool
    """That ProtoJSON has file content encoded twice, as Python's SDK has it."""
    http_status: int | None
    """The status that came with an HTTP error body which has no code of its own."""


@overload
def upgrade(document: bytes, **options: Unpack[Options]) -> bytes: ...
@overload
def upgrade(document: str, **options: Unpack[Options]) -> str: ...
@overload
def upgrade(document: object, **options: Unpack[Options]) -> Any: ...
def upgrade(document: object, **options: Unpack[Options]) -> Any:
    """Translates to 1.0. Text gives text; a dict or an SDK object gives a new dict."""
    return translate(document, "1.0", **options)


@overload
def downgrade(document: bytes, **options: Unpack[Options]) -> bytes: ...
@overload
def downgrade(document: str, **options: Unpack[Options]) -> str: ...
@overload
def downgrade(document: object, **options: Unpack[Options]) -> Any: ...
def downgrade(document: object, **options: Unpack[Options]) -> Any:
    """Translates to 0.3. Text gives text; a dict or an SDK object gives a new dict."""
    return translate(document, "0.3", **options)


def translate(
    document: object,
    to: Version,
    *,
    method: str | None = None,
    strict: bool = False,
    on_loss: Callable[[Loss], object] | None = None,
    protojson: bool = False,
    double_base64: bool = False,
    http_status: int | None = None,
) -> Any:
    losses: list[Loss] = []
    target: Dialect = "0.3-proto" if protojson and to == "0.3" else to
    reader = Reader(losses, protojson and to == "1.0", double_base64)
    shape = None
    if type(document) not in (bytes, dict):
        shape = OF_SDK_CLASS.get(type(document).__name__)
        if is_protobuf_03(document):
            reader.protojson = reader.double_base64 = True
    translation = Translation(reader, WRITERS[target](losses, double_base64), target)
    written = translation.of(as_text(document), operation_named(method), http_status, shape)
    for loss in losses:
        if strict:
            raise TranslationError(loss.path, f"would be lost: {loss.reason} [{loss.code}]")
        if on_loss:
            on_loss(loss)
        else:
            warnings.warn(LossWarning(loss), stacklevel=3)
    if isinstance(document, BINARY):
        return encode(written)
    if isinstance(document, str):
        return encode(written).decode()
    try:
        return msgspec.to_builtins(written, enc_hook=msgspec.json.decode)  # The hook is for Raw.
    except (ValueError, RecursionError) as error:
        raise jsontext.explain(error, "$") from None


def operation_named(method: str | None) -> Operation | None:
    if method is None:
        return None
    # A webhook's body is what a subscription's frame is, and is never taken for a request.
    return SUBSCRIBE if method == WEBHOOK else jsonrpc.method_named(method, "method")[0]


def plain(document: object) -> Any:
    """Any accepted input as plain Python values."""
    text = as_text(document).removeprefix(b"\xef\xbb\xbf")
    return jsontext.decode(jsontext.replace_lone_surrogates(text, []), "$")


def detect_version(document: object) -> Version | None:
    """The version that a document is written in, or None if it reads the same in both."""
    dialect = dialect_of(plain(document))
    return "0.3" if dialect == "0.3-proto" else dialect
