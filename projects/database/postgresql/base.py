"""Django's PostgreSQL engine, made to work behind a pooler such as PgBouncer.

In transaction mode a pooler may send each transaction to another session of PostgreSQL. So nothing
that belongs to a session can be used there: a prepared statement, a setting, a session's lock, or a
cursor that outlives its transaction.
"""

from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    # Whether a pooler stands between the present connection and PostgreSQL.
    is_pooled = False

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # A pooler makes up the process id that it gives to a client that connects.
        [process] = self.connection.execute("SELECT pg_backend_pid()").fetchone()
        self.is_pooled = process != self.connection.info.backend_pid

    def chunked_cursor(self) -> Any:
        """The cursor of `QuerySet.iterator`."""
        self.ensure_connection()
        if self.is_pooled and not self.in_atomic_block:
            return self.cursor()
        return super().chunked_cursor()
