"""Follows a stock client from the card to its first call, and says how that would end."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import httpx

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.probe import Evidence
from a2a_shims.agents.replies import NotUnderstood
from a2a_shims.check.advice import CREDENTIALS, PUBLISH, SEND, check_instead, sidecar
from a2a_shims.check.clients import Choice, StockClient, Unusable
from a2a_shims.check.options import CheckOptions
from a2a_shims.check.report import Outcome, Step
from a2a_shims.check.site import Sighting, Site, document_of, endpoint_of, is_local
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import CARD_PATH, GRPC, OLD_CARD_PATH

LOCKED_STATUSES: Final = (401, 403)


class Ruling(NamedTuple):
    outcome: Outcome
    reason: str
    step: Step | None = None
    caveats: tuple[str, ...] = ()


class Judge:
    def __init__(self, site: Site, seen: Sighting, options: CheckOptions) -> None:
        self._site = site
        self._seen = seen
        self._options = options
        self._spoken = [f.endpoint for f in seen.findings if f.evidence is Evidence.SPEAKS]

    async def rule(self, client: StockClient) -> Ruling:
        served = self._seen.served[client.asks_for]
        card = document_of(served)
        if card is None:
            return self._without_card(client)
        try:
            choice = client.choose(card)
        except Unusable as unusable:
            return self._fails(str(unusable))
        ruling = self._before_calling(choice) or await self._on_calling(client, choice)
        if ruling.outcome == "fails":
            return ruling
        try:
            if not client.is_javascript:  # JavaScript's clients validate nothing.
                served.read([])
        except TranslationError as error:
            return Ruling("unknown", f"It may reject the card, which is invalid: {error}", PUBLISH)
        return ruling._replace(caveats=(*client.caveats(card, choice), *self._caveats(client)))

    def _without_card(self, client: StockClient) -> Ruling:
        status = self._seen.served[client.asks_for].response.status
        if status in LOCKED_STATUSES:
            return Ruling("unknown", f"The card needs credentials (HTTP {status}).", CREDENTIALS)
        if 300 <= status < 400:
            if client.is_javascript:
                redirected = "It follows the card's redirect, which this check does not."
                return Ruling("unknown", redirected, sidecar(self._options))
            return self._fails(f"It does not follow the redirect that {CARD_PATH} answers with.")
        if status != 200 and document_of(self._seen.found):
            if self._seen.served["1.0"].response.status != 200:
                return self._fails(f"It asks for {CARD_PATH}; the card is only at {OLD_CARD_PATH}.")
            return self._fails(f"Without an A2A-Version header the card is refused ({status}).")
        answer = "no JSON object" if status == 200 else f"HTTP {status}"
        return Ruling("fails", f"It asks for {CARD_PATH} and gets {answer}.", PUBLISH)

    def _before_calling(self, choice: Choice) -> Ruling | None:
        if choice.binding == GRPC:
            return Ruling("unknown", "The card offers it only gRPC, which is not probed.")
        url = _absolute(choice.url)
        if url is None:
            return self._fails(f"The card sends it to {choice.url}, which is not an HTTP URL.")
        if self._site.is_at(url):
            return None
        sent = f"The card sends it to {choice.url}"
        if is_local(url) and self._spoken:
            return self._fails(f"{sent}, but the agent answers at {self._site.origin}.")
        step = check_instead(str(url), "Check the address that the card gives:")
        return Ruling("unknown", f"{sent}, another origin, which was not called.", step)

    async def _on_calling(self, client: StockClient, choice: Choice) -> Ruling:
        call = f"It calls {choice.url} in {choice.version} {choice.binding}"
        wanted = endpoint_of(choice)
        endpoint, evidence = await self._site.probe(wanted)
        if endpoint.path != wanted.path and not client.is_javascript:
            return self._fails(f"{call}, and does not follow the redirect to {endpoint.path}.")
        if evidence is Evidence.LOCKED:
            locked = f"{call}, where the agent wants credentials or is unavailable."
            return Ruling("unknown", locked, CREDENTIALS)
        if (message := self._options.send) is not None:
            if (fault := await self._site.send(endpoint, message)) is None:
                return Ruling("works", f"{call}, where the agent took the message.")
            refused = f"{call}, where the message met error {fault.code}: {fault.message}"
            dialect_at_fault = isinstance(fault, NotUnderstood)
            return self._fails(refused) if dialect_at_fault else Ruling("fails", refused)
        if evidence is Evidence.SPEAKS:
            return Ruling("works", f"{call}.")
        if evidence is Evidence.PERHAPS or not self._spoken:
            return Ruling("unknown", f"{call}, where asking for a task showed nothing.", SEND)
        return self._fails(f"{call}, but the agent speaks {_listed(self._spoken)}.")

    def _caveats(self, client: StockClient) -> Iterator[str]:
        if client.is_javascript and self._seen.found.home:
            yield "It finds the card only if the URL that it is given ends in a slash."

    def _fails(self, reason: str) -> Ruling:
        """A sidecar mends any card that it can read."""
        return Ruling("fails", reason, sidecar(self._options) if self._seen.cards else PUBLISH)


def _absolute(text: str) -> httpx.URL | None:
    try:
        url = httpx.URL(text)
        return url if url.scheme in ("http", "https") and url.host else None
    except (httpx.InvalidURL, ValueError):
        return None


def _listed(endpoints: list[Endpoint]) -> str:
    return " and ".join(f"{e.version} {e.binding} at {e.path or '/'}" for e in endpoints)
