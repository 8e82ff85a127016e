"""The index's tables, in SQL that SQLite and PostgreSQL share. Every call here blocks."""

from collections.abc import Sequence
from itertools import chain
from typing import Final

from a2a_shims.keys import StateError
from a2a_shims.listing.database import Database
from a2a_shims.listing.rows import Cursor, Query, Row
from a2a_translator.vocabulary import TERMINAL_STATES

FORMAT: Final = 1

_OPEN: Final = f"state NOT IN ({', '.join(map(repr, sorted(TERMINAL_STATES)))})"
_SCHEMA: Final = (
    "TABLE IF NOT EXISTS a2a_format (version INTEGER PRIMARY KEY)",
    "TABLE IF NOT EXISTS a2a_tasks (owner TEXT NOT NULL, task_id TEXT NOT NULL,"
    " context_id TEXT NOT NULL, state TEXT NOT NULL, updated BIGINT NOT NULL,"
    " seen BIGINT NOT NULL, PRIMARY KEY (owner, context_id, task_id))",
    "INDEX IF NOT EXISTS a2a_tasks_by_time ON a2a_tasks (owner, updated, task_id, state)",
    f"INDEX IF NOT EXISTS a2a_open_tasks ON a2a_tasks (owner, updated, task_id) WHERE {_OPEN}",
    "TABLE IF NOT EXISTS a2a_webhooks (nonce TEXT PRIMARY KEY, task_id TEXT NOT NULL,"
    " seen BIGINT NOT NULL)",
)
_KEY: Final = "owner = ? AND task_id = ? AND context_id = ?"
_UPDATE: Final = (
    "UPDATE a2a_tasks SET state = ?, updated = ?, seen = ?"
    f" WHERE {_KEY} AND {_OPEN} AND (state <> ? OR (? AND updated <> ?))"
)
_ROWS_A_STATEMENT: Final = 100

Condition = tuple[str, list[object]]


class Store:
    def __init__(self, url: str) -> None:
        self._db = Database(url)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def write(self, created: Sequence[Row], changed: Sequence[Row]) -> None:
        # Many rows a statement, since each statement takes the interpreter from the event loop.
        for start in range(0, len(created), _ROWS_A_STATEMENT):
            rows = created[start : start + _ROWS_A_STATEMENT]
            places = ",".join(["(?,?,?,?,?,?)"] * len(rows))
            sql = f"INSERT INTO a2a_tasks VALUES {places} ON CONFLICT DO NOTHING"
            self._db.run(sql, list(chain.from_iterable(rows)))
        if changed:
            # Replicas that lock rows in the same order cannot deadlock.
            self._db.run(_UPDATE, *map(_change, sorted(changed, key=lambda row: row.task_id)))

    def open_rows(self, query: Query, limit: int) -> list[Row]:
        return self._rows(query, (_OPEN, []), limit=limit)

    def candidates(self, query: Query, after: Cursor | None, limit: int) -> list[Row]:
        """The rows that match, and those that may have come to match since they were seen."""
        filters, values = _filters(query)
        earlier = f"({_updated(query)}, task_id) < (?, ?)"
        rest: Condition = (earlier, [*after]) if after else ("TRUE", [])
        return self._rows(query, (f"({filters} OR {_OPEN})", values), rest, limit=limit)

    def count(self, query: Query) -> int:
        where, values = _all(_scope(query), _filters(query))
        return int(self._db.run(f"SELECT count(*) FROM a2a_tasks WHERE {where}", values)[0][0])

    def forget(self, rows: Sequence[Row]) -> None:
        self._db.run(f"DELETE FROM a2a_tasks WHERE {_KEY}", *(row[:3] for row in rows))

    def expire(self, before: int) -> None:
        for table in ("a2a_tasks", "a2a_webhooks"):
            self._db.run(f"DELETE FROM {table} WHERE seen < ?", [before])

    def bind(self, nonce: str, task_id: str, now: int) -> str:
        sql = "INSERT INTO a2a_webhooks VALUES (?, ?, ?) ON CONFLICT (nonce) DO UPDATE SET seen = ?"
        self._db.run(sql, [nonce, task_id, now, now])
        return str(self._db.run("SELECT task_id FROM a2a_webhooks WHERE nonce = ?", [nonce])[0][0])

    def close(self) -> None:
        self._db.close()

    def _prepare(self) -> None:
        db = self._db
        if db.is_postgres:
            # Replicas that start together would otherwise collide in CREATE.
            db.run("SELECT pg_advisory_lock(hashtext('a2a_format'))")
        stored = db.has_table("a2a_format") and db.run("SELECT max(version) FROM a2a_format")[0][0]
        if stored and stored > FORMAT:
            raise StateError("the task index is from a newer a2a-migrate; upgrade this one")
        db.tune()
        if not stored:
            for definition in _SCHEMA:
                db.run(f"CREATE {definition}")
            db.run(f"INSERT INTO a2a_format VALUES ({FORMAT}) ON CONFLICT DO NOTHING")
        if db.is_postgres:
            db.run("SELECT pg_advisory_unlock_all()")

    def _rows(self, query: Query, *conditions: Condition, limit: int) -> list[Row]:
        where, values = _all(_scope(query), *conditions)
        order = f"{_updated(query)} DESC, task_id DESC"
        sql = f"SELECT * FROM a2a_tasks WHERE {where} ORDER BY {order} LIMIT ?"
        return [Row(*row) for row in self._db.run(sql, [*values, limit])]


def _change(row: Row) -> Sequence[object]:
    # An agent that gives no times has `updated` = `seen`, which must not move an unchanged task.
    timed = row.updated != row.seen
    return (row.state, row.updated, row.seen, *row[:3], row.state, timed, row.updated)


def _all(*conditions: Condition) -> Condition:
    return " AND ".join(sql for sql, _ in conditions), [v for _, vs in conditions for v in vs]


def _given(sql: str, value: object) -> Condition:
    return (sql, [value]) if value else ("TRUE", [])


def _updated(query: Query) -> str:
    """A sum keeps the planner off the index by time, where a context's few tasks lie far apart."""
    return "updated + 0" if query.context_id else "updated"


def _scope(query: Query) -> Condition:
    return _all(("owner = ?", [query.owner]), _given("context_id = ?", query.context_id))


def _filters(query: Query) -> Condition:
    return _all(_given("state = ?", query.state), _given(f"{_updated(query)} >= ?", query.since))
