"""The settings that only a separate process has."""

from typing import Annotated, Literal

from pydantic import Field, FilePath, model_validator
from typing_extensions import Self

from a2a_shims.settings import Port, Settings, Url

Address = Annotated[str, Field(pattern=r"^[\w.:\[\]-]+:\d+$")]


class SidecarSettings(Settings):
    upstream: Url
    """The agent's base URL. No other origin is called, whatever its card says."""
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: Port = 8080
    """The port to listen on."""
    grpc_port: Port | None = None
    """Also serves gRPC callers, on this port."""
    grpc_public_address: Annotated[str, Field(pattern=r"^\S+[:/]\S+$")] | None = None
    """The HOST:PORT or URL that cards give for gRPC. Without it, the public host and that port."""
    upstream_grpc: Address | None = None
    """The HOST:PORT of an agent that speaks gRPC."""
    admin_port: Port | None = None
    """Serves health, metrics and the status page on this port. Without it, they are off."""
    admin_host: str = "127.0.0.1"
    """The address that the admin port listens on."""
    workers: Annotated[int, Field(ge=1)] = 1
    """How many processes serve callers."""
    upstream_timeout: Annotated[float, Field(gt=0)] | None = None
    """Fails a call when the agent has been silent for this many seconds. Without it, never."""
    drain_seconds: Annotated[int, Field(ge=0)] = 30
    """How long open calls may go on after SIGTERM."""
    tls_cert: FilePath | None = None
    """A PEM certificate chain, to serve callers over TLS."""
    tls_key: FilePath | None = None
    """Its private key, if that is in a file of its own."""
    upstream_ca: FilePath | None = None
    """A PEM file of the authorities that the agent's certificate must come from."""
    upstream_cert: FilePath | None = None
    """A PEM client certificate to show to the agent."""
    upstream_key: FilePath | None = None
    """Its private key, if that is in a file of its own."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least that is logged. At debug, every call is."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.admin_port and self.admin_port in (self.port, self.grpc_port):
            raise ValueError("--admin-port must be a port of its own, which callers do not use")
        if self.grpc_port and self.grpc_port == self.port:
            raise ValueError("--grpc-port must differ from --port")
        if self.tls_key and not self.tls_cert:
            raise ValueError("--tls-key needs --tls-cert")
        if self.upstream_key and not self.upstream_cert:
            raise ValueError("--upstream-key needs --upstream-cert")
        return self

    @property
    def has_tls(self) -> bool:
        return self.tls_cert is not None

    @property
    def shares_index(self) -> bool:
        return self.workers > 1 or super().shares_index
