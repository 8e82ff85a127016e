"""JSON as text: limits, splitting an object into unparsed members, and broken surrogates."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Final

import msgspec
from msgspec import Raw

from a2a_translator.report import Loss, TranslationError, child

MAX_BYTES: Final = 256 * 2**20
MAX_DEPTH: Final = 200
TOO_DEEP: Final = f"nested more than {MAX_DEPTH} levels deep"

Text = bytes | Raw
Members = dict[str, Raw]

ABSENT: Final = Raw()
NULL: Final = Raw(b"null")
EMPTY: Final = Raw(b"{}")

encode: Final = msgspec.json.Encoder().encode
_members: Final = msgspec.json.Decoder(Members).decode
_items: Final = msgspec.json.Decoder(list[Raw]).decode
_objects: Final = msgspec.json.Decoder(list[Members]).decode

_NOT_STRUCTURE: Final = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE: Final = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
# Escaped backslashes and whole pairs are matched first, so that only a lone half is captured.
_SURROGATE: Final = re.compile(
    rb"\\(?:\\|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    rb"|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)


class NotJson(TranslationError):
    """The input is not JSON at all."""


def starts_with(value: Raw, characters: bytes) -> bool:
    return memoryview(value)[0] in characters


def members(text: Text, path: str) -> Members:
    """An object's members, each still text, and the null ones too."""
    try:
        return _members(text)
    except (ValueError, RecursionError) as error:
        raise explain(error, path) from None


def items(text: Text, path: str) -> list[Raw]:
    try:
        return _items(text)
    except (ValueError, RecursionError) as error:
        raise explain(error, path) from None


def objects(text: Text, path: str) -> list[Members]:
    try:
        return _objects(text)
    except (ValueError, RecursionError) as error:
        raise explain(error, path) from None


def decode(text: Text, path: str) -> Any:
    """Plain Python values."""
    try:
        check_opaque(text)
        return msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        raise explain(error, path) from None


def explain(error: ValueError | RecursionError, path: str) -> TranslationError:
    """Turns what the JSON library raised, while reading the value at `path`, into our error."""
    if isinstance(error, RecursionError):
        return TranslationError(path, TOO_DEEP)
    if isinstance(error, UnicodeError):
        return NotJson(path, "the text is not UTF-8; save it as that")
    if isinstance(error, msgspec.DecodeError) and not isinstance(error, msgspec.ValidationError):
        return NotJson(path, f"not valid JSON ({error})")
    cause, found, inner = str(error).rpartition(" - at `$")
    if not found:
        return TranslationError(path, inner)
    return TranslationError(path + inner.removesuffix("`"), cause)


def check_opaque(value: Text) -> None:
    """Holds a user's value to the limits without parsing it."""
    text = bytes(value)
    if not text.isascii():
        text.decode()
    if len(text) > 2 * MAX_DEPTH and max(accumulate(_steps(text)), default=0) > MAX_DEPTH:
        raise ValueError(TOO_DEEP)


def check_values(found: Members) -> None:
    for value in found.values():
        check_opaque(value)


def depth_change(text: bytes) -> int:
    """How many more brackets this piece of JSON opens than it closes."""
    return sum(_steps(text))


def _steps(text: bytes) -> Iterator[int]:
    """+1 or -1 for each bracket that is not inside a string."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    skeleton = text.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    return map(_DEPTH_CHANGE.__getitem__, b"".join(skeleton.split(b'"')[::2]))


def lone_surrogates(text: bytes) -> list[re.Match[bytes]]:
    return [match for match in _SURROGATE.finditer(text) if match[1]]


def replace_lone_surrogates(text: bytes, losses: list[Loss]) -> bytes:
    """JavaScript can send half of an emoji. UTF-8, and so protobuf, cannot hold one."""
    if not lone_surrogates(text):
        return text
    try:
        paths = list(_paths_of_surrogates(json.loads(text), "$"))
    except (ValueError, RecursionError):
        return text
    reason = "half of a surrogate pair became U+FFFD"
    losses.extend(Loss("lone-surrogate", path, reason) for path in paths or ["$"])
    return _SURROGATE.sub(lambda match: rb"\ufffd" if match[1] else match[0], text)


def _paths_of_surrogates(value: object, path: str) -> Iterator[str]:
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        yield path
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from _paths_of_surrogates(member, child(path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _paths_of_surrogates(item, f"{path}[{index}]")


def one_line(text: bytes) -> bytes:
    """The same JSON with nothing that any line reader would take for a line end."""
    if b"\n" in text or b"\r" in text:
        text = text.translate(None, b"\r\n")
    if not text.isascii():
        for separator in "\x85\u2028\u2029":
            text = text.replace(separator.encode(), rb"\u%04x" % ord(separator))
    return text


def present(**values: object) -> dict[str, Any]:
    """An object of the members that are set."""
    return {name: value for name, value in values.items() if value is not None}
