"""The Agent Card that callers are shown."""

import hashlib
import ipaddress
import re
import time
from collections.abc import Callable
from copy import copy
from email.utils import formatdate
from typing import Final
from urllib.parse import urlsplit

from a2a_shims.agents.agent import Agent, Profile
from a2a_shims.agents.http_link import NOT_FROM_THE_AGENT
from a2a_shims.bindings.base import declared_version
from a2a_shims.bounded import remember
from a2a_shims.calls import Call
from a2a_shims.credentials import Credentials
from a2a_shims.http import Headers, Request, Response, json_response, without
from a2a_shims.settings import Settings
from a2a_translator import vocabulary as words
from a2a_translator.card import Card, Interface
from a2a_translator.faults import Fault
from a2a_translator.jsontext import encode
from a2a_translator.report import Loss, TranslationError
from a2a_translator.vocabulary import GRPC, JSONRPC, REST, Version
from a2a_translator.writers import cards

_ORDER: Final[dict[int, tuple[Version, ...]]] = {1: ("0.3", "1.0"), 2: ("1.0", "0.3"), 3: ("1.0",)}
_INTERNAL_NAME: Final = re.compile(r"[^.]+|.+\.(local|localhost|internal|svc|lan)")


class Cards:
    """`upstream` is the agent's URL behind the mount, or None where callers reach it directly."""

    def __init__(self, settings: Settings, upstream: str | None) -> None:
        self._settings = settings
        self._upstream = upstream
        self._signed = _signer(settings)
        self._verified = _verifier(settings)
        self._since: dict[str, float] = {}
        self.grpc_address: str | None = None
        """Where gRPC callers are served. `:port` stands for the host of the public URL."""

    async def public(self, request: Request, agent: Agent) -> Response:
        """Each caller's card is fetched with that caller's headers, and is never shared."""
        card, headers = await self._fetch(request, agent)
        if isinstance(card, Response):
            return card
        pure = declared_version(request) == "1.0" or self._settings.phase == 3
        published = self._published(card, request, agent.prefix)
        written = cards.v1_card(published, "$", []) if pure else cards.hybrid_card(published, [])
        text = self._signed(self._readdressed(written, card, request), False)
        etag = f'"{hashlib.sha256(text).hexdigest()[:32]}"'
        since = self._since.get(etag) or remember(self._since, etag, time.time(), 16)
        personal = "cookie" in request.headers or Credentials(card, None).identity(request)
        headers.setdefault("cache-control", "private, max-age=60" if personal else "max-age=60")
        headers["etag"] = etag
        headers["last-modified"] = formatdate(since, usegmt=True)
        varies = [*",".join(headers.getall("vary", ())).replace(",", " ").split(), "A2A-Version"]
        headers["vary"] = ", ".join(dict.fromkeys(varies))
        if etag in request.headers.get("if-none-match", ""):
            return Response(304, headers)
        return json_response(200, text, headers)

    def extended(self, call: Call, profile: Profile, card: Card) -> bytes:
        card = self._verified(card, None)
        published = self._published(card, call.request, profile.prefix)
        losses: list[Loss] = []
        if call.version == "1.0":
            written = cards.v1_card(published, "$", losses)
        elif call.binding == GRPC:
            written = cards.proto03_card(published, "$", losses)
        else:
            # 0.3 clients read this form on REST too, whatever the proto says.
            written = cards.kind_card(published, "$", losses)
        call.losses += (loss for loss in losses if loss.code != "interface")
        for_old_grpc = (call.version, call.binding) == ("0.3", GRPC)
        return self._signed(self._readdressed(written, card, call.request), for_old_grpc)

    async def _fetch(self, request: Request, agent: Agent) -> tuple[Card | Response, Headers]:
        fetched = await agent.fetch_card(request)
        status = fetched.response.status
        headers = without(fetched.response.headers, NOT_FROM_THE_AGENT)
        if status != 200:
            if agent.grpc and (card := await agent.grpc.card(request)):
                return self._verified(card, None), Headers()
            kept = status if status in (401, 403, 404, 429) else 502
            fault = Fault.of_http(kept, f"The agent answered {status} when asked for its card.")
            return json_response(kept, encode(fault.to_status()), headers), headers
        try:
            card = fetched.read([])
        except TranslationError as error:
            message = f"The agent's card cannot be read: {error}"
            raise Fault(words.BAD_AGENT_RESPONSE, message) from None
        known = agent.known.card if agent.known else None
        if known and (known.interfaces, known.can) != (card.interfaces, card.can):
            agent.doubt()
        return self._verified(card, fetched.text), headers

    def _published(self, card: Card, request: Request, prefix: str) -> Card:
        if self._upstream is None:
            urls = _own_urls(card) or _urls_at(request.base + prefix)
        else:
            urls = _urls_at(request.base + prefix.removeprefix(urlsplit(self._upstream).path))
        if address := self.grpc_address:
            host = urlsplit(request.base).netloc.removesuffix(f":{urlsplit(request.base).port}")
            urls[GRPC] = host + address if address.startswith(":") else address
        published = copy(card)
        published.supported_interfaces = [
            Interface(url, binding, version, card.tenant if version == "1.0" else None)
            for version in _ORDER[self._settings.phase]
            for binding, url in urls.items()
        ]
        if self._upstream is None:
            others = (i for i in card.interfaces if i.protocol_binding not in urls)
            published.supported_interfaces += others
        return published

    def _readdressed(self, written: dict[str, object], card: Card, request: Request) -> bytes:
        """The card's text, with the public base in place of each address of the agent's own."""
        text = encode(written)
        if self._upstream is None:
            return text
        upstream = urlsplit(self._upstream)
        origins = {_origin(i.url) for i in card.interfaces if _is_internal(i.url)}
        origins |= {_origin(self._upstream)} if upstream.netloc else set()
        origins -= {_origin(request.base), ""}
        if not origins:
            return text
        alternatives = "|".join(map(re.escape, origins))
        internal = f"(?:{alternatives})(?:{re.escape(upstream.path)})?(?![\\w:.-]*\\w)"
        public = encode(request.base)[1:-1]
        return re.sub(internal.encode(), lambda _: public, text)


def _signer(settings: Settings) -> Callable[[bytes, bool], bytes]:
    if settings.signing_key is None:
        return lambda text, _: text
    from a2a_shims.signing.signer import Signer

    return Signer(settings.signing_key, settings.signing_key_id).signed


def _verifier(settings: Settings) -> Callable[[Card, bytes | None], Card]:
    if not settings.trusted_key:
        return lambda card, _: card
    from a2a_shims.signing.verifier import Verifier

    return Verifier(settings.trusted_key).verified


def _urls_at(base: str) -> dict[str, str]:
    return {JSONRPC: f"{base}/", REST: base}


def _own_urls(card: Card) -> dict[str, str]:
    """Each HTTP binding at the agent's own URL for it, or else at the other binding's."""
    own = {i.protocol_binding: i.url for i in reversed(card.interfaces)}
    either = own.get(JSONRPC) or own.get(REST)
    if either is None:
        return {}
    return {JSONRPC: own.get(JSONRPC, either), REST: own.get(REST, either.rstrip("/"))}


def _origin(url: str) -> str:
    match = re.match(r"https?://[^/?#]+", url)
    return match[0] if match else ""


def _is_internal(url: str) -> bool:
    host = re.sub(r":\d+$", "", _origin(url).partition("//")[2]).strip("[]")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(_INTERNAL_NAME.fullmatch(host))
