"""What each operation must do, whichever binding it came on and however the agent is reached."""

import asyncio
import contextlib
from collections.abc import Awaitable
from contextlib import aclosing
from typing import Final

from a2a_shims import push_configs
from a2a_shims.agents.agent import Profile
from a2a_shims.calls import Call, Events, extensions_of
from a2a_shims.cards import Cards
from a2a_shims.listing.tasks import TaskListing
from a2a_shims.session import Session, trim_history
from a2a_shims.streams import StreamRules
from a2a_shims.subscriptions import Subscription, Subscriptions
from a2a_shims.webhooks.relay import Relay
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.faults import Fault
from a2a_translator.model import Event, Status, Task
from a2a_translator.params import (
    Configuration,
    ListParams,
    Params,
    PushConfig,
    PushParams,
    SendParams,
    TaskParams,
)
from a2a_translator.reader import Result
from a2a_translator.vocabulary import STATES

# After its last event an agent gets this long to close, so that its connection can be reused.
_LINGER: Final = 0.5


class Bridge:
    def __init__(self, cards: Cards, relay: Relay, listing: TaskListing) -> None:
        self._cards = cards
        self._relay = relay
        self._listing = listing
        self.subscriptions = Subscriptions()

    def answer(self, profile: Profile, call: Call, params: Params) -> Awaitable[Result | bytes]:
        """The result of a call that does not stream. A card comes ready to send."""
        session = _begin(profile, call, params)
        if isinstance(params, SendParams):
            return self._send(session, params)
        return self._answer(session, params)

    def events(self, profile: Profile, call: Call, params: Params) -> Events:
        session = _begin(profile, call, params)
        if isinstance(params, SendParams):
            return self._send_streaming(session, params)
        assert isinstance(params, TaskParams)
        return Subscription(session, params, self.subscriptions).events()

    async def _answer(self, session: Session, params: Params) -> Result | bytes:
        call = session.call
        match params:
            case TaskParams():
                task = await session.ask(call.operation, params)
                assert isinstance(task, Task)
                trim_history(task, params.history_length)
                self._listing.saw(session, task)
                if call.operation is words.CANCEL_TASK:
                    self.subscriptions.nudge(task.id)
                return task
            case ListParams() if session.link.version == "0.3":
                return await self._listing.page(session, params)
            case PushConfig() | PushParams():
                return await self._push(session, params)
        result = await session.ask(call.operation, params)
        if isinstance(result, Card):
            return self._cards.extended(call, session.profile, result)
        return result

    async def _send(self, session: Session, params: SendParams) -> Result:
        assert params.configuration is not None
        ticket = self._relay.divert_inline(session, params)
        try:
            result = await session.ask(words.SEND, params)
        except Fault as fault:
            refused = fault.kind is not words.INTERNAL  # Or the task may have ended just now.
            raise await session.explain(
                fault, params.message.task_id if refused else None
            ) from None
        finally:
            self.subscriptions.nudge(params.message.task_id)
        if isinstance(result, Task):
            trim_history(result, params.configuration.history_length)
            self._listing.saw(session, result, created=not params.message.task_id)
            if ticket:
                await self._relay.bind(ticket, result.id)
        return result

    async def _send_streaming(self, session: Session, params: SendParams) -> Events:
        assert params.configuration is not None
        params.configuration.return_immediately = None
        ticket = self._relay.divert_inline(session, params)
        rules = StreamRules(session.call.version, await _opening(session, params))
        continued = params.message.task_id
        announced = False
        try:
            async with aclosing(await session.open(words.STREAM, params)) as upstream:
                async for batch in upstream:
                    events: list[Event] = []
                    for event in batch:
                        events += [] if rules.done else rules.accept(event)
                    if rules.task and not announced:
                        announced = True
                        self._listing.saw(session, rules.task, created=not continued)
                        self.subscriptions.nudge(continued)
                        if ticket:
                            await self._relay.bind(ticket, rules.task.id)
                    for event in events:
                        if type(event) is Task:
                            trim_history(event, params.configuration.history_length)
                    yield events
                    if rules.done:
                        await _linger(upstream)
                        break
            if closing := rules.finish():
                yield closing
        except Fault as fault:
            raise fault if announced else await session.explain(fault, continued) from None
        finally:
            if rules.task:
                self._listing.saw(session, rules.task)
                self.subscriptions.nudge(continued)

    async def _push(self, session: Session, params: PushConfig | PushParams) -> Result:
        if isinstance(params, PushConfig):
            self._relay.divert(session, params, params.task_id)
            return self._relay.reveal(await push_configs.create(session, params))
        if session.call.operation is words.GET_PUSH:
            return self._relay.reveal(await push_configs.get(session, params))
        if session.call.operation is words.LIST_PUSH:
            page = await push_configs.page(session, params)
            page.configs = [self._relay.reveal(config) for config in page.configs or ()]
            return page
        return await session.ask(words.DELETE_PUSH, params)


def _begin(profile: Profile, call: Call, params: Params) -> Session:
    session = Session(call, profile, params.tenant)
    if profile.card and call.version == "1.0" and session.link.version == "0.3":
        _check_declared(call, profile.card)
    if isinstance(params, SendParams):
        if not params.message.parts:
            raise Fault(words.INVALID_PARAMS, "A message needs at least one part.")
        # 0.3 servers disagree on whether to wait when they are not told.
        params.configuration = params.configuration or Configuration()
    return session


def _check_declared(call: Call, card: Card) -> None:
    """1.0 has an agent refuse whatever its card does not declare. 0.3 agents may not."""
    operation, can = call.operation, card.can
    if operation.streams and not can.streaming:
        raise Fault(words.UNSUPPORTED, "This agent does not stream.")
    if operation in words.PUSH_OPERATIONS and not can.push_notifications:
        raise Fault(words.PUSH_NOT_SUPPORTED, "This agent sends no push notifications.")
    if operation is words.GET_CARD and not can.extended_agent_card:
        raise Fault(words.UNSUPPORTED, "This agent has no extended card.")
    if can.extensions and operation in (words.SEND, words.STREAM):
        requested = extensions_of(call.request.headers)
        for extension in can.extensions:
            if extension.required and extension.uri not in requested:
                advice = f"This agent requires the extension {extension.uri}; name it in the "
                raise Fault(words.EXTENSION_REQUIRED, advice + "A2A-Extensions header.")


async def _opening(session: Session, params: SendParams) -> Task | None:
    """The task as it stands before a streamed message, for a caller that must get one first."""
    if session.call.version == "0.3":
        return None
    message = params.message
    task = Task("", Status(STATES["working" if message.task_id else "submitted"]))
    if message.task_id:
        with contextlib.suppress(Fault):
            earlier = await session.get_task(message.task_id)
            question = [earlier.status.message] if earlier.status.message else []
            task.history = [*(earlier.history or ()), *question]
            task.artifacts, task.metadata = earlier.artifacts, earlier.metadata
    task.history = [*(task.history or ()), message]
    return task


async def _linger(upstream: Events) -> None:
    async def drain() -> None:
        async for _ in upstream:
            pass

    with contextlib.suppress(Fault, asyncio.TimeoutError):
        await asyncio.wait_for(drain(), _LINGER)
