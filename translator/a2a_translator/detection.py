"""Tells which dialect a decoded document is written in."""

from collections.abc import Iterator
from typing import Any, Final

from a2a_translator.faults import is_problem
from a2a_translator.respell import PROTO_03_MEMBERS, camel_case
from a2a_translator.vocabulary import METHODS, PROTO_03_CANCELED, ROLES, STATES, Dialect


def _signs(dialect: Dialect, names: str) -> dict[str, Dialect]:
    return dict.fromkeys(names.split(), dialect)


# Where signs disagree, the first of these wins: each later one shares spellings with an earlier.
_PRECEDENCE: Final[tuple[Dialect, ...]] = ("0.3-proto", "0.3", "1.0")
_MEMBER_SIGNS: Final = (
    _signs("0.3-proto", " ".join([*PROTO_03_MEMBERS, "parent"]))
    | _signs("0.3", "kind type file blocking final pushNotificationConfig schemes")
    | _signs("1.0", "raw text mediaType filename returnImmediately taskPushNotificationConfig")
    | _signs("1.0", "task statusUpdate artifactUpdate configs tasks tenant scheme url data")
)
_ENUM_SIGNS: Final[dict[object, Dialect]] = {
    **dict.fromkeys([*ROLES, *STATES], "0.3"),
    **dict.fromkeys([*ROLES.values(), *STATES.values()], "1.0"),
    PROTO_03_CANCELED: "0.3-proto",
}


def _card_dialects(card: dict[str, Any]) -> set[Dialect]:
    """A hybrid card is in two."""
    dialects: set[Dialect] = set()
    if card.get("supportedInterfaces") or card.get("supported_interfaces"):
        dialects.add("1.0")
    if "url" in card:
        schemes = card.get("securitySchemes")
        wrapped = isinstance(schemes, dict) and any(
            isinstance(scheme, dict) and "type" not in scheme for scheme in schemes.values()
        )
        dialects.add("0.3-proto" if wrapped else "0.3")
    return dialects


def dialect_of(document: object) -> Dialect | None:
    """None for a document that reads the same in both versions."""
    if not isinstance(document, dict):
        return _strongest(document) or ("0.3" if document == [] else None)
    if isinstance(method := document.get("method"), str) and method in METHODS:
        return METHODS[method][1]
    if isinstance(error := document.get("error"), dict):
        data = error.get("data")
        typed = isinstance(data, list) and any(isinstance(d, dict) and "@type" in d for d in data)
        return "1.0" if typed or "status" in error else None if data is None else "0.3"
    if "result" in document:
        return dialect_of(document["result"])
    if is_problem(document) or isinstance(document.get("message"), str):
        return "0.3"
    if document.keys() & {"skills", "capabilities", "supportedInterfaces"}:
        return max(_card_dialects(document), default=None)
    if "token" in document or "id" in document:
        document = document | {"url": None}  # A push config has one in both versions.
    return _strongest(document)


def _strongest(document: object) -> Dialect | None:
    signs = set(_walk(document))
    return next((dialect for dialect in _PRECEDENCE if dialect in signs), None)


def _walk(value: object) -> Iterator[Dialect]:
    if isinstance(value, list):
        for item in value:
            yield from _walk(item)
    elif isinstance(value, dict):
        for written, member in value.items():
            name = camel_case(written)
            if member is None:
                continue
            if name in _MEMBER_SIGNS:
                yield _MEMBER_SIGNS[name]
            if name in ("role", "state") and isinstance(member, str | int):
                yield _ENUM_SIGNS.get(member, "1.0")
            elif name not in ("data", "metadata"):
                yield from _walk(member)
