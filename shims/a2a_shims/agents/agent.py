"""An agent as it is known right now, which changes when it starts, stops or is upgraded."""

import asyncio
import logging
import time
from dataclasses import dataclass
from typing import Final

from a2a_shims.agents import discovery
from a2a_shims.agents.discovery import FetchedCard, GrpcAgent
from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.http_link import HttpLink
from a2a_shims.agents.probe import Evidence
from a2a_shims.calls import Link
from a2a_shims.credentials import Credentials
from a2a_shims.http import Request, Response, Wire, WireError
from a2a_shims.settings import Settings
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.faults import Fault

log: Final = logging.getLogger(__name__)

_TRUSTED_FOR: Final = 60.0
_GUESSED_FOR: Final = 2.0
_DISCOVERY_TIMEOUT: Final = 30.0


@dataclass(slots=True)
class Profile:
    prefix: str
    home: str
    """Where its card is, which is the same by whichever path the agent was reached."""
    card: Card | None
    endpoints: list[Endpoint]
    link: Link | None
    """To the first endpoint, which translated calls go to."""
    evidence: Evidence
    credentials: Credentials
    blind: bool
    """It was found for a caller that was not shown the card, so the next caller looks again."""
    found_at: float
    expires: float

    @property
    def exists(self) -> bool:
        return bool(self.endpoints) and (self.card is not None or self.evidence > Evidence.LOCKED)

    def doubt(self) -> None:
        """Something failed or changed, so the agent may now be another version."""
        self.expires = 0

    def native(self, version: str, binding: str) -> Endpoint | None:
        for endpoint in self.endpoints:
            if endpoint.binding == binding and endpoint.version == version:
                return endpoint
        return None


class Agent:
    def __init__(
        self, wire: Wire, prefix: str, settings: Settings, grpc: GrpcAgent | None = None
    ) -> None:
        self.prefix = prefix
        self.grpc = grpc
        self.known: Profile | None = None
        self.no_card_until = 0.0
        self._wire = wire
        self._settings = settings
        self._discovering = asyncio.Lock()
        self._failure, self._failed_at = "", -1.0

    async def profile(self, on_behalf: Request) -> Profile:
        """Probes carry the credentials of the caller that needs their answer."""
        known = self.known
        now = time.monotonic()
        if known and not known.blind and (now < known.expires or self._discovering.locked()):
            return known
        try:
            return await self._discover(on_behalf, since=now)
        except Fault:
            if known is None:
                raise
            return known

    async def fetch_card(self, on_behalf: Request) -> FetchedCard:
        try:
            return await discovery.fetch_card(self._wire, on_behalf, self.prefix)
        except WireError:
            if self.grpc is None:
                raise
            return FetchedCard(Response(502), b"", self.prefix)  # It may have no HTTP port.

    def doubt(self) -> None:
        if self.known:
            self.known.doubt()

    async def has_left(self, on_behalf: Request, used: Endpoint) -> bool:
        """After a refusal, whether the agent no longer speaks what it was called in."""
        try:
            now = await self._discover(on_behalf, since=time.monotonic())
        except Fault:
            return False
        still = now.native(*used.dialect)
        return bool(now.endpoints) and (still is None or still.path != used.path)

    def _link(self, endpoint: Endpoint) -> Link:
        if self.grpc and endpoint.binding == words.GRPC:
            return self.grpc.link(endpoint)
        return HttpLink(self._wire, endpoint, self._settings.max_body)

    async def _discover(self, on_behalf: Request, since: float) -> Profile:
        async with self._discovering:
            if self.known and self.known.found_at >= since and not self.known.blind:
                return self.known
            if self._failed_at >= since:
                raise Fault(words.INTERNAL, self._failure)
            try:
                found = await asyncio.wait_for(self._look(on_behalf), _DISCOVERY_TIMEOUT)
            except (asyncio.TimeoutError, WireError) as error:
                self._failure = str(error) or "The agent did not answer in time."
                self._failed_at = time.monotonic()
                raise Fault(words.INTERNAL, self._failure) from None
            known = self.known
            if known and (
                found.blind > known.blind or known.evidence > found.evidence == Evidence.LOCKED
            ):
                # A caller without credentials must not undo what another's have shown.
                known.found_at, known.expires = found.found_at, found.expires
                return known
            if found.endpoints and (known is None or known.endpoints != found.endpoints):
                bindings = ", ".join(endpoint.binding for endpoint in found.endpoints)
                log.info(
                    "The agent is called in A2A %s on %s", found.endpoints[0].version, bindings
                )
            self.known = found
            return found

    async def _look(self, on_behalf: Request) -> Profile:
        fetched = await self.fetch_card(on_behalf)
        card = discovery.parsed(fetched)
        if card is None and self.grpc and (card := await self.grpc.card(on_behalf)):
            card.can.extended_agent_card = True  # That is the only card which gRPC serves.
        findings = await discovery.survey(self._wire, on_behalf, self.prefix, card, self.grpc)
        endpoints = discovery.choose(findings, card, self._settings)
        evidence = max(finding.evidence for finding in findings)
        unsure = evidence == Evidence.LOCKED or not endpoints
        now = time.monotonic()
        return Profile(
            self.prefix,
            fetched.home,
            card,
            endpoints,
            self._link(endpoints[0]) if endpoints else None,
            evidence,
            Credentials(card, self._settings.caller_header),
            blind=card is None and fetched.response.status in (401, 403) and unsure,
            found_at=now,
            expires=now + (_GUESSED_FOR if unsure else _TRUSTED_FOR),
        )
