"""Everything that a check asks of the agent. No request leaves the origin that was typed."""

import ipaddress
import uuid
from dataclasses import dataclass
from typing import Final
from urllib.parse import urlsplit

import httpx

from a2a_shims.agents import discovery
from a2a_shims.agents.discovery import FetchedCard
from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.http_link import HttpLink
from a2a_shims.agents.probe import Finding, fetch, probe
from a2a_shims.calls import Call
from a2a_shims.check.clients import Choice
from a2a_shims.http import Body, Headers, Request
from a2a_shims.mounts.httpx_wire import HttpxWire
from a2a_translator import jsontext
from a2a_translator import vocabulary as words
from a2a_translator.card import Card, Interface
from a2a_translator.faults import Fault
from a2a_translator.model import Message, Part
from a2a_translator.params import Configuration, SendParams
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import Version
from a2a_translator.writers.cards import Json

_MAX_REPLY: Final = 16 * 2**20


@dataclass(frozen=True)
class Sighting:
    """The agent as it shows itself before any client has chosen how to call it."""

    found: FetchedCard
    """The card, wherever it is and whatever the agent answered in its place."""
    served: dict[Version, FetchedCard]
    """What the standard path gives to a request in each version."""
    cards: list[Card]
    findings: list[Finding]


class Site:
    def __init__(self, url: str, headers: Headers, transport: httpx.AsyncBaseTransport) -> None:
        self.url = url
        self._prefix = httpx.URL(url).raw_path.decode().rstrip("/")
        self.origin = url.removesuffix(urlsplit(url).path)
        self._wire = HttpxWire(transport, self.origin)
        self._request = Request("GET", self._prefix, "", headers, Body())
        self._sent: dict[Endpoint, Fault | None] = {}

    async def look(self) -> Sighting:
        found = await discovery.fetch_card(self._wire, self._request, self._prefix)
        served: dict[Version, FetchedCard] = {
            "0.3": await self._card("0.3", found.home),
            "1.0": await self._card("1.0", found.home),
        }
        cards = [card for each in (found, served["0.3"]) if (card := discovery.parsed(each))]
        hint = cards[0] if cards else None
        findings = await discovery.survey(self._wire, self._request, self._prefix, hint)
        return Sighting(found, served, cards, findings)

    async def probe(self, endpoint: Endpoint) -> Finding:
        return await probe(self._wire, self._request, endpoint)

    async def send(self, endpoint: Endpoint, text: str) -> Fault | None:
        """Sends the message, once for each endpoint, and returns the error that it met."""
        if endpoint not in self._sent:
            message = Message(str(uuid.uuid4()), words.ROLES["user"], [Part(text)])
            params = SendParams(message, Configuration(return_immediately=True))
            call = Call(words.SEND, endpoint.version, endpoint.binding, self._request)
            try:
                await HttpLink(self._wire, endpoint, _MAX_REPLY).call(call, words.SEND, params)
            except Fault as fault:
                self._sent[endpoint] = fault
        return self._sent.setdefault(endpoint, None)

    def is_at(self, url: httpx.URL) -> bool:
        here = httpx.URL(self.origin)
        same_host = url.host == here.host or (is_local(url) and is_local(here))
        return same_host and (url.scheme, url.port) == (here.scheme, here.port)

    async def _card(self, version: Version, home: str) -> FetchedCard:
        reply = await fetch(self._wire, self._request, version, home + words.CARD_PATH)
        return FetchedCard(*reply, home)


def endpoint_of(choice: Choice) -> Endpoint:
    interface = Interface(choice.url, choice.binding, choice.version)
    return discovery.claimed_endpoints(Card("", supported_interfaces=[interface]))[0]


def document_of(fetched: FetchedCard) -> Json | None:
    try:
        document = jsontext.decode(jsontext.replace_lone_surrogates(fetched.text, []), "$")
    except TranslationError:
        return None
    return document if fetched.response.status == 200 and isinstance(document, dict) else None


def is_local(url: httpx.URL) -> bool:
    """Whether the URL means the machine of whoever calls it."""
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return url.host == "localhost"
    return address.is_loopback or address.is_unspecified
