"""The hub, continued: Agent Cards."""

from typing import Any, Final

from msgspec import field
from msgspec.structs import astuple

from a2a_translator.jsontext import Members, check_values
from a2a_translator.model import Node
from a2a_translator.report import quote
from a2a_translator.vocabulary import GRPC, JSONRPC, REST, SCHEME_TYPES

# Scheme name -> scopes. A caller must satisfy every scheme of any one requirement.
Requirement = dict[str, Any]

_BINDINGS: Final = {
    "jsonrpc": JSONRPC,
    "json-rpc": JSONRPC,
    "http+json": REST,
    "http_json": REST,
    "rest": REST,
    "grpc": GRPC,
}
_MAX_ALTERNATIVES: Final = 100
_SCHEME_TYPES: Final = {name.lower(): name for name in SCHEME_TYPES}
_WRAPPED_TYPES: Final = {wrapper: name for name, wrapper in SCHEME_TYPES.items()}


class Interface(Node):
    url: str
    protocol_binding: str | None = None
    protocol_version: str | None = None
    tenant: str | None = None
    # 0.3
    transport: str | None = None

    def __post_init__(self) -> None:
        binding = self.protocol_binding or self.transport or JSONRPC
        self.protocol_binding = _BINDINGS.get(binding.lower(), binding)
        version = self.protocol_version or ("0.3" if self.transport else "1.0")
        # Agents on a 0.3 SDK still declare 0.2.x, for which 1.x clients find no transport.
        self.protocol_version = (
            "0.3" if version.startswith("0.") else ".".join(version.split(".")[:2])
        )
        self.tenant = self.tenant or None
        self.transport = None


class Provider(Node):
    organization: str | None = None
    url: str | None = None


class Extension(Node):
    uri: str | None = None
    description: str | None = None
    required: bool | None = None
    params: Members | None = None

    def __post_init__(self) -> None:
        if self.params:
            check_values(self.params)


class Capabilities(Node):
    streaming: bool | None = None
    push_notifications: bool | None = None
    extensions: list[Extension] | None = None
    extended_agent_card: bool | None = None
    # 0.3 only
    state_transition_history: bool | None = None


class Flow(Node):
    authorization_url: str | None = None
    device_authorization_url: str | None = None
    token_url: str | None = None
    refresh_url: str | None = None
    scopes: dict[str, str] | None = None
    pkce_required: bool | None = None


class Flows(Node):
    """In the order in which the official card readers prefer them."""

    authorization_code: Flow | None = None
    client_credentials: Flow | None = None
    implicit: Flow | None = None
    password: Flow | None = None
    device_code: Flow | None = None


class Scheme(Node):
    """Flat, as in 0.3, since that form needs one class and not five."""

    type: str | None = None
    description: str | None = None
    location: str | None = field(default=None, name="in")
    name: str | None = None
    scheme: str | None = None
    bearer_format: str | None = None
    flows: Flows | None = None
    oauth2_metadata_url: str | None = None
    open_id_connect_url: str | None = None


class AnyScheme(Scheme):
    """A scheme as it is written: flat, wrapped as in 1.0, or both at once."""

    api_key_security_scheme: Scheme | None = None
    http_auth_security_scheme: Scheme | None = None
    oauth2_security_scheme: Scheme | None = None
    open_id_connect_security_scheme: Scheme | None = None
    mtls_security_scheme: Scheme | None = None

    def __post_init__(self) -> None:
        names = zip(self.__struct_fields__, self.__struct_encode_fields__, strict=True)
        for name, wrapper in names:
            if wrapper in _WRAPPED_TYPES and (inner := getattr(self, name)) is not None:
                if self.type and self.type.lower() != _WRAPPED_TYPES[wrapper].lower():
                    raise ValueError("a security scheme must be of one type")
                for member in Scheme.__struct_fields__:
                    setattr(self, member, getattr(self, member) or getattr(inner, member))
                self.type = _WRAPPED_TYPES[wrapper]
                setattr(self, name, None)
        if (self.type or "").lower() not in _SCHEME_TYPES:
            raise ValueError(f"{quote(self.type)} is not a type of security scheme")
        self.type = _SCHEME_TYPES[(self.type or "").lower()]


