"""On a full disk the server says so to whoever comes, and starts once there is room."""

import io
import socket
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django.conf import settings
from django.db import connections

from manyvoices.errors import InputError
from manyvoices_site.server import check_port
from projects.database.outages import Outage, outage_behind

T = TypeVar("T")
RETRY_SECONDS = 2


def once_there_is_room(start: Callable[[], T], host: str, port: int) -> T:
    """Even to read, SQLite needs room for the index of its log."""
    _outlive_the_log()
    said = False
    while True:
        try:
            return start()
        except InputError as error:
            if outage_behind(error) is not Outage.DISK:
                raise
            if not said:
                print(f"{Outage.DISK}, so it waits for room ({error}).", file=sys.stderr)
                said = True
        connections.close_all()
        check_port(host, port)
        _stand_in(host, port)


class _Lossy(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _outlive_the_log() -> None:
    """Drops what cannot be printed. Python starts no process while it has output left to flush."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            raw = _Lossy(stream.fileno(), "w", closefd=False)
            text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", line_buffering=True)
            setattr(sys, name, text)


def _stand_in(host: str, port: int) -> None:
    """Answers every request with a 503 for a while. It opens no database and starts no thread."""
    from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

    from django.core.handlers.wsgi import WSGIRequest
    from whitenoise import WhiteNoise

    from manyvoices_site.views import unavailable

    def apologise(environ: Any, start_response: Any) -> Iterable[bytes]:
        response = unavailable(WSGIRequest(environ), Outage.DISK)
        start_response("503 Service Unavailable", list(response.items()))
        return [response.content]

    pages = WhiteNoise(apologise, settings.STATICFILES_DIRS[0], "static")

    def application(environ: Any, start_response: Any) -> Any:
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(settings.FORCE_SCRIPT_NAME or "")
        return pages(environ, start_response)

    class Handler(WSGIRequestHandler):
        timeout = 1  # Browsers open connections ahead of need.

        def log_message(self, format: str, *args: Any) -> None:
            """Paths hold join links."""

    class Server(WSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        request_queue_size, timeout = 1024, 0.2

        def handle_error(self, request: Any, client_address: Any) -> None:
            """A visitor has left, or said nothing."""

    with Server((host, port), Handler) as server:
        server.set_app(application)
        end = time.monotonic() + RETRY_SECONDS
        while time.monotonic() < end:
            server.handle_request()
