"""The index's tables, in SQL that SQLite and PostgreSQL share. Every call here blocks."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import sqlalchemy as sa
from a2a_translator.vocabulary import TERMINAL_STATES

from a2a_shims.keys import StateError
from a2a_shims.listing.rows import Cursor, Query, Row

FORMAT: Final = 1

_POSTGRES_DEFAULTS: Final = {
    "application_name": "a2a-migrate",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "tcp_user_timeout": "5000",
}
_OPEN: Final = f"state NOT IN ({', '.join(map(repr, sorted(TERMINAL_STATES)))})"
_SCHEMA: Final = (
    "TABLE IF NOT EXISTS a2a_format (version INTEGER PRIMARY KEY)",
    "TABLE IF NOT EXISTS a2a_tasks (owner TEXT NOT NULL, task_id TEXT NOT NULL,"
    " context_id TEXT NOT NULL, state TEXT NOT NULL, updated BIGINT NOT NULL,"
    " seen BIGINT NOT NULL, PRIMARY KEY (owner, task_id))",
    "INDEX IF NOT EXISTS a2a_tasks_by_time ON a2a_tasks (owner, updated, task_id)",
    "INDEX IF NOT EXISTS a2a_tasks_by_context ON a2a_tasks (owner, context_id, updated)",
    f"INDEX IF NOT EXISTS a2a_open_tasks ON a2a_tasks (owner, updated) WHERE {_OPEN}",
    "TABLE IF NOT EXISTS a2a_webhooks (nonce TEXT PRIMARY KEY, task_id TEXT NOT NULL,"
    " seen BIGINT NOT NULL)",
)
_INSERT: Final = "INSERT INTO a2a_tasks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
# An agent that gives no times gives `updated` = `seen`, which must not move an unchanged task.
_UPDATE: Final = (
    "UPDATE a2a_tasks SET state = :state, updated = :updated, seen = :seen"
    f" WHERE owner = :owner AND task_id = :task_id AND {_OPEN}"
    " AND (state <> :state OR (:updated <> :seen AND updated <> :updated))"
)


def private_file(path: Path) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT, 0o600))
    return f"sqlite:///{path}"


def database_url(typed: str) -> sa.URL:
    # The library's own complaints can quote the password.
    with contextlib.suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(typed)
        if not typed.startswith("sqlite"):
            return url.set(drivername="postgresql+psycopg")
        if not url.host:
            return url
    example = "postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE"
    raise StateError(f"the index URL cannot be read; write it as {example}")


class Store:
    def __init__(self, typed_url: str) -> None:
        url = database_url(typed_url)
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._insert = _INSERT if self._is_sqlite else _INSERT.replace("?", "%s")
        # All calls come from one thread, so one connection does, also for a store in memory.
        self._engine = (
            sa.create_engine(url, poolclass=sa.StaticPool)
            if self._is_sqlite
            else sa.create_engine(
                url.set(query={**_POSTGRES_DEFAULTS, **url.query}), pool_pre_ping=True
            )
        )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def write(self, created: Sequence[Row], changed: Sequence[Row]) -> None:
        with self._engine.begin() as db:
            if created:
                db.exec_driver_sql(self._insert, [tuple(row) for row in created])
            if changed:
                # Replicas that lock rows in the same order cannot deadlock.
                ordered = sorted(changed, key=lambda row: row.task_id)
                db.execute(sa.text(_UPDATE), [row._asdict() for row in ordered])

    def open_rows(self, query: Query, limit: int) -> list[Row]:
        return self._rows(f"{_scope(query)} AND {_OPEN}", query._asdict(), limit)

    def candidates(self, query: Query, after: Cursor | None, limit: int) -> list[Row]:
        """The rows that match, and those that may have come to match since they were seen."""
        where = f"{_scope(query)} AND ({_filters(query)} OR {_OPEN})"
        if after is None:
            return self._rows(where, query._asdict(), limit)
        values = query._asdict() | {"time": after[0], "id": after[1]}
        return self._rows(f"{where} AND (updated, task_id) < (:time, :id)", values, limit)

    def count(self, query: Query) -> int:
        sql = f"SELECT count(*) FROM a2a_tasks WHERE {_scope(query)} AND {_filters(query)}"
        with self._engine.connect() as db:
            return int(db.execute(sa.text(sql), query._asdict()).scalar_one())

    def forget(self, rows: Sequence[Row]) -> None:
        sql = "DELETE FROM a2a_tasks WHERE owner = :owner AND task_id = :task_id"
        with self._engine.begin() as db:
            db.execute(sa.text(sql), [row._asdict() for row in rows])

    def expire(self, before: int) -> None:
        with self._engine.begin() as db:
            for table in ("a2a_tasks", "a2a_webhooks"):
                db.execute(sa.text(f"DELETE FROM {table} WHERE seen < :before"), {"before": before})

    def bind(self, nonce: str, task_id: str, now: int) -> str:
        sql = (
            "INSERT INTO a2a_webhooks VALUES (:nonce, :task_id, :now)"
            " ON CONFLICT (nonce) DO UPDATE SET seen = :now RETURNING task_id"
        )
        values = {"nonce": nonce, "task_id": task_id, "now": now}
        with self._engine.begin() as db:
            return str(db.execute(sa.text(sql), values).scalar_one())

    def close(self) -> None:
        self._engine.dispose()

    def _prepare(self) -> None:
        with self._engine.begin() as db:
            if not self._is_sqlite:
                # Replicas that start together would otherwise collide in CREATE.
                db.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('a2a_format'))")
            stored = _stored_format(db)
            if stored > FORMAT:
                raise StateError("the task index is from a newer a2a-migrate; upgrade this one")
            if self._is_sqlite:
                # This does not wait for a lock, whose holder is a worker doing the same.
                with contextlib.suppress(sa.exc.OperationalError):
                    db.exec_driver_sql("PRAGMA journal_mode=WAL")
                db.exec_driver_sql("PRAGMA synchronous=NORMAL")
            if not stored:
                for definition in _SCHEMA:
                    db.exec_driver_sql(f"CREATE {definition}")
                db.exec_driver_sql(
                    f"INSERT INTO a2a_format VALUES ({FORMAT}) ON CONFLICT DO NOTHING"
                )

    def _rows(self, where: str, values: dict[str, Any], limit: int) -> list[Row]:
        sql = f"SELECT * FROM a2a_tasks WHERE {where} ORDER BY updated DESC, task_id DESC"
        with self._engine.connect() as db:
            return [Row(*row) for row in db.execute(sa.text(f"{sql} LIMIT {limit}"), values)]


def _stored_format(db: sa.Connection) -> int:
    if not sa.inspect(db).has_table("a2a_format"):
        return 0
    return db.exec_driver_sql("SELECT max(version) FROM a2a_format").scalar() or 0


def _scope(query: Query) -> str:
    return "owner = :owner" + (" AND context_id = :context_id" if query.context_id else "")


def _filters(query: Query) -> str:
    state = "state = :state" if query.state else "TRUE"
    return f"{state} AND updated >= :since" if query.since else state
