"""Finds an agent's card and endpoints. The card is a hint, and the probes decide."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Final, Protocol
from urllib.parse import quote, urlsplit

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.probe import Evidence, Finding, fetch, probe
from a2a_shims.calls import Link
from a2a_shims.http import Request, Response, Wire, WireError
from a2a_shims.settings import Settings
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.reader import Reader
from a2a_translator.report import Loss, TranslationError
from a2a_translator.vocabulary import GRPC, JSONRPC, REST, Version

_VERSIONS: Final[tuple[Version, ...]] = ("1.0", "0.3")
_BINDINGS: Final = {"jsonrpc": JSONRPC, "rest": REST, "grpc": GRPC}
_MAX_PATHS: Final = 4


class GrpcAgent(Protocol):
    """The agent's gRPC address, where the mount has one."""

    async def probe(self, on_behalf: Request, endpoint: Endpoint) -> Finding: ...

    async def card(self, on_behalf: Request) -> Card | None: ...

    def link(self, endpoint: Endpoint) -> Link: ...


@dataclass(frozen=True)
class FetchedCard:
    response: Response
    text: bytes
    home: str
    """The path that the well-known path stood under."""

    def read(self, losses: list[Loss]) -> Card:
        reader = Reader(losses)
        return reader.node(reader.open(self.text)[0], Card, "$")


async def fetch_card(wire: Wire, on_behalf: Request, prefix: str) -> FetchedCard:
    """The card under `prefix`, or else the origin's, if that one points at `prefix`."""
    first = await _card_under(wire, on_behalf, prefix)
    if first.response.status == 200 or not prefix:
        return first
    root = await _card_under(wire, on_behalf, "")
    card = parsed(root)
    listed = card and any(_path(i.url).rstrip("/").endswith(prefix) for i in card.interfaces)
    return root if listed else first


async def _card_under(wire: Wire, on_behalf: Request, prefix: str) -> FetchedCard:
    new = await _card_at(wire, on_behalf, prefix, words.CARD_PATH)
    if new.response.status == 200:
        return new
    old = await _card_at(wire, on_behalf, prefix, words.OLD_CARD_PATH)
    return old if old.response.status == 200 or new.response.status == 404 else new


async def _card_at(wire: Wire, on_behalf: Request, prefix: str, path: str) -> FetchedCard:
    response, text = await fetch(wire, on_behalf, "1.0", prefix + path)
    moved = _path(response.headers.get("location", ""))
    if 300 <= response.status < 400 and moved.endswith(".json"):
        response, text = await fetch(wire, on_behalf, "1.0", moved)  # Always on the same origin.
    return FetchedCard(response, text, prefix)


def parsed(fetched: FetchedCard) -> Card | None:
    try:
        return fetched.read([]) if fetched.response.status == 200 else None
    except TranslationError:
        return None


def _path(url: str) -> str:
    try:
        path = urlsplit(url if "//" in url or url.startswith("/") else f"//{url}").path
        return quote(path if path.startswith("/") else "", safe="/%:@!$&'()*+,;=")
    except ValueError:
        return ""


def _endpoint(version: Version, binding: str, path: str) -> Endpoint:
    return Endpoint(version, binding, (path or "/") if binding == JSONRPC else path.rstrip("/"))


def claimed_endpoints(card: Card | None) -> list[Endpoint]:
    """Only the path of a card's URL is used: it never decides which host is called."""
    return [
        _endpoint(version, i.protocol_binding, _path(i.url))
        for i in (card.interfaces if card else ())
        for version in _VERSIONS
        if i.protocol_version == version and i.protocol_binding in (JSONRPC, REST)
    ]


async def survey(
    wire: Wire, on_behalf: Request, prefix: str, card: Card | None, grpc: GrpcAgent | None = None
) -> list[Finding]:
    """The best evidence for each version and binding, in the order in which they are preferred."""
    claims = claimed_endpoints(card)
    probes: list[Callable[[], Awaitable[Finding]]] = []
    for binding in (JSONRPC, REST):
        # A card can carry a gateway's prefix, or name the wrong binding for its own path.
        named = [c.path for c in sorted(claims, key=lambda claim: claim.binding != binding)]
        paths = dict.fromkeys([*dict.fromkeys(named[:_MAX_PATHS]), prefix])
        candidates = dict.fromkeys(_endpoint(v, binding, path) for v in _VERSIONS for path in paths)
        probes += (partial(probe, wire, on_behalf, endpoint) for endpoint in candidates)
    if grpc:
        probes += (partial(grpc.probe, on_behalf, Endpoint(v, GRPC, "")) for v in _VERSIONS)
    findings = await _all_that_answer(probes)
    refusing = {f.endpoint.path for f in findings if f.evidence == Evidence.OTHER_VERSION}
    best: dict[tuple[str, str], Finding] = {}
    for endpoint, evidence in findings:
        # A server that refuses one version's method, and does something else at the other's.
        if (
            endpoint.binding == JSONRPC
            and endpoint.path in refusing
            and evidence <= Evidence.LOCKED
        ):
            evidence = Evidence.PERHAPS
        if endpoint.dialect not in best or evidence > best[endpoint.dialect].evidence:
            best[endpoint.dialect] = Finding(endpoint, evidence)
    return list(best.values())


async def _all_that_answer(probes: list[Callable[[], Awaitable[Finding]]]) -> list[Finding]:
    """One at a time, since a simple server takes one connection."""
    findings, errors = [], []
    for ask in probes:
        try:
            findings.append(await ask())
        except WireError as error:
            errors.append(error)
    if errors and not any(finding.evidence for finding in findings):
        raise errors[0]
    return findings


def choose(findings: list[Finding], card: Card | None, settings: Settings) -> list[Endpoint]:
    """The endpoints to use, all of one version, and the best first."""
    claimed = {claim.dialect for claim in claimed_endpoints(card)}
    findings = [finding for finding in findings if _fits(finding.endpoint, settings)]
    top = max((finding.evidence for finding in findings), default=Evidence.NONE)
    endpoints = [finding.endpoint for finding in findings if finding.evidence == top]
    if top < Evidence.SPEAKS:
        hinted = [endpoint for endpoint in endpoints if endpoint.dialect in claimed]
        if settings.agent_version and settings.agent_binding:
            endpoints = endpoints[:1]
        elif top == Evidence.NONE:
            endpoints = hinted
        else:
            endpoints = hinted or [e for e in endpoints if e.version == "0.3"] or endpoints
    # The SDKs' own compatibility layers lose too much, so an agent with both is called in 1.0.
    version = max((endpoint.version for endpoint in endpoints), default=None)
    tenant = card.tenant if card and version == "1.0" else None
    endpoints = [e._replace(tenant=tenant) for e in endpoints if e.version == version]
    if settings.agent_base64 == "auto":
        return endpoints
    double = settings.agent_base64 == "double"
    return [e._replace(double_base64=double, base64_known=True) for e in endpoints]


def _fits(endpoint: Endpoint, settings: Settings) -> bool:
    binding = _BINDINGS.get(settings.agent_binding or "", endpoint.binding)
    return endpoint.dialect == (settings.agent_version or endpoint.version, binding)
