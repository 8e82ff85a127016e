"""The way of every HTTP request: to the relay, the card, the bridge, or on to the agent."""

import logging
from collections.abc import Awaitable, Callable
from datetime import date, datetime, timezone
from email.utils import format_datetime
from functools import partial
from typing import Final, TypeVar

from a2a_shims.agents.agent import Agent, Profile
from a2a_shims.agents.directory import Directory
from a2a_shims.agents.discovery import GrpcAgent
from a2a_shims.agents.replies import NotUnderstood, Unreachable
from a2a_shims.bindings import rest
from a2a_shims.bindings.base import Exchange, declared_version, version_fault
from a2a_shims.bindings.recognition import COMMON_ROUTES, Recognised, Recognition, UnknownMethod
from a2a_shims.bridge import Bridge
from a2a_shims.calls import Call, Observer
from a2a_shims.cards import Cards
from a2a_shims.http import Headers, Request, Response, Wire, WireError
from a2a_shims.keys import Keys, StateError
from a2a_shims.listing.index import TaskIndex
from a2a_shims.listing.tasks import TaskListing
from a2a_shims.passthrough import Passthrough, forward
from a2a_shims.settings import Settings
from a2a_shims.webhooks.delivery import Deliveries
from a2a_shims.webhooks.relay import Relay
from a2a_shims.webhooks.tickets import RELAY_PATH
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.vocabulary import CARD_PATH, JSONRPC, OLD_CARD_PATH, REST

log: Final = logging.getLogger(__name__)
T = TypeVar("T")

_RELEASE_OF_1_0: Final = date(2026, 3, 12)


