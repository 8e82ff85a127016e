import asyncio
from typing import Any


async def dequeue_now(event_queue: Any) -> Any:
    """The queue's next event. Raises asyncio.QueueEmpty, and does not wait, if there is none."""
    if event_queue.queue.empty():
        raise asyncio.QueueEmpty
    return await event_queue.dequeue_event()
