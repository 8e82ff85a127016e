"""Answers ListTasks from the index, asking the agent again for every task that is shown."""

import asyncio
import base64
from typing import Final

import msgspec

from a2a_shims.agents.replies import NotUnderstood
from a2a_shims.listing.index import IndexDown, TaskIndex
from a2a_shims.listing.rows import Cursor, Query, Row, Sighting, is_storable, microseconds
from a2a_shims.session import Session, bad_page_token, trim_history
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Task, TaskPage
from a2a_translator.params import ListParams
from a2a_translator.vocabulary import TERMINAL_STATES

_DEFAULT_PAGE: Final = 50
_REFRESHED: Final = 500
_MAX_ROUNDS: Final = 20
_AT_ONCE: Final = 8


class TaskListing:
    def __init__(self, index: TaskIndex) -> None:
        self._index = index

    def saw(self, session: Session, task: Task, *, created: bool = False) -> None:
        if session.link.version == "0.3":
            self._index.record(Sighting.of(_owner(session), task, created))

    async def page(self, session: Session, params: ListParams) -> TaskPage:
        size = params.page_size or _DEFAULT_PAGE
        after = _cursor(params.page_token) if params.page_token else None
        # Anonymous callers are all alike, so only knowing a context shows that it is theirs.
        if not (session.call.caller or params.context_id):
            return TaskPage(page_size=size)
        if not is_storable(f"{_owner(session)}{params.context_id}"):
            return TaskPage(page_size=size)
        query = Query(
            _owner(session),
            params.context_id,
            str(params.status) if params.status else None,
            microseconds(params.status_timestamp_after) if params.status_timestamp_after else None,
        )
        try:
            await self._index.settle()
            return await _Search(self._index, session, params, query).page(after, size)
        except IndexDown:
            raise Fault(words.INTERNAL, "The task index is unavailable. Try again later.") from None


def _owner(session: Session) -> str:
    return f"{session.call.caller} {session.profile.home} {session.tenant or ''}"


class _Search:
    """One ListTasks call. The index can be out of date, so the agent has the last word."""

    def __init__(self, index: TaskIndex, session: Session, params: ListParams, query: Query):
        self._index = index
        self._session = session
        self._params = params
        self._query = query
        self._fetched: dict[str, Task | None] = {}
        self._slots = asyncio.Semaphore(_AT_ONCE)

    async def page(self, after: Cursor | None, size: int) -> TaskPage:
        query = self._query
        if after is None:
            unfinished = await self._index.ask(lambda store: store.open_rows(query, _REFRESHED))
            await self._fetch(unfinished)
            for row in unfinished:
                self._refresh(row)
        tasks: list[Task] = []
        more = True
        for _ in range(_MAX_ROUNDS):
            wanted = size - len(tasks) + 1
            rows = await self._candidates(after, wanted)
            await self._fetch(rows)
            more = len(rows) == wanted
            for row in rows:
                if task := self._match(row):
                    if len(tasks) == size:
                        return await self._result(tasks, size, after)
                    tasks.append(task)
                # Only now: a row that moved up before its turn would be passed over.
                self._refresh(row)
                after = (row.updated, row.task_id)
            if not more:
                break
        return await self._result(tasks, size, after if more else None)

    async def _candidates(self, after: Cursor | None, limit: int) -> list[Row]:
        return await self._index.ask(lambda store: store.candidates(self._query, after, limit))

    async def _result(self, tasks: list[Task], size: int, after: Cursor | None) -> TaskPage:
        total = await self._index.ask(lambda store: store.count(self._query))
        token = base64.urlsafe_b64encode(msgspec.json.encode(after)).decode() if after else ""
        return TaskPage(tasks, token, size, total)

    def _refresh(self, row: Row) -> None:
        if (task := self._fetched[row.task_id]) and row.state not in TERMINAL_STATES:
            sighting = Sighting.of(row.owner, task, created=False)
            sighting.context_id = row.context_id
            self._index.record(sighting)

    def _match(self, row: Row) -> Task | None:
        task = self._fetched[row.task_id]
        if task is None or self._query.state not in (None, task.status.state):
            return None
        updated = microseconds(task.status.timestamp) if task.status.timestamp else row.updated
        return task if updated >= (self._query.since or 0) else None

    async def _fetch(self, rows: list[Row]) -> None:
        rows = [row for row in rows if row.task_id not in self._fetched]
        outcomes = await asyncio.gather(*map(self._fetch_one, rows), return_exceptions=True)
        if error := next((o for o in outcomes if isinstance(o, BaseException)), None):
            raise error
        if gone := [row for row, missing in zip(rows, outcomes, strict=True) if missing]:
            await self._index.ask(lambda store: store.forget(gone))

    async def _fetch_one(self, row: Row) -> bool:
        """Whether the agent has forgotten the task."""
        self._fetched[row.task_id] = None
        try:
            async with self._slots:
                task = await self._session.get_task(row.task_id)
        except Fault as fault:
            if fault.http == 403 or fault.kind is words.TASK_NOT_FOUND:
                # A bare 404 may be a gateway's, and is no reason to forget the task.
                return fault.http != 403 and not isinstance(fault, NotUnderstood)
            raise
        trim_history(task, self._params.history_length)
        task.artifacts = (task.artifacts or []) if self._params.include_artifacts else None
        self._fetched[row.task_id] = task
        return False


def _cursor(token: str) -> Cursor:
    try:
        cursor: Cursor = msgspec.json.decode(base64.urlsafe_b64decode(token), type=Cursor)
        if abs(cursor[0]) < 2**63 and is_storable(cursor[1]):
            return cursor
    except ValueError:
        pass
    raise bad_page_token()
