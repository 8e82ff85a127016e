"""Enums, timestamps and base64: every spelling in, one spelling out."""

import re
from datetime import datetime, timedelta
from typing import Final

import pybase64

from a2a_translator.report import quote
from a2a_translator.vocabulary import PROTO_03_CANCELED, ROLES, STATES


def _spellings(names: dict[str, str]) -> dict[str | int | None, str]:
    table: dict[str | int | None, str] = {None: next(iter(names.values()))}
    for number, (old, new) in enumerate(names.items()):
        snake = old.replace("-", "_")
        table.update(dict.fromkeys((new, old, snake, snake.upper(), number, str(number)), new))
    return table


ROLE_SPELLINGS: Final = _spellings(ROLES)
STATE_SPELLINGS: Final = _spellings(STATES) | dict.fromkeys(
    (PROTO_03_CANCELED, "cancelled"), STATES["canceled"]
)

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


def is_base64(text: str | bytes) -> bool:
    try:
        pybase64.b64decode(text, validate=True)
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


def doubled(text: str) -> str:
    """Python's 0.3 SDK puts base64 text into a protobuf bytes field, which encodes it again."""
    return pybase64.b64encode_as_string(text.encode())


def undoubled(text: str) -> str:
    """Reverses `doubled`. Content that cannot be base64 text was only ever encoded once."""
    inner = pybase64.b64decode(standard_base64(text))
    if is_base64(inner) or (b"\n" in inner and _WRAPPED.fullmatch(inner)):
        return inner.decode()
    return text


_WRAPPED: Final = re.compile(rb"(?:[A-Za-z0-9+/]{76}\r?\n)*[A-Za-z0-9+/]{2,76}={0,2}\r?\n")
