"""A connection to SQLite or PostgreSQL. Statements use `?`, and must be safe to repeat."""

import contextlib
import os
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from a2a_shims.keys import StateError

_URL: Final = re.compile(
    r"sqlite://(/.+)?|postgres(ql)?://([^/@]*@)?[^/@:]*(\[.*\])?(:\d+)?([/?,].*)?"
)
_POSTGRES_DEFAULTS: Final = {
    "application_name": "a2a-migrate",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "tcp_user_timeout": "5000",
}


def is_postgres(url: str) -> bool:
    if not _URL.fullmatch(url):  # A driver's own complaint can quote the password.
        example = "postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE"
        raise StateError(f"the index URL cannot be read; write it as {example}")
    return url.startswith("postgres")


def private_file(path: Path) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT, 0o600))
    return f"sqlite:///{path}"


class Database:
    """Any failure is a StateError. The next statement then connects anew."""

    def __init__(self, url: str) -> None:
        self.is_postgres = is_postgres(url)
        self._url = url
        self._connection: Any = None
        self._driver: Any = sqlite3
        if self.is_postgres:
            import psycopg

            self._driver = psycopg

    def run(self, sql: str, *rows: Sequence[object]) -> list[Any]:
        """Runs the statement for each row of values, all in one transaction."""
        was_open = self._connection is not None
        try:
            self._connection = self._connection or self._connect()
            return self._run(sql.replace("?", "%s") if self.is_postgres else sql, rows)
        except self._driver.Error as error:
            if self.is_postgres:
                self.close()
                if was_open:  # The server may have restarted since the last statement.
                    return self.run(sql, *rows)
            raise StateError(str(error)) from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, sql: str, rows: Sequence[Sequence[object]]) -> list[Any]:
        cursor = self._connection.cursor()
        if len(rows) < 2:
            cursor.execute(sql, *rows)
            return list(cursor) if cursor.description else []
        cursor.execute("BEGIN")
        try:
            cursor.executemany(sql, rows)
        finally:
            self._connection.commit()
        return []

    def _connect(self) -> Any:
        if self.is_postgres:
            options = _POSTGRES_DEFAULTS | self._driver.conninfo.conninfo_to_dict(self._url)
            return self._driver.connect(autocommit=True, **options)
        file = self._url.removeprefix("sqlite://")[1:] or ":memory:"
        return sqlite3.connect(file, isolation_level=None, check_same_thread=False)

    def tune(self) -> None:
        """Changes a SQLite file, so it waits until the file is known to be in our format."""
        if not self.is_postgres:
            # This does not wait for a lock, whose holder is a worker doing the same.
            with contextlib.suppress(StateError):
                self.run("PRAGMA journal_mode=WAL")
            self.run("PRAGMA synchronous=NORMAL")

    def has_table(self, name: str) -> bool:
        if self.is_postgres:
            return bool(self.run("SELECT to_regclass(?)", [name])[0][0])
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))
