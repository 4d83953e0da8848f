"""The health check, and the pages for requests that no other view could serve."""

import logging
import sys
from pathlib import Path

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.log import log_response

from annotation.languages import Language, preferred
from manyvoices.registry import NotInstalled
from manyvoices_site.middleware import too_large
from projects.database.disk import has_room
from projects.database.outages import find_outage
from projects.views.error_pages import error_response

log = logging.getLogger(__name__)

RETRY_SECONDS = 10


def healthz(request: HttpRequest) -> HttpResponse:
    """Answers 200 if an answer could be saved now."""
    if fault := _database_fault() or _disk_fault():
        return JsonResponse({"status": fault}, status=503)
    return JsonResponse({"status": "ok"})


def _database_fault() -> str:
    # A hosted PostgreSQL turns read-only when its disk is full.
    read_only = "current_setting('transaction_read_only') = 'on'"
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {read_only if connection.vendor == 'postgresql' else 'FALSE'}")
            return "the database is read-only" if cursor.fetchone()[0] else ""
    except DatabaseError:
        return "the database does not answer"


def _disk_fault() -> str:
    folders = filter(Path.is_dir, (settings.HOME, Path(settings.MEDIA_ROOT)))
    return "" if all(map(has_room, folders)) else "the disk is full or cannot be written to"


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if reason.startswith(("Origin", "Referer")):
        origin = request.headers.get("Origin", "another address")
        cause = (
            f"It came from {origin}, which this server does not know as its own address. Behind a "
            "proxy or tunnel, the operator must set MANYVOICES_URL to the public address."
        )
    elif settings.CSRF_COOKIE_NAME not in request.COOKIES:
        cause = "This site needs cookies. Allow them, then reload the page."
    else:
        cause = "The page was out of date. Reload it and try again."
    return error_response(request, 403, "The request was refused", cause)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if outage := find_outage(exception):  # Django blames the request for a session not saved.
        return unavailable(request, outage)
    if isinstance(exception, RequestDataTooBig):
        return too_large(request)
    cause = "The request was malformed or too large."
    if isinstance(exception, DisallowedHost):
        cause = "This address is not the one that the operator set in MANYVOICES_URL."
    return error_response(request, 400, "The request was refused", cause)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, "You cannot do that", str(exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    cause = "The address may be incomplete, or belong to a study that you are not part of."
    return error_response(request, 404, "There is no such page", cause)


def server_error(request: HttpRequest) -> HttpResponse:
    if outage := find_outage(sys.exception()):
        return unavailable(request, outage)
    if isinstance(missing := sys.exception(), NotInstalled):
        cause = f"Nothing is lost, but {missing}"
        return error_response(request, 500, "This study needs a method that is missing", cause)
    cause = "Nothing that was saved before is lost. Try again; the server's log has the details."
    return error_response(request, 500, "Something went wrong on the server", cause)


def overloaded(request: HttpRequest) -> HttpResponse:
    return unavailable(request, "The server has too many requests from leads")


def unavailable(request: HttpRequest, outage: str) -> HttpResponse:
    """Needs neither the database nor the disk. A page that only reads tries again by itself."""
    reading = request.method in ("GET", "HEAD")
    if reading and request.path_info.startswith("/join/"):
        language = Language(preferred(request.headers.get("Accept-Language", "")))
        page = render_to_string("work/unavailable.html", {"language": language})
        response = HttpResponse(page, status=503)
    else:
        if not request.headers.get("Accept", "").startswith("text/html"):
            advice = "Try again in a moment."
        elif reading:
            advice = "This page tries again by itself."
        else:
            advice = "Your browser still has what you entered: reload this page to send it again."
        response = error_response(
            request, 503, outage, f"Nothing that was saved before is lost. {advice}"
        )
    response["Retry-After"] = RETRY_SECONDS
    if reading:
        response["Refresh"] = RETRY_SECONDS
    # One line, in place of Django's traceback for each request.
    log_response("A request was put off. %s.", outage, response=response, logger=log)
    return response
