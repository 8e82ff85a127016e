"""Enums, timestamps and base64: every spelling in, one spelling out."""

import re
from datetime import datetime, timedelta
from typing import Final

import msgspec
import pybase64
from msgspec import Raw

from a2a_translator.report import quote
from a2a_translator.vocabulary import ROLES, STATES


def _spellings(names: dict[str, str]) -> dict[str | int | None, str]:
    table: dict[str | int | None, str] = {None: next(iter(names.values()))}
    for number, (old, new) in enumerate(names.items()):
        snake = old.replace("-", "_")
        table.update(dict.fromkeys((new, old, snake, snake.upper(), number, str(number)), new))
    return table


ROLE_SPELLINGS: Final = _spellings(ROLES)
STATE_SPELLINGS: Final = _spellings(STATES) | {"cancelled": STATES["canceled"]}

_TIMESTAMP: Final = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[Tt ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d{1,9})\d*)?)?"
    r" ?(?:[Zz]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?",
    re.ASCII,
)
# Days that every month has need no calendar, which spares most timestamps the full parse.
_PLAIN_UTC: Final = re.compile(
    r"([12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])"
    r"T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?)(?:Z|\+00:00)?",
    re.ASCII,
)
_WRAPPED: Final = re.compile(rb"(?:[A-Za-z0-9+/]{76}\r?\n)*[A-Za-z0-9+/]{2,76}={0,2}\r?\n")
_SLICE: Final = 2**18


def utc_timestamp(text: str) -> str:
    """RFC 3339 with `Z`, keeping the digits of the fraction. A time with no zone is UTC."""
    if match := _PLAIN_UTC.fullmatch(text):
        return f"{match[1]}Z"
    if match := _TIMESTAMP.fullmatch(text):
        *fields, fraction, sign, hours, minutes = match.groups("0")
        year, month, day, hour, minute, second = map(int, fields)
        offset = timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
        try:
            instant = datetime(year, month, day, hour, minute, second) - offset
        except (ValueError, OverflowError):
            pass
        else:
            return f"{instant.isoformat()}.{fraction}Z" if match[7] else f"{instant.isoformat()}Z"
    raise ValueError(f"{quote(text)} is not an ISO 8601 timestamp")


def is_base64(text: str | bytes | memoryview) -> bool:
    """In slices, so that checking a large file takes no second copy of it."""
    try:
        for start in range(0, len(text), _SLICE):
            size = len(pybase64.b64decode(text[start : start + _SLICE], validate=True))
            if start + _SLICE < len(text) and size * 4 != _SLICE * 3:
                return False  # Padding in the middle.
    except ValueError:
        return False
    return True


def standard_base64(text: str) -> str:
    """The padded standard alphabet, from that or the URL-safe, unpadded or line-wrapped forms."""
    if is_base64(text):
        return text
    text = "".join(text.split()).replace("-", "+").replace("_", "/").rstrip("=")
    text += "=" * (-len(text) % 4)
    if not is_base64(text):
        raise ValueError("the file's content is not base64")
    return text


def file_content(value: Raw) -> Raw:
    """The same for a JSON string, which is not copied if it already is in that form."""
    view = memoryview(value)
    if view[0] != ord('"'):
        raise ValueError("the file's content is not a string")
    if is_base64(view[1:-1]):
        return value
    return Raw(msgspec.json.encode(standard_base64(msgspec.json.decode(value))))


def doubled(content: Raw) -> Raw:
    """Python's 0.3 SDK puts base64 text into a protobuf bytes field, which encodes it again."""
    return Raw(b'"%b"' % pybase64.b64encode(memoryview(content)[1:-1]))


def undoubled(content: Raw) -> Raw:
    """Reverses `doubled`. Content that cannot be base64 text was only ever encoded once."""
    inner = pybase64.b64decode(memoryview(file_content(content))[1:-1], validate=True)
    if b"\n" in inner and _WRAPPED.fullmatch(inner):
        inner = inner.translate(None, b"\r\n")
    return Raw(b'"%b"' % inner) if is_base64(inner) else content
