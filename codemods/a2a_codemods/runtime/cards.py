import copy
from collections.abc import Iterable, Mapping
from typing import Any

from a2a.types import AgentCard, AgentInterface, SecurityRequirement, SecurityScheme, StringList
from google.protobuf.json_format import ParseError


def in_versions(interfaces: Iterable[AgentInterface], *versions: str) -> list[AgentInterface]:
    """Each of these endpoints, listed once for each protocol version."""
    endpoints = dict.fromkeys((each.url, each.protocol_binding) for each in interfaces)
    return [
        AgentInterface(url=url, protocol_binding=binding, protocol_version=version)
        for version in versions
        for url, binding in endpoints
    ]


def listed_versions(card: AgentCard) -> list[str]:
    """The protocol versions that a card's endpoints speak."""
    return list(dict.fromkeys(each.protocol_version for each in card.supported_interfaces))


def require_fields(card: AgentCard) -> None:
    """Refuse a fetched card that lacks what every card must have."""
    has_all = card.name and card.version and card.supported_interfaces
    if not has_all or not card.HasField("capabilities"):
        # The resolver reports this as it does any other card that is not valid.
        raise ParseError("a card needs a name, a version, a URL and capabilities")


def at_least_v03(card: AgentCard) -> AgentCard:
    """The card, or a copy with 0.3 in the place of an earlier version."""
    if isinstance(card, AgentCard) and any(map(_is_before_v03, card.supported_interfaces)):
        card = copy.deepcopy(card)
        raise_to_v03(card)
    return card


def raise_to_v03(card: AgentCard) -> None:
    """List 0.3 in the place of an earlier version, which the factory would take to be 1.0."""
    for interface in filter(_is_before_v03, card.supported_interfaces):
        interface.protocol_version = "0.3"


def _is_before_v03(interface: AgentInterface) -> bool:
    return interface.protocol_version.split(".")[:2] in (["0", "1"], ["0", "2"])


def additional_interfaces(card: AgentCard) -> list[AgentInterface]:
    """The card's endpoints after the preferred one, whatever versions they speak."""
    endpoints = {(each.url, each.protocol_binding): each for each in card.supported_interfaces}
    return list(endpoints.values())[1:]


def set_additional_interfaces(card: AgentCard, others: Iterable[AgentInterface] | None) -> None:
    """Replace the endpoints after the preferred one, in each version that the card lists."""
    listed = in_versions([card.supported_interfaces[0], *(others or ())], *listed_versions(card))
    del card.supported_interfaces[:]
    card.supported_interfaces.extend(listed)


class Endpoint:
    """One of a card's interfaces. A change reaches each version that it is listed for."""

    def __init__(self, card: AgentCard, interface: AgentInterface) -> None:
        vars(self)["_listed"] = [
            each
            for each in card.supported_interfaces
            if (each.url, each.protocol_binding) == (interface.url, interface.protocol_binding)
        ]

    def __getattr__(self, field: str) -> Any:
        return getattr(vars(self)["_listed"][0], field)

    def __setattr__(self, field: str, value: str) -> None:
        for interface in self._listed:
            setattr(interface, field, value)


def additional_endpoints(card: AgentCard) -> list[Endpoint]:
    """The card's endpoints after the preferred one, to be changed in place."""
    return [Endpoint(card, interface) for interface in additional_interfaces(card)]


def url_holder(value: Any) -> Any:
    """A card's preferred endpoint. Any other value has a `url` of its own."""
    return Endpoint(value, value.supported_interfaces[0]) if isinstance(value, AgentCard) else value


def update_preferred_interface(card: AgentCard, **changes: str) -> None:
    """Change the card's preferred endpoint, in each version that it is listed for."""
    first = card.supported_interfaces[0]
    preferred = (first.url, first.protocol_binding)
    for interface in card.supported_interfaces:
        if (interface.url, interface.protocol_binding) == preferred:
            for field, value in changes.items():
                setattr(interface, field, value)


def security_requirements(
    alternatives: Iterable[Mapping[str, Iterable[str]]] | None,
) -> list[SecurityRequirement]:
    """Requirements from the OpenAPI form, `[{scheme name: scopes}]`."""
    return [
        SecurityRequirement(schemes={k: StringList(list=v) for k, v in schemes.items()})
        for schemes in alternatives or ()
    ]


def required_scopes(requirements: Iterable[SecurityRequirement]) -> list[dict[str, list[str]]]:
    """Requirements in the OpenAPI form, `[{scheme name: scopes}]`."""
    return [
        {name: list(scopes.list) for name, scopes in sorted(requirement.schemes.items())}
        for requirement in requirements
    ]


def scheme_details(scheme: SecurityScheme) -> Any:
    """The one member of a security scheme that is set."""
    return scheme.ListFields()[0][1]


def scheme_type(scheme: SecurityScheme) -> str:
    """The OpenAPI name for this kind of scheme."""
    return {
        "api_key_security_scheme": "apiKey",
        "http_auth_security_scheme": "http",
        "oauth2_security_scheme": "oauth2",
        "open_id_connect_security_scheme": "openIdConnect",
        "mtls_security_scheme": "mutualTLS",
    }[scheme.ListFields()[0][0].name]
