"""Fail the tasks that have not moved for an hour."""

import asyncio
from datetime import datetime, timedelta, timezone

from a2a.server.tasks import InMemoryTaskStore, TaskStore
from a2a.types import Task, TaskState, TaskStatus

NOW = datetime(2026, 3, 1, 12, tzinfo=timezone.utc)


class Sweeper:
    def __init__(self, store: TaskStore) -> None:
        self.store = store

    async def sweep(self, task_id: str) -> str:
        if (task := await self.store.get(task_id)) is None:
            return "missing"
        if not task.status.timestamp:
            await self.store.delete(task_id)
            return "undated, dropped"
        age = NOW - datetime.fromisoformat(task.status.timestamp)
        if age > timedelta(hours=1):
            task.status = TaskStatus(state=TaskState.failed, timestamp=NOW.isoformat())
            await self.store.save(task)
        return f"{age.seconds // 60} minutes old"


async def main() -> None:
    store = InMemoryTaskStore()
    stamps = {
        "fresh": "2026-03-01T11:45:00+00:00",
        "stuck": "2026-03-01T09:00:00+00:00",
        "odd": None,
    }
    for name, stamp in stamps.items():
        await store.save(
            Task(id=name, context_id="c", status=TaskStatus(state="working", timestamp=stamp))
        )
    sweeper = Sweeper(store)
    for name in [*stamps, "other"]:
        verdict = await sweeper.sweep(name)
        after = await store.get(name)
        print(name, verdict, after.status.state.value if after else None, sep=" | ")


asyncio.run(main())
