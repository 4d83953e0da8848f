"""The annotator's routes: the page behind a join link, and the request for the next task."""

import json
import logging
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST, require_safe

from annotation.assignment import sql, turns
from annotation.assignment.sql import Desk
from annotation.assignment.states import Conflict, NotYourLease, Turn
from annotation.crowd import excluding
from annotation.crowd.arriving import Revoked, arrive
from annotation.crowd.links import path_of
from annotation.crowd.remarks import remark
from annotation.languages import Language, preferred
from annotation.markdown import to_html
from annotation.models import Link, Protocol, Stage
from annotation.records import JSON
from annotation.tasktypes.base import InvalidAnswer
from annotation.tasktypes.collect import SLOT_QUESTIONS
from annotation.views import replies
from projects import pacing
from projects.errors import InputError
from projects.models import Annotator, Study
from projects.views.access import origin
from projects.views.media import serve_media
from projects.views.policy import FRAMED_ANYWHERE

log = logging.getLogger(__name__)

COOKIE = "manyvoices_annotator"
COOKIE_AGE = timedelta(days=365)
TYPING = ("typed", "pasted", "deleted", "copies", "blurs")
BODIES = (
    'Send {}, {"lease": …, "answer": …} (with "revise": true to change an answer), '
    '{"lease": …, "skip": true}, {"back": true}, {"stop": true}, {"go_on": true}, or the answer '
    "to a step, as the manual describes."
)


