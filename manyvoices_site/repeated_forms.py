"""Makes POST requests idempotent: a repeat does not run, and gets the response to the first.

Django masks the CSRF token differently on each page that it renders. So two requests with the same
token, address, fields and files are the same submission, and forms need no id of their own. Other
requests identify their repeats with an `Idempotency-Key` header.
"""

import hashlib
import logging
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import login
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import constant_time_compare

from manyvoices.text.strings import digest
from projects.accounts.api_tokens import bearer_secret, lead_for_token
from projects.models import Lead
from projects.receipts import FormSubmission, StoredResponse
from projects.storage.upload_handlers import ClosedUpload
from projects.views.error_pages import error_response
from projects.views.forms import was_refused

log = logging.getLogger(__name__)

FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")
# A repeat within this time is a double click, so the lead is not told about it.
DOUBLE_CLICK = timedelta(seconds=2)
# A repeat within this time counts as a retry, where there is no surer way to tell.
RETRY = timedelta(minutes=1)


class IdempotencyMiddleware:
    """It must come after the middleware for CSRF, sessions and messages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST":
            return self._get_response(request)
        with ExitStack() as held:
            attempt = request.META[__name__] = _Attempt(request, held)
            response = self._get_response(request)
            attempt.finish(response)
            return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        """Django calls this once the request has passed the check for CSRF."""
        attempt: _Attempt | None = request.META.get(__name__)
        return attempt.begin() if attempt else None


class _Attempt:
    """The state of one request, from before its view runs until its response is stored."""

    def __init__(self, request: HttpRequest, held: ExitStack) -> None:
        self._request, self._held, self._watching = request, held, ExitStack()
        self._submission: FormSubmission | None = None
        self._session_key: str | None = None

    def begin(self) -> HttpResponse | None:
        """The reply to a repeat, or None if the view is to run."""
        request = self._request
        if (submission := self._identify()) is None:
            return None
        self._held.enter_context(submission.lock())
        if earlier := submission.earlier():
            return self._repeat(*earlier)
        self._submission, self._session_key = submission, request.session.session_key
        self._held.enter_context(self._watching)
        self._watching.enter_context(submission.watch_writes(_lead_id(request)))
        return None

    def finish(self, response: HttpResponseBase) -> None:
        """Stores the response if the request changed something. A refused one may be sent again."""
        if (submission := self._submission) is None:
            return
        self._watching.close()
        request = self._request
        succeeded = response.status_code < 400 and not was_refused(request)
        acted = succeeded and (submission.has_written or "Location" in response)
        is_download = "Content-Disposition" in response
        try:
            if acted and isinstance(response, HttpResponse) and not is_download:
                submission.keep(self._reply(response))
            else:
                submission.forget()
        except DatabaseError as error:
            # The view's own reply still holds, and any unfinished receipt stops a repeat.
            log.warning("A request's receipt could not be updated: %s", error)

    def _identify(self) -> FormSubmission | None:
        request = self._request
        if key := request.headers.get("Idempotency-Key"):
            # Nothing is read from a stranger, whom the view will refuse.
            if (lead_id := _lead_id(request)) is None:
                return None
            content = self._content()
            return FormSubmission(digest([lead_id, key, content]), content)
        if request.path_info.startswith("/api/") or request.content_type not in FORM_TYPES:
            return None
        token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken")
        if not token:
            return None
        content = self._content()
        if len(token) == CSRF_TOKEN_LENGTH:
            return FormSubmission(digest([token, content]), content)
        # A script sends the same unmasked token every time, and may really mean to pause, resume
        # and pause again. So only its latest request counts, and only for a short time.
        return FormSubmission(token, content, RETRY)

    def _content(self) -> str:
        """A digest of the request. A multipart body is parsed first, as its boundary is random."""
        request, address = self._request, self._request.get_full_path()
        if request.content_type == "multipart/form-data":
            files = [
                (field, _file_digest(cast(ClosedUpload, file)))
                for field, sent in request.FILES.lists()
                for file in sent
            ]
            return digest([address, list(request.POST.lists()), files])
        # A table can be too large for `request.body`, so the view reads it from a copy on disk.
        copy, body = self._held.enter_context(tempfile.TemporaryFile()), hashlib.sha256()  # noqa: SIM115
        while block := request._stream.read(2**16):
            copy.write(block)
            body.update(block)
        copy.seek(0)
        request._stream = copy
        return digest([address, body.hexdigest()])

    def _reply(self, response: HttpResponse) -> StoredResponse:
        request, session_hash = self._request, ""
        if isinstance(request.user, Lead) and request.session.session_key != self._session_key:
            session_hash = request.user.get_session_auth_hash()
        lead_id, headers = request.user.pk, dict(response.headers)
        return StoredResponse(lead_id, response.status_code, headers, response.text, session_hash)

    def _repeat(self, reply: StoredResponse, age: timedelta) -> HttpResponse:
        request = self._request
        if reply.session_hash and age < RETRY:
            _sign_in_again(request, reply)
        if reply.lead_id != _lead_id(request):
            cause = "It was not carried out again. Sign in to see what it did."
            return error_response(request, 409, "This was sent before", cause)
        if not reply.status:
            cause = (
                "The server was interrupted while carrying it out, so it was not started again. "
                "Look at what was done. If anything is missing, send it anew from a reloaded page."
            )
            return error_response(request, 409, "This was sent before", cause)
        if "Location" not in reply.headers:
            return HttpResponse(reply.text, status=reply.status, headers=reply.headers)
        if age > DOUBLE_CLICK:
            messages.info(request, "That form had been sent before, so it was not acted on again.")
        return HttpResponseRedirect(reply.headers["Location"], status=reply.status)


def _lead_id(request: HttpRequest) -> int | None:
    secret = bearer_secret(request.headers.get("Authorization", ""))
    by_token = secret is not None and request.path_info.startswith("/api/")
    lead = lead_for_token(secret or "") if by_token else request.user
    return lead.pk if lead else None


def _file_digest(upload: ClosedUpload) -> list[str]:
    with upload.path.open("rb") as file:
        return [upload.sent_name, hashlib.file_digest(file, "sha256").hexdigest()]


def _sign_in_again(request: HttpRequest, reply: StoredResponse) -> None:
    """Signs in again, as the session cookie was lost with the first response.

    This is safe because the repeat holds the same password.
    """
    for lead in Lead.objects.filter(pk__in=[reply.lead_id]):
        if constant_time_compare(lead.get_session_auth_hash(), reply.session_hash):
            login(request, lead)
