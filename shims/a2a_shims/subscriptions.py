"""SubscribeToTask, as the caller's version defines it."""

import asyncio
import contextlib
from contextlib import aclosing
from typing import Final
from weakref import WeakValueDictionary

from a2a_shims.calls import Events
from a2a_shims.session import Session
from a2a_shims.streams import Gap, StreamRules, is_settled
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Event, Task
from a2a_translator.params import TaskParams
from a2a_translator.vocabulary import TERMINAL_STATES

_FIRST_POLL: Final = 0.25
_SLOWEST_POLL: Final = 5.0
# How long a stream gets to say what the task store already shows.
_CATCHING_UP: Final = 1.0


class Subscriptions:
    def __init__(self) -> None:
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def nudge(self, task_id: str | None) -> None:
        """Another call has touched this task, so its subscribers need not wait to look."""
        if task_id and (change := self._changes.pop(task_id, None)):
            change.set()

    async def pause(self, task_id: str, seconds: float) -> None:
        change = self._changes.setdefault(task_id, asyncio.Event())
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(change.wait(), seconds)


class Subscription:
    def __init__(self, session: Session, params: TaskParams, others: Subscriptions) -> None:
        self._session = session
        self._params = params
        self._others = others
        self._rules = StreamRules(session.call.version)
        self._heard = False

    def events(self) -> Events:
        return self._of_new_agent() if self._session.link.version == "1.0" else self._of_old_agent()

    async def _of_new_agent(self) -> Events:
        session, rules = self._session, self._rules
        try:
            async with aclosing(await session.open(words.SUBSCRIBE, self._params)) as upstream:
                async for batch in upstream:
                    yield [out for event in batch for out in self._accept(event)]
                    if self._is_over():
                        break
        except Fault as fault:
            raise fault if rules.task else await session.explain(fault, self._params.id) from None
        if closing := rules.finish():
            yield closing

    async def _of_old_agent(self) -> Events:
        """0.3 agents may send no Task, and have no stream for a paused one: polling fills in."""
        rules, task = self._rules, await self._look()
        if task.status.state in TERMINAL_STATES:
            raise self._session.finished_task(task)
        yield rules.accept(task)
        assert rules.task is not None
        delay = _FIRST_POLL
        while not self._is_over():
            self._heard = False
            waiting = is_settled(rules.task.status)
            if not waiting:
                async with aclosing(self._live()) as live:
                    async for batch in live:
                        yield batch
                if self._is_over():
                    break
            if waiting or (delay > _FIRST_POLL and not self._heard):
                await self._others.pause(task.id, delay)
            changes = self._changes(await self._look())
            delay = _FIRST_POLL if changes else min(2 * delay, _SLOWEST_POLL)
            yield changes
        if closing := rules.finish():
            yield closing

    def _changes(self, stored: Task) -> list[Event]:
        rules = self._rules
        assert rules.task is not None
        if self._heard and is_settled(rules.task.status):
            # The stream told all. The store may lag behind it, and Python's 0.3 SDK stores each
            # chunk twice while anyone is subscribed.
            rules.take_as_sent(stored)
            return []
        if self._heard and not is_settled(stored.status):
            raise rules.cut_short()
        return rules.catch_up(stored)

    async def _live(self) -> Events:
        """The agent's own stream, if it has one."""
        try:
            async with aclosing(
                await self._session.open(words.SUBSCRIBE, self._params)
            ) as upstream:
                stored = await self._look()
                gap = Gap(self._rules.missing_from(stored))
                patience = _CATCHING_UP if is_settled(stored.status) else None
                while not self._is_over():
                    batch = await asyncio.wait_for(anext(upstream, None), patience)
                    if batch is None:
                        return
                    yield [out for event in gap.filled(batch) for out in self._hear(event)]
        except asyncio.TimeoutError:
            pass
        except Fault as fault:
            # Before any event, an error may only mean that the task has paused or ended meanwhile.
            if self._heard or fault.http or fault.kind is words.UNSUPPORTED:
                raise

    def _hear(self, event: Event) -> list[Event]:
        first, self._heard = not self._heard, True
        if not isinstance(event, Task):
            return self._accept(event)
        # An opening Task repeats what the caller has, and may be the older of the two.
        return [] if first and not is_settled(event.status) else self._rules.catch_up(event)

    def _accept(self, event: Event) -> list[Event]:
        return [] if self._is_over() else self._rules.accept(event)

    async def _look(self) -> Task:
        return await self._session.get_task(self._params.id)

    def _is_over(self) -> bool:
        """A 1.0 subscription outlasts a pause. A 0.3 one ends there."""
        rules = self._rules
        if rules.task is None:
            return False
        if rules.version == "1.0":
            return rules.task.status.state in TERMINAL_STATES
        return rules.done or is_settled(rules.task.status)