class Gateway:
    """The bridge and its parts, for the agents at one origin.

    `upstream` is the agent's URL as the mount reaches it, and `root` that URL's path. A mount on
    the caller's side has neither.
    """

    def __init__(
        self,
        wire: Wire,
        settings: Settings,
        *,
        index: TaskIndex,
        upstream: str | None,
        root: str | None,
        grpc: GrpcAgent | None = None,
        observer: Observer | None = None,
    ) -> None:
        self.settings = settings
        self.observer = observer or Observer()
        self.keys = Keys(settings)
        self.directory = Directory(wire, settings, root, grpc)
        self.index = index
        self.cards = Cards(settings, upstream)
        self.relay = Relay(settings, self.keys, index)
        self.deliveries = Deliveries(self.relay, self.directory, self.observer, settings.max_body)
        listing = TaskListing(self.index)
        self.bridge = Bridge(self.cards, self.relay, listing)
        self._wire = wire
        self._recognition = Recognition(self.directory, settings)
        self._passthrough = Passthrough(
            wire, settings.max_body, self.relay, listing, self.bridge.subscriptions
        )
        self._sunset = sunset_headers(settings.sunset)

    async def handle(self, request: Request) -> Response | None:
        """None for a request that is not A2A, which the mount passes on as it is."""
        path = request.path
        if RELAY_PATH in path:
            return await self.deliveries.deliver(request)
        if path.endswith((CARD_PATH, OLD_CARD_PATH)):
            return await self._card(request) if request.verb in ("GET", "HEAD") else None
        verdict = await self._recognition.of(request)
        if isinstance(verdict, UnknownMethod):
            return await self._unknown_method(request, verdict)
        if not isinstance(verdict, Recognised):
            return verdict
        exchange, agent = verdict.exchange, verdict.agent
        call = exchange.call
        if call.binding == REST and (own := await self._applications_own(call, agent)):
            return own
        self.observer.started(call)
        try:
            try:
                response = await self.attempt(call, agent, partial(self._answer, exchange))
            except Fault as fault:
                response = exchange.agents_refusal or exchange.refuse(fault)
        except BaseException:
            self.observer.ended(call)
            raise
        if self._sunset and call.version == "0.3":
            response.headers.update(self._sunset)
        if response.body.complete:
            self.observer.ended(call)
        else:
            response.on_close = self._ending(call, response.on_close)
        return response

    async def forward(self, request: Request, path: str) -> Response:
        return await forward(self._wire, request, path)

    async def attempt(self, call: Call, agent: Agent, work: Callable[[Profile], Awaitable[T]]) -> T:
        """Does a call's work, and does it again only if the agent refused it for its dialect."""
        if refusal := version_fault(call, self.settings):
            raise refusal
        try:
            profile = await agent.profile(call.request)
            if identity := profile.credentials.identity(call.request):
                call.caller = self.keys.digest("caller", identity)[:16].hex()
            try:
                return await work(profile)
            except NotUnderstood:
                used = profile.native(call.version, call.binding) or profile.endpoints[0]
                if not await agent.has_left(call.request, used):
                    raise
            return await work(await agent.profile(call.request))
        except Unreachable as fault:
            log.warning("%s", fault.message)
            agent.doubt()
            raise
        except StateError as error:
            log.error("%s", error)
            raise Fault(words.INTERNAL, "The translating proxy cannot use its state.") from None

    async def close(self) -> None:
        await self.deliveries.drain()
        await self.index.close()

    async def _answer(self, exchange: Exchange, profile: Profile) -> Response:
        call = exchange.call
        exchange.agents_refusal = None
        endpoint = profile.native(call.version, call.binding)
        if endpoint and not (call.operation is words.GET_CARD or exchange.clashes_with(endpoint)):
            response, fault = await self._passthrough.send(exchange, profile, endpoint)
            if not isinstance(fault, NotUnderstood):
                return response
            await response.close()
            exchange.agents_refusal = response
            raise fault
        params = exchange.params()
        if not call.operation.streams:
            return exchange.reply(await self.bridge.answer(profile, call, params))
        events = self.bridge.events(profile, call, params)
        # Until the first event, an error can still be an ordinary reply.
        return exchange.stream(await anext(events), events)

    def _ending(
        self, call: Call, close: Callable[[], Awaitable[object]] | None
    ) -> Callable[[], Awaitable[None]]:
        async def end() -> None:
            self.observer.ended(call)
            if close:
                await close()

        return end

    async def _card(self, request: Request) -> Response:
        prefix = request.path.removesuffix(CARD_PATH).removesuffix(OLD_CARD_PATH)
        try:
            return await self.cards.public(request, self.directory.at(prefix))
        except WireError as error:
            fault = Fault.of_http(502, str(error))
        except Fault as error:
            fault = error
        return rest.error_response(fault, "1.0" if declared_version(request) else "0.3", Headers())

    async def _unknown_method(self, request: Request, unknown: UnknownMethod) -> Response:
        try:
            profile = await unknown.agent.profile(request)
            for endpoint in profile.endpoints:
                # An extension's method has no translation, but the agent may know it as it is.
                if endpoint.binding == JSONRPC:
                    return await forward(self._wire, request, endpoint.path, endpoint.version)
        except (Fault, WireError):
            pass
        return unknown.refusal

    async def _applications_own(self, call: Call, agent: Agent) -> Response | None:
        """`GET /tasks` with no version may be the application's own route, so it is tried first."""
        request = call.request
        if (
            call.version == "0.3"
            or call.operation not in COMMON_ROUTES
            or declared_version(request)
        ):
            return None
        try:
            if (await agent.profile(request)).native("1.0", REST):
                return None
            response = await self.forward(request, request.path)
        except (Fault, WireError):
            return None
        if response.status in (404, 405):
            await response.close()
            return None
        return response


def sunset_headers(sunset: date | None) -> dict[str, str]:
    """RFC 9745 and RFC 8594."""
    if sunset is None:
        return {}
    deprecated, ends = (
        datetime(day.year, day.month, day.day, tzinfo=timezone.utc)
        for day in (min(_RELEASE_OF_1_0, sunset), sunset)
    )
    return {
        "deprecation": f"@{int(deprecated.timestamp())}",
        "sunset": format_datetime(ends, usegmt=True),
    }