def _requirement(written: Requirement) -> Requirement:
    schemes = written.get("schemes")
    wrapped = written.keys() == {"schemes"} and isinstance(schemes, dict | None)
    flat = schemes or {} if wrapped else written
    requirement = {}
    for name, scopes in flat.items():
        if isinstance(scopes, dict) and scopes.keys() <= {"list"}:
            scopes = scopes.get("list")
        scopes = [] if scopes is None else scopes
        if not isinstance(scopes, list) or not all(isinstance(scope, str) for scope in scopes):
            raise ValueError(f"the scopes required of {quote(name)} are not a list of strings")
        requirement[name] = scopes
    return requirement


def _requirements(
    old: list[Requirement] | None, new: list[Requirement] | None
) -> list[Requirement] | None:
    """Where a hybrid card's two lists disagree, both apply: neither may weaken the other."""
    old, new = (list(map(_requirement, written or ())) for written in (old, new))
    if not old or not new or _as_sets(old) == _as_sets(new):
        return old or new or None
    if len(old) * len(new) > _MAX_ALTERNATIVES:
        raise ValueError("`security` and `securityRequirements` disagree; make them say the same")
    return [
        {name: list(dict.fromkeys(a.get(name, []) + b.get(name, []))) for name in a | b}
        for a in old
        for b in new
    ]


def _as_sets(requirements: list[Requirement]) -> set[frozenset[object]]:
    return {frozenset((name, frozenset(r[name])) for name in r) for r in requirements}


class Skill(Node):
    id: str | None = None
    name: str | None = None
    description: str | None = None
    tags: list[str] | None = None
    examples: list[str] | None = None
    input_modes: list[str] | None = None
    output_modes: list[str] | None = None
    # Requirements end up in `security`, in the 0.3 form.
    security: list[Requirement] | None = None
    security_requirements: list[Requirement] | None = None

    def __post_init__(self) -> None:
        self.security = _requirements(self.security, self.security_requirements)
        self.security_requirements = None


class Signature(Node):
    protected: str
    signature: str
    header: Members | None = None


class Card(Node):
    name: str
    description: str | None = None
    version: str | None = None
    supported_interfaces: list[Interface] | None = None
    provider: Provider | None = None
    documentation_url: str | None = None
    icon_url: str | None = None
    capabilities: Capabilities | None = None
    security_schemes: dict[str, AnyScheme] | None = None
    security: list[Requirement] | None = None
    security_requirements: list[Requirement] | None = None
    default_input_modes: list[str] | None = None
    default_output_modes: list[str] | None = None
    skills: list[Skill] | None = None
    signatures: list[Signature] | None = None
    # 0.3
    url: str | None = None
    preferred_transport: str | None = None
    protocol_version: str | None = None
    additional_interfaces: list[Interface] | None = None
    supports_authenticated_extended_card: bool | None = None

    def __post_init__(self) -> None:
        self.security = _requirements(self.security, self.security_requirements)
        capabilities = self.capabilities = self.capabilities or Capabilities()
        if capabilities.extended_agent_card is None:
            capabilities.extended_agent_card = self.supports_authenticated_extended_card
        interfaces = self.supported_interfaces = self.supported_interfaces or []
        main = [] if self.url is None else [Interface(self.url, self.preferred_transport)]
        listed = set(map(astuple, interfaces))
        for old in main + (self.additional_interfaces or []):
            old.protocol_version = "0.3"
            if astuple(old) not in listed:
                listed.add(astuple(old))
                interfaces.append(old)
        self.security_requirements = self.supports_authenticated_extended_card = None
        self.url = self.preferred_transport = None
        self.protocol_version = self.additional_interfaces = None

    @property
    def interfaces(self) -> list[Interface]:
        return self.supported_interfaces or []

    @property
    def tenant(self) -> str | None:
        """What callers of the preferred 1.0 interface are told to send."""
        return next((i.tenant for i in self.interfaces if i.protocol_version == "1.0"), None)

    @property
    def can(self) -> Capabilities:
        return self.capabilities or Capabilities()
