"""Tables that callers can add to must not grow without end."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def remember(table: dict[K, V], key: K, value: V, limit: int) -> V:
    """Stores the value, and forgets the oldest one if the table is then over its limit."""
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]
    return value
