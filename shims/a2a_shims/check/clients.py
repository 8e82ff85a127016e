"""How each stock client reads a card, and which of its interfaces it then calls."""

import re
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from pydantic import ValidationError

from a2a_translator.schemas import v03
from a2a_translator.vocabulary import GRPC, JSONRPC, REST, SCHEME_TYPES, Version
from a2a_translator.writers.cards import Json

# Python's clients take only the first of these until they are told otherwise.
_BINDINGS: Final = (JSONRPC, REST, GRPC)
# a2a-sdk 0.3 ignores unknown members, and does not need a scheme's `type`.
_TOLERATED: Final = ("extra_forbidden", "union_tag_not_found")


class Choice(NamedTuple):
    version: Version
    binding: str
    url: str


class Unusable(Exception):
    """The client gives up on the card. The text says why."""


class StockClient(NamedTuple):
    language: str
    version: Version
    choose: Callable[[Json], Choice]
    misreadings: Callable[[list[Json]], Iterator[str]] = lambda schemes: iter(())

    @property
    def name(self) -> str:
        return f"{self.language} {'1.x' if self.version == '1.0' else self.version}"

    @property
    def is_javascript(self) -> bool:
        return self.language == "JavaScript"

    @property
    def asks_for(self) -> Version:
        """The version in which it asks for the card. Only JavaScript's sends the header."""
        return self.version if self.is_javascript else "0.3"

    def caveats(self, card: Json, choice: Choice) -> Iterator[str]:
        if not self.is_javascript and choice.binding != JSONRPC:
            yield f"It must be configured for {choice.binding}; by default it takes only {JSONRPC}."
        yield from self.misreadings(_schemes(card))


def _python_old(card: Json) -> Choice:
    offered = _old_interfaces(card)
    try:
        v03.Card.model_validate(card, strict=False, by_name=True)
    except ValidationError as invalid:
        for problem in invalid.errors():
            if problem["type"] not in _TOLERATED:
                where = ".".join(map(str, problem["loc"]))
                raise Unusable(f"It rejects the card: {where}: {problem['msg']}.") from None
    for binding in _BINDINGS:
        if binding in offered:
            return Choice("0.3", binding, offered[binding])
    raise _no_binding([*offered])


def _javascript_old(card: Json) -> Choice:
    offered = _old_interfaces(card)
    if (schemes := _schemes(card)) and "type" not in schemes[0]:
        # It then reads the whole card as ProtoJSON, which has no default binding.
        if not all(map(_is_wrapped, schemes)):
            raise Unusable("It rejects a security scheme of the card: give each one a `type`.")
        if not (card.get("preferredTransport") or card.get("additionalInterfaces")):
            raise Unusable("With 1.0 security schemes, it needs a preferredTransport in the card.")
    for binding, url in offered.items():
        if binding.upper() in _BINDINGS and binding.upper() != GRPC:
            return Choice("0.3", binding.upper(), url)
    if GRPC in offered:
        return Choice("0.3", GRPC, offered[GRPC])
    raise _no_binding([*offered])


def _python_new(card: Json) -> Choice:
    if "supportedInterfaces" in card:
        offered = _new_interfaces(card)
    else:
        version = str(card.get("protocolVersion", "0.3"))
        offered = [_Offer(version, *pair) for pair in _old_interfaces(card).items()]
    known = [offer for offer in offered if offer.binding in _BINDINGS]
    usable = [offer for offer in known if not re.match(r"0\.[012]\b", offer.version)]
    if known and not usable:
        raise Unusable(f"The card says version {known[0].version}, and it takes none before 0.3.")
    if not usable:
        raise _no_binding([offer.binding for offer in offered])
    best = min(usable, key=lambda o: (_BINDINGS.index(o.binding), not o.version.startswith("1.0")))
    return Choice("0.3" if best.version.startswith("0.") else "1.0", best.binding, best.url)


def _javascript_new(card: Json) -> Choice:
    offered = [offer._replace(binding=offer.binding.upper()) for offer in _new_interfaces(card)]
    if not offered:
        raise Unusable("The card has no supportedInterfaces, and its 0.3 layer is off by default.")
    known = [offer for offer in offered if offer.binding in _BINDINGS]
    if not known:
        raise _no_binding([offer.binding for offer in offered])
    first = min(known, key=lambda offer: offer.binding == GRPC)
    exact = [offer for offer in known if offer[:2] == ("1.0", first.binding)]
    # It speaks 1.0 even to an interface that is marked otherwise.
    return Choice("1.0", first.binding, (exact or [first])[-1].url)


class _Offer(NamedTuple):
    """An interface as the card spells it: clients do not even out what the translator does."""

    version: str
    binding: str
    url: str


def _new_interfaces(card: Json) -> list[_Offer]:
    return [
        _Offer(*(str(each.get(name, "")) for name in ("protocolVersion", "protocolBinding", "url")))
        for each in _objects(card.get("supportedInterfaces"))
    ]


def _old_interfaces(card: Json) -> dict[str, str]:
    """The URL of each binding."""
    if not card.get("url"):
        raise Unusable("The card has no top-level url, which is where 0.3 gives the address.")
    main = {"transport": card.get("preferredTransport") or JSONRPC, "url": card["url"]}
    listed = [main, *_objects(card.get("additionalInterfaces"))]
    return {str(each.get("transport")): str(each.get("url")) for each in listed}


def _schemes(card: Json) -> list[Json]:
    named = card.get("securitySchemes")
    return _objects([*named.values()]) if isinstance(named, dict) else []


def _is_wrapped(scheme: Json) -> bool:
    return not scheme.keys().isdisjoint(SCHEME_TYPES.values())


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _no_binding(offered: list[str]) -> Unusable:
    return Unusable(f"It knows none of the card's bindings: {', '.join(offered) or 'none given'}.")


def _python_old_misreadings(schemes: list[Json]) -> Iterator[str]:
    if any(_is_wrapped(scheme) and "type" not in scheme for scheme in schemes):
        yield "It reads the card's 1.0 security schemes as mutual TLS."


def _python_new_misreadings(schemes: list[Json]) -> Iterator[str]:
    if any("$case" in oneof for oneof in _objects([s.get("scheme") for s in schemes])):
        yield "It reads the security schemes as empty: they are in JavaScript's in-memory form."
    if any(len(_objects([*flows.values()])) > 1 for flows in _flows(schemes)):
        yield "It keeps only one OAuth flow of a scheme, and a2a-sdk 1.0.0 rejects such a card."


def _flows(schemes: list[Json]) -> list[Json]:
    return _objects([scheme.get("flows") for scheme in schemes])


def _javascript_new_misreadings(schemes: list[Json]) -> Iterator[str]:
    if schemes and "type" in schemes[0]:
        yield "It leaves the card's 0.3 security schemes unparsed."


STOCK_CLIENTS: Final = (
    StockClient("Python", "0.3", _python_old, _python_old_misreadings),
    StockClient("JavaScript", "0.3", _javascript_old),
    StockClient("Python", "1.0", _python_new, _python_new_misreadings),
    StockClient("JavaScript", "1.0", _javascript_new, _javascript_new_misreadings),
)
