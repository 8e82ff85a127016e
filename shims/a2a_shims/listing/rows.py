"""What the index holds of a task: no content and no credential."""

from typing import NamedTuple


class Row(NamedTuple):
    owner: str
    """A keyed digest of the caller's credentials, the agent's path and the tenant."""
    task_id: str
    context_id: str
    state: str
    updated: int
    """The status's time, or else when it was seen, in microseconds since 1970."""
    seen: int


class Query(NamedTuple):
    owner: str
    context_id: str | None = None
    state: str | None = None
    since: int | None = None


# The `updated` and `task_id` of the last row of a page.
Cursor = tuple[int, str]
