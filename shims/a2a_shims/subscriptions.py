"""SubscribeToTask, as the caller's version defines it."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Final
from weakref import WeakValueDictionary

from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Event, Task
from a2a_translator.params import TaskParams
from a2a_translator.vocabulary import TERMINAL_STATES

from a2a_shims.calls import Events
from a2a_shims.session import Session
from a2a_shims.streams import Overlap, StreamRules, is_settled

_FIRST_POLL: Final = 0.25
_SLOWEST_POLL: Final = 5.0


class Subscriptions:
    def __init__(self) -> None:
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def nudge(self, task_id: str | None) -> None:
        """Another call has touched this task, so its subscribers need not wait to look."""
        if task_id and (change := self._changes.pop(task_id, None)):
            change.set()

    def events(self, session: Session, params: TaskParams) -> Events:
        follow = self._of_new_agent if session.link.version == "1.0" else self._of_old_agent
        return follow(session, params, StreamRules(session.call.version))

    async def _of_new_agent(
        self, session: Session, params: TaskParams, rules: StreamRules
    ) -> Events:
        try:
            async with aclosing(await session.open(words.SUBSCRIBE, params)) as upstream:
                async for batch in upstream:
                    yield [out for event in batch for out in _unless_over(rules, event)]
                    if _is_over(rules):
                        break
        except Fault as fault:
            raise fault if rules.task else await session.explain(fault, params.id) from None
        if closing := rules.finish():
            yield closing

    async def _of_old_agent(
        self, session: Session, params: TaskParams, rules: StreamRules
    ) -> Events:
        """0.3 agents may send no Task, and have no stream for a paused one: polling fills in."""
        task = await session.get_task(params.id)
        if task.status.state in TERMINAL_STATES:
            raise session.finished_task(task)
        yield rules.accept(task)
        delay = _FIRST_POLL
        while not _is_over(rules):
            heard = False
            if is_settled(task.status):
                await self._pause(task.id, delay)
            else:
                async with aclosing(_live(session, params, rules)) as live:
                    async for batch, from_stream in live:
                        heard |= from_stream
                        yield batch
                if _is_over(rules):
                    break
                if not heard and delay > _FIRST_POLL:
                    await self._pause(task.id, delay)
            task = await session.get_task(params.id)
            if heard and not is_settled(task.status):
                rules.finish()
            # The store can lag behind the stream, which has then said the later thing.
            stale = heard and not is_settled(task.status)
            changes = [] if stale else rules.catch_up(task)
            delay = _FIRST_POLL if changes else min(2 * delay, _SLOWEST_POLL)
            yield changes
            assert rules.task is not None
            task = rules.task
        if closing := rules.finish():
            yield closing

    async def _pause(self, task_id: str, seconds: float) -> None:
        change = self._changes.setdefault(task_id, asyncio.Event())
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(change.wait(), seconds)


def _is_over(rules: StreamRules) -> bool:
    """A 1.0 subscription outlasts a pause. A 0.3 one ends there."""
    if rules.task is None:
        return False
    if rules.version == "1.0":
        return rules.task.status.state in TERMINAL_STATES
    return rules.done or is_settled(rules.task.status)


def _unless_over(rules: StreamRules, event: Event) -> list[Event]:
    return [] if _is_over(rules) else rules.accept(event)


async def _live(
    session: Session, params: TaskParams, rules: StreamRules
) -> AsyncGenerator[tuple[list[Event], bool], None]:
    """The agent's own stream, if it has one, and whether each batch holds news from it."""
    heard = False
    try:
        async with aclosing(await session.open(words.SUBSCRIBE, params)) as upstream:
            # Chunks may have been added between the last look and the subscription.
            missed = rules.missed_artifacts(await session.get_task(params.id))
            overlap = Overlap(missed)
            if missed:
                yield missed, False
            async for batch in upstream:
                events: list[Event] = []
                for event in batch:
                    if isinstance(event, Task):
                        events += rules.catch_up(event) if heard or is_settled(event.status) else []
                    elif not overlap.repeats(event):
                        events += _unless_over(rules, event)
                    heard = True
                yield events, heard
                if _is_over(rules):
                    return
    except Fault as fault:
        # Before any event, an error may only mean that the task has paused or ended meanwhile.
        if heard or fault.http or fault.kind is words.UNSUPPORTED:
            raise
