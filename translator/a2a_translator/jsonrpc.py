"""The JSON-RPC envelope, which both versions share."""

from typing import Final

from msgspec import Raw, Struct

from a2a_translator import jsontext
from a2a_translator.jsontext import ABSENT, NULL, Members, encode
from a2a_translator.report import TranslationError, quote
from a2a_translator.vocabulary import METHODS, Operation, Version

MEMBERS: Final = ("jsonrpc", "id", "method", "params", "result", "error")
VERSION: Final = Raw(b'"2.0"')

_ENCODED_METHODS: Final = {encode(name): meaning for name, meaning in METHODS.items()}


class _Request(Struct, omit_defaults=True, kw_only=True):
    jsonrpc: Raw
    id: Raw = ABSENT
    method: str | None
    params: object = None


def method_named(name: object, path: str = "$.method") -> tuple[Operation, Version]:
    if not isinstance(name, str) or name not in METHODS:
        raise TranslationError(path, f"{quote(name)} is not an A2A 0.3 or 1.0 method")
    return METHODS[name]


def method_of(envelope: Members) -> tuple[Operation, Version]:
    written = envelope["method"]
    known = _ENCODED_METHODS.get(bytes(written))
    return known or method_named(jsontext.decode(written, "$.method"))


def id_of(envelope: Members) -> Raw:
    """The id as it was written, so that it is echoed exactly."""
    call_id = envelope.get("id", ABSENT)
    text = bytes(call_id)
    if text[:1] in (b"{", b"[", b"t", b"f"):
        raise TranslationError("$.id", "an id is a string, a number or null")
    if not text.isascii():
        jsontext.decode(text, "$.id")
    return call_id


def request(operation: Operation, version: Version, call_id: Raw, params: object) -> object:
    method = operation.name if version == "1.0" else operation.old_name
    return _Request(jsonrpc=VERSION, id=call_id, method=method, params=params)


def response(call_id: Raw, member: str, value: object) -> object:
    return {"jsonrpc": VERSION, "id": NULL if call_id is ABSENT else call_id, member: value}
