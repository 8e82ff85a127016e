"""Every setting, once. The command's flags, its variables and the docs come from these models."""

import ipaddress
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    model_validator,
)
from typing_extensions import Self

from a2a_translator.vocabulary import CARD_PATH, OLD_CARD_PATH


def base_url(typed: str) -> str:
    """An agent's base URL, however it was typed: with no scheme, a slash, or its card's path."""
    typed = typed.strip()
    url = urlsplit(typed if "://" in typed else f"http://{typed}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("expected an http or https URL, such as http://127.0.0.1:9999")
    if url.username or url.query or url.fragment:
        raise ValueError("a base URL has no credentials, query or fragment")
    path = url.path.rstrip("/").removesuffix(CARD_PATH).removesuffix(OLD_CARD_PATH)
    return f"{url.scheme}://{url.netloc}{path}"


def _network(typed: str) -> str:
    return str(ipaddress.ip_network(typed.strip("[]"), strict=False))


def _host_or_network(typed: str) -> str:
    if re.fullmatch(r"(?=.*[a-z])[a-z0-9_.-]+", typed.lower()):
        return typed.lower().rstrip(".")
    try:
        return _network(typed)
    except ValueError:
        raise ValueError("expected a host name, an address or a CIDR range, with no port") from None


def _listed(value: object) -> object:
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple):
        return value
    return [word for entry in entries for word in str(entry).replace(",", " ").split()]


def _one_or_more(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


def _signing_key(path: Path) -> Path:
    from a2a_shims.signing.keys import SigningKey

    SigningKey(path)
    return path


def _trusted_key(path: Path) -> Path:
    from a2a_shims.signing.keys import TrustedKey

    TrustedKey(path)
    return path


IN_MEMORY = "sqlite://"

Url = Annotated[str, AfterValidator(base_url)]
Port = Annotated[int, Field(ge=0, le=65535)]
Networks = Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], BeforeValidator(_listed)]
Hosts = Annotated[
    tuple[Annotated[str, AfterValidator(_host_or_network)], ...], BeforeValidator(_listed)
]
TrustedKeys = Annotated[
    tuple[Annotated[FilePath, AfterValidator(_trusted_key)], ...], BeforeValidator(_one_or_more)
]
Base64Form = Literal["auto", "single", "double"]


class Settings(BaseModel):
    """What the sidecar, the middleware and the transport have in common."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True
    )

    phase: Annotated[int, Field(ge=1, le=3)] = 2
    """1 serves both versions and lists 0.3 first, 2 lists 1.0 first, and 3 refuses 0.3."""
    sunset: date | None = None
    """The day 0.3 ends, announced in Deprecation and Sunset headers on 0.3 replies."""
    public_url: Url | None = None
    """The base URL that cards give to callers. Without it, the one each request came to."""
    trusted_proxy: Networks = ()
    """An address or range whose X-Forwarded-* headers are believed."""
    agent_version: Literal["0.3", "1.0"] | None = None
    """Pins the version that the agent is called in."""
    agent_binding: Literal["jsonrpc", "rest", "grpc"] | None = None
    """Pins the binding that the agent is called on."""
    caller_base64: Base64Form = "auto"
    """How often 0.3 REST and gRPC callers encode file content. Auto goes by User-Agent."""
    agent_base64: Base64Form = "auto"
    """The same for the agent. Auto goes by the shape of its errors."""
    max_body_mb: Annotated[float, Field(gt=0, le=256)] = 64
    """The largest request, reply or event, in MiB, after decompression."""
    webhook_allow: Hosts = ()
    """A private host or CIDR range that webhooks may be delivered to."""
    relay_url: Url | None = None
    """The base URL at which the agent reaches the webhook relay. Without it, the public URL,
    or else the address that took the call."""
    relay_secret: Annotated[str, Field(min_length=16)] | None = Field(default=None, repr=False)
    """Seals relay URLs and keys the task index. Replicas must share it. Without it, a key
    file in the state folder."""
    caller_header: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None
    """A header, set by your gateway, that identifies callers in place of their credentials."""
    state_dir: Path = Field(default_factory=lambda: platformdirs.user_state_path("a2a-migrate"))
    """Holds the key file and the task index. Without it, the user's state folder."""
    index_url: Annotated[str, Field(pattern=r"^(postgres|sqlite)")] | None = Field(
        default=None, repr=False
    )
    """A postgresql:// or sqlite:/// URL for the task index, one database for each agent."""
    index_days: Annotated[float, Field(gt=0)] = 30
    """How long a task stays in the index after it was last seen to change."""
    signing_key: Annotated[FilePath, AfterValidator(_signing_key)] | None = None
    """A PEM private key (EC, RSA or Ed25519) that signs every card served. Needs a public URL."""
    signing_key_id: str | None = None
    """The `kid` by which callers look up the public key. Without it, the key's thumbprint."""
    trusted_key: TrustedKeys = ()
    """A PEM public key. With any given, the agent's card is refused unless one has signed it."""

    @model_validator(mode="after")
    def _signs_only_its_own_address(self) -> Self:
        if self.signing_key and not self.public_url:
            raise ValueError(
                "--signing-key needs --public-url, the URL that callers use; without it, "
                "any caller could have a card signed for a Host header of its choice"
            )
        if self.signing_key_id and not self.signing_key:
            raise ValueError("--signing-key-id names a key, so give --signing-key too")
        return self

    @property
    def max_body(self) -> int:
        return int(self.max_body_mb * 2**20)

    @property
    def has_tls(self) -> bool:
        """Whether the mount's own port is known to be encrypted."""
        return False

    @property
    def shares_index(self) -> bool:
        """Whether other processes write to the same index."""
        return self.index_url not in (None, IN_MEMORY)
