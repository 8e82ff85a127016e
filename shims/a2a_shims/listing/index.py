"""The task index, kept off the request path: one thread does all the database work."""

import asyncio
import contextlib
import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Final, TypeVar

from a2a_shims.bounded import remember
from a2a_shims.keys import StateError
from a2a_shims.listing.database import private_file
from a2a_shims.listing.rows import Sighting, is_storable, now
from a2a_shims.listing.store import Store
from a2a_shims.settings import Settings

log: Final = logging.getLogger(__name__)
T = TypeVar("T")

_BATCH_SECONDS: Final = 0.05
# Under load, an index that no other process reads waits longer, for cheaper batches.
_BUSY_BATCH_SECONDS: Final = 0.25
_BUSY_ROWS: Final = 20
_RETRY_SECONDS: Final = 2.0
_PATIENCE_SECONDS: Final = 10.0
_EXPIRY_SECONDS: Final = 600.0
_MAX_WAITING: Final = 100_000
_REMEMBERED_BINDINGS: Final = 10_000


class IndexDown(Exception):
    pass


class TaskIndex:
    """`name` tells this agent's file in the state folder from other agents'."""

    def __init__(self, settings: Settings, name: str) -> None:
        self._settings = settings
        self._file = f"tasks-{hashlib.sha256(name.encode()).hexdigest()[:16]}.sqlite3"
        self._thread = ThreadPoolExecutor(1, "a2a-index")
        self._store: Store | None = None
        self._waiting: deque[Sighting] = deque(maxlen=_MAX_WAITING)
        self._scheduled = False
        self._closing = False
        self._hurry = threading.Event()
        self._down = False
        self._expired_at = -_EXPIRY_SECONDS
        self._bindings: dict[str, str] = {}

    async def prepare(self) -> None:
        """Opens a shared store at once. Others wait only briefly for this process's first write."""
        if self._settings.shares_index:
            with contextlib.suppress(IndexDown):
                await self.ask(lambda store: None)

    def record(self, sighting: Sighting) -> None:
        """Adds a task, or notes the state of one that is already there."""
        self._waiting.append(sighting)
        self._schedule()

    async def ask(self, question: Callable[[Store], T], patience: float = _PATIENCE_SECONDS) -> T:
        """Runs on the store once everything recorded so far is in it."""
        # Callers do not queue up for a store that is down. The thread keeps trying by itself.
        if self._down:
            raise IndexDown
        self._hurry.set()
        return await self._in_thread(lambda: self._run(question), patience)

    async def settle(self) -> None:
        """Gives other workers and replicas the time to write what they have just seen."""
        if self._settings.shares_index:
            await asyncio.sleep(2 * _BATCH_SECONDS)

    async def bind(self, nonce: str, task_id: str) -> str:
        """The first task that this nonce was offered with. Memory stands in for a lost store."""
        if nonce not in self._bindings:
            with contextlib.suppress(IndexDown):
                task_id = await self.ask(lambda s: s.bind(nonce, task_id, now()), _RETRY_SECONDS)
        first = self._bindings.get(nonce, task_id)
        return remember(self._bindings, nonce, first, _REMEMBERED_BINDINGS)

    async def close(self) -> None:
        """Writes what is still waiting."""
        if not self._closing:
            self._closing = True
            self._hurry.set()
            with contextlib.suppress(IndexDown):
                await self._in_thread(self._close_store, _PATIENCE_SECONDS)
            self._thread.shutdown(wait=False)

    async def _in_thread(self, work: Callable[[], T], patience: float) -> T:
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._thread.submit(work)), patience)
        except asyncio.TimeoutError:
            self._go_down(f"it has not answered in {patience:g} seconds")
            raise IndexDown from None

    def _go_down(self, cause: object) -> None:
        if not self._down:
            log.error("The task index is down, so ListTasks fails: %s", cause)
        self._down = True
        with contextlib.suppress(RuntimeError):  # The interpreter is exiting.
            self._schedule()

    def _close_store(self) -> None:
        if self._store:
            self._store.close()

    def _schedule(self) -> None:
        if not (self._scheduled or self._closing):
            self._scheduled = True
            self._thread.submit(self._write_batch)

    def _write_batch(self) -> None:
        if not self._closing:
            self._hurry.wait(_RETRY_SECONDS if self._down else _BATCH_SECONDS)
        if len(self._waiting) > _BUSY_ROWS and not self._settings.shares_index:
            self._hurry.wait(_BUSY_BATCH_SECONDS)
        self._scheduled = False
        with contextlib.suppress(IndexDown):
            self._run(lambda store: None)

    def _run(self, question: Callable[[Store], T]) -> T:
        self._hurry.clear()
        settings = self._settings
        waiting = [self._waiting.popleft() for _ in range(len(self._waiting))]
        batch = [s for s in waiting if is_storable(s.owner + s.task_id + s.context_id)]
        try:
            if self._store is None:
                url = settings.index_url or private_file(settings.state_dir / self._file)
                self._store = Store(url)
            self._store.write(
                [s.row() for s in batch if s.created], [s.row() for s in batch if not s.created]
            )
            batch = []
            if time.monotonic() - self._expired_at > _EXPIRY_SECONDS:
                self._store.expire(now() - int(settings.index_days * 86400e6))
                self._expired_at = time.monotonic()
            answer = question(self._store)
        except (StateError, OSError, ImportError) as error:
            self._waiting.extendleft(reversed(batch))
            self._go_down(error)
            raise IndexDown from None
        if self._down:
            log.info("The task index is back")
        self._down = False
        return answer