@require_safe
@never_cache
@ensure_csrf_cookie
def join(request: HttpRequest, token: str) -> HttpResponse:
    related = ("identity", "stage__study", "stage__current_protocol", "stage__current_terms")
    try:
        link = Link.objects.select_related(*related).get(token=token)
    except Link.DoesNotExist:
        cause = "Part of it may be missing. Copy the whole link, or ask whoever sent it."
        return _refusal(request, None, 404, "This link does not lead to a study", cause)
    stage = link.stage
    refusal = partial(_refusal, request, stage)
    if stage.state == Stage.State.DRAFT or stage.task_type.asks_nobody:
        return refusal(403, "This study is not open yet", "Try the same link later.")
    if wait := pacing.join_wait(request, token, _pseudonym(request, token)):
        advice = "This page will try again by itself."
        return pacing.reload_in(wait, refusal(429, "This link is busy", advice))
    try:
        address = origin(request) + path_of(link)
        enrolment = arrive(link, request.GET.dict(), _pseudonym(request, token), address)
    except Revoked as error:
        return refusal(410, "This link no longer works", str(error))
    except InputError as error:
        return refusal(400, "This link cannot be used", str(error))

    signed = Signer(salt=token).sign(enrolment.annotator.pseudonym)
    context = page_context(stage) | {"pass": signed, "token": token}
    # Somebody who came before the link was revoked still gets the page, and with it their code.
    response = render(request, "work/page.html", context, status=200 if link.live else 410)
    response["Content-Security-Policy"] = FRAMED_ANYWHERE  # In a frame it only offers a new tab.
    response.set_cookie(
        COOKIE,
        signed,
        max_age=COOKIE_AGE,
        path=path_of(link),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _refusal(
    request: HttpRequest, stage: Stage | None, status: int, title: str, cause: str
) -> HttpResponse:
    language = _language(request, stage.study if stage else None)
    context = {"title": title, "cause": language.message(cause), "language": language}
    response = render(request, "work/refusal.html", context | {"stage": stage}, status=status)
    response["Content-Security-Policy"] = FRAMED_ANYWHERE
    return response


def _language(request: HttpRequest, study: Study | None) -> Language:
    """The browser's, where a link leads to no study."""
    asked = request.headers.get("Accept-Language", "")
    return replies.language_of(study) if study else Language(preferred(asked))


def page_context(stage: Stage) -> JSON:
    language = replies.language_of(stage.study)
    usual = {x: language(x) for x in SLOT_QUESTIONS.values() if language(x) != x}
    return {
        "stage": stage,
        "terms": stage.terms,
        "about": to_html(stage.terms.about),
        "language": language,
        "slot_questions": json.dumps(list(usual.items()), ensure_ascii=False),
        "instructions": replies.instructions_html(stage, stage.protocol),
    }


@require_safe
def instructions(request: HttpRequest, token: str, protocol: int) -> HttpResponse:
    """For a page whose task has another version of the instructions than it was loaded with."""
    version = get_object_or_404(Protocol, stage__links__token=token, pk=protocol)
    return HttpResponse(replies.instructions_html(version.stage, version))


@require_safe
def media(request: HttpRequest, token: str, name: str) -> HttpResponseBase:
    """For those who came through the link. A name is a hash, known only from a task shown."""
    joined = Stage.objects.filter(enrolments__annotator__pseudonym=_pseudonym(request, token))
    stage = get_object_or_404(joined.only("study"), links__token=token)
    return serve_media(request, stage.study_id, name)


@require_POST
def next_task(request: HttpRequest, token: str) -> HttpResponse:
    try:
        desk = sql.find_desk(token, _pseudonym(request, token))
        if desk is None:
            language = _language(request, Study.objects.filter(stages__links__token=token).first())
            cause = "You are not signed in to this study. Open its link again."
            return _errors(403, language(cause))
        if wait := pacing.ANSWERS.wait(desk.enrolment):
            return pacing.too_fast(wait)
        try:
            if (turn := _take_turn(desk, _body(request))) is None:
                return _json({"state": "noted"})
        except (InvalidAnswer, NotYourLease, Conflict) as error:
            status = {InvalidAnswer: 400, NotYourLease: 404, Conflict: 409}[type(error)]
            errors = getattr(error, "errors", [str(error)])
            return _errors(status, *map(replies.desk_language(desk).message, errors))
        return _json(replies.reply(desk, turn, f"{request.path.removesuffix('next/')}media/"))
    except OperationalError as error:
        log.warning("An annotator's request met a database error: %s", error)
        return _errors(503, "The server could not save that. Send it again.")


def _pseudonym(request: HttpRequest, token: str) -> str:
    """An open page sends its copy of the cookie, which may since have gone or become another's."""
    try:
        return _unsigned(token, request.META.get("HTTP_X_PASS") or request.COOKIES[COOKIE])
    except (KeyError, BadSignature):
        return ""


@lru_cache(maxsize=10_000)
def _unsigned(token: str, signed: str) -> str:
    return Signer(salt=token).unsign(signed)


def _body(request: HttpRequest) -> JSON:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InvalidAnswer(f"The body is not a JSON object. {BODIES}")
    flags = ("revise", "skip", "back", "stop", "go_on", "withdraw", "remove_answers")
    return {key: value for key, value in body.items() if not (key in flags and value is False)}


def _take_turn(desk: Desk, body: JSON) -> Turn | None:
    """None for a remark or a draft, which leaves the annotator where they are."""
    typing = _typing(body.pop("typing", None)) if "answer" in body else None
    match body:
        case {"lease": bool()}:
            pass
        case {"lease": int(lease), "answer": answer, **rest} if rest in ({}, {"revise": True}):
            return turns.submit(desk, lease, answer, bool(rest), typing)
        case {"lease": int(lease), "draft": dict() | None as draft, **rest} if not rest:
            return turns.keep_working(desk, lease, draft)  # type: ignore[func-returns-value]
        case {"lease": int(lease), "skip": True, **rest} if not rest:
            return turns.skip(desk, lease)
        case {"lease": int(lease), "problem": text, **rest} if not rest:
            return remark(desk, text, lease)  # type: ignore[func-returns-value]
        case {"comment": text, **rest} if not rest:
            return remark(desk, text)  # type: ignore[func-returns-value]
        case {"back": True, **rest} if not rest:
            return turns.last_answer(desk)
        case {"stop": True, **rest} if not rest:
            return turns.stop(desk)
        case {"go_on": True, **rest} if not rest:
            return turns.go_on(desk)
        case {"withdraw": True, **rest} if rest in ({}, {"remove_answers": True}):
            excluding.withdraw(Annotator.objects.get(pk=desk.annotator), bool(rest))
            return turns.stop(desk)
        case _ if body.keys() - {"version"} in ({"consent"}, {"warning"}, {"questionnaire"}):
            return turns.take_step(desk, body)
        case _ if not body:
            return turns.resume(desk)
    raise InvalidAnswer(BODIES)


def _typing(sent: object) -> JSON | None:
    """Only counts are kept. Faulty ones are dropped, as they must never cost somebody an answer."""
    counts = {name: sent.get(name) for name in TYPING} if isinstance(sent, dict) else {}
    return {name: n for name, n in counts.items() if type(n) is int and 0 < n < 10**9} or None


def _errors(status: int, *errors: str) -> HttpResponse:
    return _json({"errors": errors}, status)


def _json(value: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(json.dumps(value), "application/json", status)
