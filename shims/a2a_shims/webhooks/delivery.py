"""Takes an agent's post to a relay URL, and delivers it in the webhook's version."""

import asyncio
from typing import Final
from weakref import WeakValueDictionary

from a2a_shims.agents.directory import Directory
from a2a_shims.bounded import remember
from a2a_shims.calls import Call, Observer
from a2a_shims.http import (
    JSON,
    BadEncoding,
    Headers,
    Request,
    Response,
    TooLarge,
    content,
    json_response,
)
from a2a_shims.session import Session
from a2a_shims.webhooks.relay import Relay
from a2a_shims.webhooks.snapshots import as_of, partial
from a2a_shims.webhooks.tickets import RELAY_PATH, Ticket
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import encode
from a2a_translator.model import Event, Status, Task
from a2a_translator.reader import Reader
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import STATES
from a2a_translator.writers import WRITERS

# Less than agents wait for a webhook, since a simple one cannot answer until it has given up.
_FETCH_TIMEOUT: Final = 3.0
_REMEMBERED_STATES: Final = 10_000


class Deliveries:
    def __init__(self, relay: Relay, directory: Directory, observer: Observer, limit: int) -> None:
        self._relay = relay
        self._directory = directory
        self._observer = observer
        self._limit = limit
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._under_way: set[asyncio.Task[Response]] = set()
        self._last_states: dict[str, str | int | None] = {}

    async def deliver(self, request: Request) -> Response:
        """Answers the agent only when the webhook has, so that it can order and retry."""
        ticket = self._relay.seal.open(request.path.rpartition(RELAY_PATH)[2])
        if ticket is None or request.verb != "POST":
            return _answer(404, "No such webhook.")
        try:
            reader = Reader([])
            text, found = reader.open(await content(request, self._limit))
            event = reader.event(text, "$", found)
        except (TooLarge, BadEncoding, TranslationError) as error:
            self._observer.relayed(ticket.version, "failed")
            return _answer(413 if isinstance(error, TooLarge) else 400, str(error))
        # An agent that stops waiting has still sent the event.
        delivery = asyncio.create_task(self._in_turn(ticket, event, request))
        self._under_way.add(delivery)
        delivery.add_done_callback(self._under_way.discard)
        return await asyncio.shield(delivery)

    async def drain(self) -> None:
        if self._under_way:
            await asyncio.wait(self._under_way, timeout=_FETCH_TIMEOUT)

    async def _in_turn(self, ticket: Ticket, event: Event, request: Request) -> Response:
        async with self._turns.setdefault(ticket.nonce, asyncio.Lock()):
            outcome, status, message = await self._post(ticket, event, request)
        self._observer.relayed(ticket.version, outcome)
        return _answer(status, message)

    async def _post(self, ticket: Ticket, event: Event, request: Request) -> tuple[str, int, str]:
        from a2a_shims.webhooks.guard import ADVICE, Refused, Undelivered

        task_id = event.id if isinstance(event, Task) else event.task_id or ticket.task_id
        if task_id and not await self._relay.bind(ticket, task_id):
            return "refused", 403, "This webhook is for another task."
        outcome = "delivered"
        if ticket.version == "0.3" and task_id and not isinstance(event, Task):
            fetched = await self._fetch(ticket, task_id, request)
            outcome = "delivered" if fetched else "partial"
            last = Status(self._last_states.get(ticket.nonce, STATES["working"]))
            event = as_of(event, fetched, last) if fetched else partial(event, task_id, last)
        if isinstance(event, Task):
            remember(self._last_states, ticket.nonce, event.status.state, _REMEMBERED_STATES)
        headers = {"Content-Type": JSON}
        if ticket.token:
            headers["X-A2A-Notification-Token"] = ticket.token
        if ticket.authorization:
            headers["Authorization"] = ticket.authorization
        body = encode(WRITERS[ticket.version]([]).event(event, "$"))
        try:
            status = await self._relay.guard.post(ticket.url, headers, body)
        except Refused:
            return "refused", 403, ADVICE
        except Undelivered:
            return "failed", 502, "The webhook could not be reached."
        if status >= 300:
            return "failed", status if status >= 400 else 502, f"The webhook answered {status}."
        return outcome, 200, "Delivered."

    async def _fetch(self, ticket: Ticket, task_id: str, posted: Request) -> Task | None:
        request = posted.derive("GET", "", ticket.query, Headers(ticket.headers), b"")
        agent = self._directory.at(ticket.prefix)
        call = Call(words.GET_TASK, ticket.version, words.JSONRPC, request)
        try:
            session = Session(call, await agent.profile(request), ticket.tenant)
            return await asyncio.wait_for(session.get_task(task_id), _FETCH_TIMEOUT)
        except (Fault, asyncio.TimeoutError):
            return None


def _answer(status: int, message: str) -> Response:
    return json_response(status, encode({"message": message}), Headers())
