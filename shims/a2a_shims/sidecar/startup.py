"""Finds what would stop the sidecar before any worker starts, and says what to do in one line."""

import contextlib
import errno
import importlib
import logging
import socket
import ssl
import sys
from pathlib import Path
from typing import Final

import click

from a2a_shims.keys import Keys
from a2a_shims.listing.database import is_postgres
from a2a_shims.sidecar.settings import SidecarSettings

log: Final = logging.getLogger(__name__)


class CannotStart(click.ClickException):
    pass


def check(settings: SidecarSettings) -> None:
    Keys(settings).digest("start")  # Fails on a state folder that cannot be used.
    if settings.tls_cert:
        _check_certificate(settings.tls_cert, settings.tls_key, "--tls-cert", "--tls-key")
    if cert := settings.upstream_cert:
        _check_certificate(cert, settings.upstream_key, "--upstream-cert", "--upstream-key")
    if settings.upstream_ca:
        _check_authorities(settings.upstream_ca)
    if settings.grpc_port is not None or settings.upstream_grpc:
        _require("grpc", "gRPC", modules=("a2a_shims.grpc", "grpc", "a2a.compat.v0_3.a2a_v0_3_pb2"))
    if settings.grpc_port:
        listen(settings.host, settings.grpc_port, "--grpc-port", "--host").close()
    if settings.index_url:
        _check_index(settings.index_url, has_secret=bool(settings.relay_secret))


def listen(host: str, port: int, port_flag: str, host_flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        advice = {
            errno.EADDRINUSE: f"it is in use; free it, or choose another {port_flag}",
            errno.EACCES: f"that is not permitted; choose a {port_flag} above 1023",
        }.get(error.errno or 0, f"give an address of this machine as {host_flag}")
        raise CannotStart(f"cannot listen on {host} port {port}: {advice}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def raise_open_file_limit() -> None:
    """Each stream holds two sockets, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _check_index(url: str, *, has_secret: bool) -> None:
    """A store that is merely down does not stop the start, since only listing needs it."""
    if is_postgres(url):
        _require("postgres", "a PostgreSQL --index-url", modules=("psycopg",))
        if not has_secret:
            log.warning(
                "Replicas agree on webhooks and listing only if they share a --relay-secret"
            )


def _check_certificate(cert: Path, key: Path | None, cert_flag: str, key_flag: str) -> None:
    try:
        # With no password given, OpenSSL would prompt for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError:
        advice = f"give a readable PEM certificate, and its own unencrypted key as {key_flag}"
        raise CannotStart(f"cannot use {cert_flag} {cert}; {advice}") from None


def _check_authorities(path: Path) -> None:
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        advice = "give a readable file of PEM certificates"
        raise CannotStart(f"cannot use --upstream-ca {path}; {advice}") from None


def _require(extra: str, feature: str, modules: tuple[str, ...]) -> None:
    try:
        for module in modules:
            importlib.import_module(module)
    except ImportError:
        advice = f"install a2a-migrate[{extra}]"
        raise CannotStart(f"{feature} needs the {extra} extra; {advice}") from None
