"""The bytes that a card's signature covers, which the specification and each SDK make otherwise."""

import json
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

import rfc8785

from a2a_translator.card import Card
from a2a_translator.jsontext import encode
from a2a_translator.reader import Reader
from a2a_translator.vocabulary import JSONRPC, SCHEME_TYPES
from a2a_translator.writers.cards import Json, kind_card, v1_card

_OLD_ADDRESS: Final = ("url", "preferredTransport", "protocolVersion", "additionalInterfaces")
_OLD_DEFAULTS: Final = {"preferredTransport": JSONRPC, "protocolVersion": "0.3.0"}
_INTERFACE: Final = ("url", "protocolBinding", "protocolVersion", "tenant")
_EMPTY: Final[tuple[object, ...]] = (None, "", [], {})


class Payload(NamedTuple):
    text: bytes
    covered: Json
    """The card without whatever could change while `text` stays the same."""


def read(document: Json) -> Card:
    return Reader([]).node(encode(document), Card, "$")


def payloads(document: Json) -> Iterator[Payload]:
    """Those that cover the most come first. Raises ValueError for a card that has none."""
    document = _without(document, "signatures")
    yield Payload(_canonical(document), document)
    if document.get("supportedInterfaces"):
        yield from _new_payloads(document)
    if document.get("url"):
        yield _old_payload(kind_card(read(document), "$", []), document)


def old_grpc_payload(document: Json) -> Payload:
    """The gRPC client of a2a-sdk 0.3 loses some members, and reads unset flags as false."""
    card = _with_floats(_without(kind_card(read(document), "$", []), "iconUrl"))
    card.setdefault("supportsAuthenticatedExtendedCard", False)
    card["capabilities"] = {"streaming": False, "pushNotifications": False} | card["capabilities"]
    for extension in card["capabilities"].get("extensions", ()):
        extension.setdefault("required", False)
    for skill in card["skills"]:
        skill.pop("security", None)
    for scheme in card.get("securitySchemes", {}).values():
        scheme.pop("oauth2MetadataUrl", None)
    return _old_payload(card, document)


def _new_payloads(document: Json) -> Iterator[Payload]:
    specified = _as_specified(_with_wrapped_schemes(document))
    yield Payload(_canonical(specified), specified)
    # Where a scheme is written in both forms, Python's client reads the 0.3 one.
    for card in map(_pruned, (specified, _as_specified(document))):
        yield Payload(_canonical(card), card)
        yield Payload(_python_json(_with_floats(card)), card)  # a2a-sdk 1.0.0
    # @a2a-js/sdk parses a card that it has already parsed, and so loses every scheme.
    card = _without(_pruned(specified), "securitySchemes")
    yield Payload(_canonical(card), card)


def _old_payload(written: Json, document: Json) -> Payload:
    """a2a-sdk 0.3 leaves out whatever equals its model's default, as a scheme's `type` does."""
    address = {n: document.get(n) for n in _OLD_ADDRESS if document.get(n) != _OLD_DEFAULTS.get(n)}
    card = _pruned(_without(written, *_OLD_ADDRESS) | address)
    typed = card.get("securitySchemes", {})
    untyped = _pruned({name: _without(scheme, "type") for name, scheme in typed.items()})
    text = _python_json(_pruned(card | {"securitySchemes": untyped}))
    return Payload(text, card | {"securitySchemes": {name: typed[name] for name in untyped}})


def _as_specified(document: Json) -> Json:
    """The 1.0 card without default values, except in required and `optional` fields."""
    card = v1_card(read(document), "$", [])
    # Reading evens out how versions and bindings are spelled, and a signature does not.
    card["supportedInterfaces"] = [
        {name: interface[name] for name in _INTERFACE if interface.get(name)}
        for interface in document["supportedInterfaces"]
    ]
    wrappers = card.get("securitySchemes", {}).values()
    schemes = [scheme for wrapper in wrappers for scheme in wrapper.values()]
    flows = [flow for scheme in schemes for flow in scheme.get("flows", {}).values()]
    for holders, names in (
        ([card], "securitySchemes"),
        ([card["capabilities"]], "extensions"),
        (card["capabilities"].get("extensions", ()), "uri description required"),
        (card["skills"], "examples inputModes outputModes"),
        (schemes, "description bearerFormat oauth2MetadataUrl"),
        (flows, "refreshUrl pkceRequired"),
    ):
        for holder in holders:
            for name in names.split():
                if not holder.get(name):
                    holder.pop(name, None)
    return card


def _with_wrapped_schemes(document: Json) -> Json:
    """Of each scheme that is written in both forms, only the 1.0 one."""
    schemes = {
        name: {k: v for k, v in scheme.items() if v and k in SCHEME_TYPES.values()} or scheme
        for name, scheme in (document.get("securitySchemes") or {}).items()
    }
    return document | {"securitySchemes": schemes}


def _pruned(value: Any) -> Any:
    """Every SDK drops empty values at any depth, required or not."""
    if isinstance(value, dict):
        return {k: pruned for k, v in value.items() if (pruned := _pruned(v)) not in _EMPTY}
    if isinstance(value, list):
        return [pruned for item in value if (pruned := _pruned(item)) not in _EMPTY]
    return value


def _without(members: Json, *names: str) -> Json:
    return {name: value for name, value in members.items() if name not in names}


def _with_floats(card: Json) -> Any:
    """Protobuf and RFC 8785 know no integers."""
    return json.loads(encode(card), parse_int=float)


def _canonical(card: Json) -> bytes:
    return rfc8785.dumps(_with_floats(card))


def _python_json(card: Json) -> bytes:
    """Unlike RFC 8785, this escapes all but ASCII and writes numbers as Python does."""
    return json.dumps(card, separators=(",", ":"), sort_keys=True).encode()
