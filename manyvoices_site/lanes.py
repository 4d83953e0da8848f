"""Gives annotators and leads threads of their own, so that slow leads never hold up an answer.

The web server's threads only hand a request to its lane, wait, and send the reply. A lane's few
threads do the work, and each has one connection to the database.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core.handlers.wsgi import WSGIRequest
from django.db import connections

from manyvoices_site.views import overloaded
from manyvoices_site.wsgi import path_within_site

LANE_THREADS = 4
# How many requests of leads may be waiting, running or being sent at once in one process.
MOST_LEAD_REQUESTS = 128
# So half of the server's threads are always left for annotators.
SERVER_THREADS = 2 * MOST_LEAD_REQUESTS
_ANNOTATORS_PATHS = ("/join/", "/static/", "/healthz")


class Lanes:
    """Wraps Django's WSGI application."""

    def __init__(self, django: WSGIApplication) -> None:
        self._django = django
        self._annotators = ThreadPoolExecutor(LANE_THREADS, "annotators")
        self._leads = ThreadPoolExecutor(LANE_THREADS, "leads")
        self._lead_places = threading.Semaphore(MOST_LEAD_REQUESTS)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if path_within_site(environ).startswith(_ANNOTATORS_PATHS):
            return self._annotators.submit(self._respond, environ, start_response).result()
        if not self._lead_places.acquire(blocking=False):
            response = overloaded(WSGIRequest(environ))
            start_response("503 Service Unavailable", list(response.items()))
            return [response.content]
        body = None
        try:
            body = self._leads.submit(self._respond, environ, start_response).result()
            return body
        finally:
            if isinstance(body, _Stream):
                body.on_close = self._lead_places.release
            else:
                self._lead_places.release()

    def _respond(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response: Any = self._django(environ, start_response)
        if response.streaming:
            return _Stream(response)
        response.close()
        return [response.content]


class _Stream:
    """A body that the server's thread reads piece by piece, so a slow client holds up no lane."""

    def __init__(self, response: Any) -> None:
        self._response = response
        self.on_close: Callable[[], None] = lambda: None

    def __iter__(self) -> Iterator[bytes]:
        yield from self._response

    def close(self) -> None:
        try:
            self._response.close()
            connections.close_all()  # A body that is read from the database opened a connection.
        finally:
            self.on_close()
