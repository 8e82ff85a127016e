"""Protobuf bytes to and from ProtoJSON, with a name for whatever does not survive."""

from collections.abc import Callable
from typing import Any, Final

from google.protobuf import json_format
from google.protobuf.message import DecodeError, EncodeError, Message

from a2a_translator.report import Loss, TranslationError, child

_EXACT_INTEGERS: Final = 2**53
# Parsers stop at 100 messages, and each level of a JSON object takes three.
_TOO_DEEP: Final = "nested more deeply than protobuf allows, which is about 32 levels"


def to_json(payload: bytes, cls: type[Message], losses: list[Loss]) -> dict[str, Any]:
    name = cls.DESCRIPTOR.full_name
    try:
        message = cls.FromString(payload)
    except DecodeError:
        raise TranslationError("$", f"not a valid {name}, or {_TOO_DEEP}") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() < size:
        losses.append(Loss("unknown-member", "$", f"a field that {name} does not have"))
    try:
        document = json_format.MessageToDict(message)
    except (ValueError, json_format.Error) as error:
        raise TranslationError("$", f"JSON cannot hold it ({error})") from None
    _replace_numbers(document, "$", lambda number, _: _whole(number))
    return document


def from_json(document: dict[str, Any], cls: type[Message], losses: list[Loss]) -> bytes:
    def rounded(number: float, path: str) -> float:
        if abs(number) <= _EXACT_INTEGERS:
            return number
        try:
            double = float(number)
        except OverflowError:
            raise TranslationError(path, "the number is too large for protobuf") from None
        if double != number:
            reason = "the integer was rounded: protobuf holds every number as a double"
            losses.append(Loss("rounded-integer", path, reason))
        return double

    _replace_numbers(document, "$", rounded)
    try:
        payload = json_format.ParseDict(document, cls()).SerializeToString()
        cls.FromString(payload)  # Protobuf writes deeper messages than the peer could read.
    except (EncodeError, DecodeError):
        raise TranslationError("$", _TOO_DEEP) from None
    except json_format.ParseError as error:
        raise TranslationError("$", _TOO_DEEP if "too deep" in str(error) else str(error)) from None
    return payload


def _whole(number: float) -> float:
    """Protobuf cannot tell 1 from 1.0. Every JSON reader takes the first, and not the second."""
    return int(number) if abs(number) <= _EXACT_INTEGERS and number == int(number) else number


def _replace_numbers(holder: Any, path: str, replace: Callable[[float, str], float]) -> None:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if type(value) in (dict, list, int, float):
            where = child(path, key) if isinstance(key, str) else f"{path}[{key}]"
            if isinstance(value, dict | list):
                _replace_numbers(value, where, replace)
            else:
                holder[key] = replace(value, where)
