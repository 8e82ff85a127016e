"""Calls that are already in the agent's dialect. They are watched, and not rewritten."""

import re
from collections.abc import AsyncIterator
from typing import Final

from a2a_shims.agents.agent import Profile
from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.replies import NotUnderstood, Replies, Unreachable
from a2a_shims.bindings.base import Exchange, outcome_of
from a2a_shims.calls import address_to
from a2a_shims.http import HOP_BY_HOP, Body, Request, Response, TooLarge, Wire, WireError, without
from a2a_shims.listing.tasks import TaskListing
from a2a_shims.session import Session
from a2a_shims.subscriptions import Subscriptions
from a2a_shims.webhooks.relay import Relay
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import encode
from a2a_translator.model import ArtifactUpdate, Status, StatusUpdate, Task
from a2a_translator.params import SendParams
from a2a_translator.reader import Result
from a2a_translator.report import TranslationError
from a2a_translator.sse import FrameReader
from a2a_translator.vocabulary import Version

_FRAME_END: Final = re.compile(rb"(\n\n|\r\n\r\n|\r\r)\Z")
_SENDS: Final = (words.SEND, words.STREAM)


async def forward(
    wire: Wire, asked: Request, path: str, version: Version | None = None
) -> Response:
    """With `version`, the request is an A2A call, whose reply must be readable on the way."""
    headers = without(asked.headers, HOP_BY_HOP)
    if version:
        address_to(headers, version)
        headers["accept-encoding"] = "identity"
    response = await wire.send(
        Request(asked.verb, path, asked.query, headers, asked.body, asked.context)
    )
    response.headers = without(response.headers, HOP_BY_HOP)
    return response


class Passthrough:
    def __init__(
        self, wire: Wire, limit: int, relay: Relay, listing: TaskListing, waiting: Subscriptions
    ) -> None:
        self._wire = wire
        self._limit = limit
        self._relay = relay
        self._listing = listing
        self._waiting = waiting

    async def send(
        self, exchange: Exchange, profile: Profile, endpoint: Endpoint
    ) -> tuple[Response, Fault | None]:
        """The agent's own reply, and the error that it holds, if any."""
        call = exchange.call
        try:
            response = await forward(
                self._wire, call.request, exchange.path_at(endpoint), call.version
            )
        except WireError as error:
            raise Unreachable(error) from None
        replies = Replies(endpoint, call.operation, [])
        session = Session(call, profile, None)
        if response.is_stream:
            response.body = Body(rest=self._watch(response.body, exchange, replies, session))
            return response, None
        call.outcome = "ok"
        try:
            text = await response.body.read(self._limit)
        except TooLarge:
            return response, None
        except BaseException as error:
            await response.close()
            raise Unreachable(error) if isinstance(error, WireError) else error from None
        if call.operation in words.PUSH_OPERATIONS:
            response.body = Body(self._relay.reveal_in(text))
            response.headers.popall("content-length", None)
        indexed = call.operation is words.SEND and endpoint.version == "0.3"
        is_page = "html" in response.headers.get("content-type", "")
        if not (indexed or is_page or response.status >= 300 or b'"error"' in text):
            return response, None
        try:
            self._note(replies.whole(response.status, text), exchange, session)
        except Fault as fault:
            if is_page and not fault.http:  # No client can read it, and it may hold a traceback.
                await response.close()
                raise
            call.outcome = outcome_of(fault)
            return response, fault
        return response, None

    async def _watch(
        self, body: Body, exchange: Exchange, replies: Replies, session: Session
    ) -> AsyncIterator[bytes]:
        frames: FrameReader | None = FrameReader(self._limit)
        outcome, tail = "ok", b"\n\n"
        try:
            async for chunk in body:
                if frames:
                    try:
                        if first := next(
                            (f for f in frames.feed(chunk) if f.holds_a_document), None
                        ):
                            frames = None
                            event = replies.event(first.data or b"", first.is_error)
                            self._note(event, exchange, session)
                    except TranslationError:
                        frames = None
                    except Fault as fault:
                        outcome = outcome_of(fault)
                        if isinstance(fault, NotUnderstood):
                            session.profile.doubt()
                tail = (tail + chunk[-4:])[-4:]
                yield chunk
            exchange.call.outcome = outcome
        except WireError as error:
            session.profile.doubt()
            frame = exchange.error_frame(Unreachable(error))
            if not _FRAME_END.search(tail):
                raise  # Half an event is out, so only a broken connection is still truthful.
            yield frame

    def _note(self, result: Result, exchange: Exchange, session: Session) -> None:
        if isinstance(result, (StatusUpdate, ArtifactUpdate)):
            result = Task(result.task_id, Status(), result.context_id)
        if isinstance(result, Task) and exchange.call.operation in _SENDS:
            self._waiting.nudge(result.id)
            self._listing.saw(session, result, created=not _continues(exchange, result))


def _continues(exchange: Exchange, task: Task) -> bool:
    if encode(task.id) not in exchange.text:
        return False  # Which spares most messages a parse.
    params = exchange.params()
    return isinstance(params, SendParams) and bool(params.message.task_id)
