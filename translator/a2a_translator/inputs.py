"""Turns whatever a user passes as a document into JSON text."""

import json
import re
from typing import Any, Final

import msgspec

from a2a_translator.jsontext import MAX_BYTES, TOO_DEEP, encode
from a2a_translator.report import TranslationError

BINARY: Final = (bytes, bytearray, memoryview)
_PLAIN: Final = (dict, list)
_pack: Final = msgspec.msgpack.Encoder().encode
# In MessagePack, a float whose exponent has every bit set.
_NOT_FINITE: Final = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")


def as_text(document: Any) -> bytes:
    if type(document) is not bytes:
        document = _serialised(document)
    if len(document) > MAX_BYTES:
        raise TranslationError("$", f"larger than the limit of {MAX_BYTES // 2**20} MiB")
    text: bytes = document
    return text


def is_protobuf(document: object) -> bool:
    return hasattr(document, "ListFields")


def is_protobuf_03(document: Any) -> bool:
    return is_protobuf(document) and bool(document.DESCRIPTOR.file.package == "a2a.v1")


def _serialised(document: Any) -> bytes:
    if isinstance(document, BINARY):
        return bytes(document)
    if isinstance(document, str):
        return document.encode(errors="backslashreplace")
    try:
        return _json(document if isinstance(document, _PLAIN) else _dumped(document))
    except RecursionError:
        raise TranslationError("$", f"circular, or {TOO_DEEP}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise TranslationError("$", f"not JSON: {error}") from None


def _json(document: object) -> bytes:
    """msgspec is ten times quicker, but writes NaN as null and cannot write a lone surrogate."""
    try:
        text = encode(document)
        # Searching backwards is three times quicker.
        if text.rfind(b"null") < 0 or not _NOT_FINITE.search(_pack(document)):
            return text
    except (UnicodeEncodeError, OverflowError):
        pass
    return json.dumps(document, allow_nan=False, default=msgspec.to_builtins).encode()


def _dumped(sdk_object: Any) -> object:
    if is_protobuf(sdk_object):
        from google.protobuf.json_format import Error, MessageToDict

        try:
            return MessageToDict(sdk_object)
        except Error as error:
            raise ValueError(error) from None
    if hasattr(sdk_object, "model_dump"):
        return sdk_object.model_dump(by_alias=True, exclude_none=True)
    raise TypeError(f"expected JSON text, a dict or an SDK object, not {type(sdk_object).__name__}")
