import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from projects.database.outages import drop_dead_connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "manyvoices_site.settings")
_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    environ["PATH_INFO"] = path_within_site(environ)
    drop_dead_connection()
    return _django(environ, start_response)


def path_within_site(environ: WSGIEnvironment) -> str:
    """The path without the public sub-path, whether or not a proxy has already removed that."""
    prefix, path = settings.FORCE_SCRIPT_NAME, str(environ["PATH_INFO"])
    if prefix and (path == prefix or path.startswith(f"{prefix}/")):
        return path.removeprefix(prefix) or "/"
    return path
