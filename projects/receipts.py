"""Stores the response to a request that changed something, so that a repeat need not run again.

A response can hold a link that is shown once, or people's ids. So it is encrypted with a key
derived from the request, which is not stored: only the same request can decrypt it.
"""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac

from projects.database.transactions import named_lock, write_transaction
from projects.encryption import cipher
from projects.models import Receipt

LIFETIME = timedelta(days=30)


@dataclass(frozen=True)
class StoredResponse:
    """A request's response. The status is 0 if the request began to write and never finished."""

    lead_id: int | None
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    # If the request signed the lead in, the hash of their password that a session carries.
    session_hash: str = ""


class FormSubmission:
    """A request and its repeats. Only the latest receipt is kept for each `name`."""

    def __init__(self, name: str, content: str, lifetime: timedelta = LIFETIME) -> None:
        self._key = salted_hmac("manyvoices.receipt", name, algorithm="sha256").hexdigest()
        self._cipher, self._lifetime = cipher(f"receipt.{name}.{content}"), lifetime
        self.has_written = False

    def lock(self) -> AbstractContextManager[None]:
        """Makes a repeat wait. Requests share 4,096 locks, since on SQLite each lock is a file."""
        return named_lock(f"receipt {self._key[:3]}")

    def earlier(self) -> tuple[StoredResponse, timedelta] | None:
        """The response that this request got before, and its age."""
        receipt = Receipt.objects.filter(key=self._key).first()
        if receipt is None or (age := timezone.now() - receipt.created) > self._lifetime:
            return None
        try:
            opened = self._cipher.decrypt(receipt.sealed_reply)
        except InvalidToken:  # It is for another request of the same name.
            return None
        return StoredResponse(**json.loads(zlib.decompress(opened))), age

    @contextmanager
    def watch_writes(self, lead_id: int | None) -> Iterator[None]:
        """Adds an unfinished receipt to the request's first transaction that writes.

        If the process is killed, a receipt then exists exactly when something was changed.
        """

        def before_query(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
            if not self.has_written and sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
                self.has_written = True
                self._save(StoredResponse(lead_id))
            return execute(sql, *rest)

        with connection.execute_wrapper(before_query):
            yield

    def keep(self, reply: StoredResponse) -> None:
        with write_transaction():
            Receipt.objects.filter(created__lt=timezone.now() - LIFETIME).delete()
            self._save(reply)

    def forget(self) -> None:
        if self.has_written:
            with write_transaction():
                Receipt.objects.filter(key=self._key).delete()

    def _save(self, reply: StoredResponse) -> None:
        sealed = self._cipher.encrypt(zlib.compress(json.dumps(asdict(reply)).encode()))
        Receipt.objects.bulk_create(
            [Receipt(key=self._key, sealed_reply=sealed.decode())],
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["sealed_reply", "created"],
        )
