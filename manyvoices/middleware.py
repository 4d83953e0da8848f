from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'"


def content_security_policy(get_response: View) -> View:
    """Allows nothing inline or from elsewhere. A view may set a policy of its own."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", f"{POLICY}; frame-ancestors 'none'")
        return response

    return middleware
