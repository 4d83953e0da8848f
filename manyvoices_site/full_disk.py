"""While the disk is full, `serve` answers with an error page, and starts once there is space."""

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
from projects.database.outages import Outage, find_outage

T = TypeVar("T")
RETRY_SECONDS = 2


def wait_for_disk_space(start: Callable[[], T], host: str, port: int) -> T:
    """Retries `start` until the disk has space, which SQLite needs even to read."""
    _ignore_output_errors()
    warned = False
    while True:
        try:
            return start()
        except InputError as error:
            if find_outage(error) is not Outage.DISK:
                raise
            if not warned:
                print(f"{Outage.DISK}, so it waits for room ({error}).", file=sys.stderr)
                warned = True
        connections.close_all()
        check_port(host, port)
        _serve_unavailable_page(host, port)


class _LossyOutput(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _ignore_output_errors() -> None:
    """Drops output that cannot be written, which would otherwise stop Python starting processes."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            raw = _LossyOutput(stream.fileno(), "w", closefd=False)
            text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", line_buffering=True)
            setattr(sys, name, text)


def _serve_unavailable_page(host: str, port: int) -> None:
    """Answers every request with a 503 for a while. It opens no database and starts no thread."""
    from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

    from django.core.handlers.wsgi import WSGIRequest
    from whitenoise import WhiteNoise

    from manyvoices_site.views import unavailable

    def error_page(environ: Any, start_response: Any) -> Iterable[bytes]:
        response = unavailable(WSGIRequest(environ), Outage.DISK)
        start_response("503 Service Unavailable", list(response.items()))
        return [response.content]

    pages = WhiteNoise(error_page, settings.STATICFILES_DIRS[0], "static")

    def application(environ: Any, start_response: Any) -> Any:
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(settings.FORCE_SCRIPT_NAME or "")
        return pages(environ, start_response)

    class Handler(WSGIRequestHandler):
        timeout = 1  # Browsers open connections ahead of need.

        def log_message(self, format: str, *args: Any) -> None:
            """Logs nothing, because a path can hold the token of a join link."""

    class Server(WSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        request_queue_size, timeout = 1024, 0.2

        def handle_error(self, request: Any, client_address: Any) -> None:
            """Ignores a visitor who disconnects or times out."""

    with Server((host, port), Handler) as server:
        server.set_app(application)
        end = time.monotonic() + RETRY_SECONDS
        while time.monotonic() < end:
            server.handle_request()
