from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from projects import audit
from projects.views.policy import NEVER_FRAMED
from projects.views.problems import problem

View = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: View) -> View:
    """Allows nothing inline or from elsewhere. A view may set a policy of its own."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", NEVER_FRAMED)
        return response

    return middleware


def audited(get_response: View) -> View:
    """The API, too, leaves the lead whom a token stands for in `request.user`."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with audit.acting(lambda: getattr(request.user, "email", "a visitor")):
            return get_response(request)

    return middleware


def size_limit(get_response: View) -> View:
    """Refuses an upload by the size that it declares, before any of it is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        size = request.META.get("CONTENT_LENGTH") or ""
        if size.isdecimal() and int(size) > settings.MAX_UPLOAD_BYTES:
            cause = f"The limit is {settings.MAX_UPLOAD_BYTES >> 30} GB. Add the items in batches."
            return problem(request, 413, "The upload is too large", cause)
        return get_response(request)

    return middleware
