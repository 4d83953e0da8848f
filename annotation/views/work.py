"""The annotator's routes: the page behind a join link, and the request for the next task."""

import json
import logging
from datetime import timedelta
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
from annotation.assignment.turns import Turn
from annotation.markdown import to_html
from annotation.models import Protocol, Stage
from annotation.records import JSON
from annotation.stages import join_path
from annotation.tasktypes.base import InvalidAnswer
from projects import annotators
from projects.errors import InputError
from projects.views.media import serve_media
from projects.views.problems import problem

log = logging.getLogger(__name__)

COOKIE = "manyvoices_annotator"
COOKIE_AGE = timedelta(days=365)
BODIES = (
    'Send {}, {"lease": …, "answer": …} (with "revise": true to change an answer), '
    '{"lease": …, "skip": true}, {"back": true}, {"stop": true} or {"go_on": true}.'
)


@require_safe
@never_cache
@ensure_csrf_cookie
def join(request: HttpRequest, token: str) -> HttpResponse:
    stage = Stage.objects.select_related("study", "current_protocol").filter(token=token).first()
    if stage is None:
        cause = "Part of it may be missing. Copy the whole link, or ask whoever sent it."
        return problem(request, 404, "This link does not lead to a study", cause)
    if stage.state == Stage.State.DRAFT:
        return problem(request, 403, "This study is not open yet", "Try the same link later.")
    try:
        outside = annotators.outside_identity(request.GET)
    except InputError as error:
        return problem(request, 400, "This link cannot be used", str(error))

    known = stage.study.annotators.filter(pseudonym=_pseudonym(request, token))
    annotator = (not outside and known.first()) or annotators.admit(stage.study_id, outside)
    turns.enrol(stage, annotator)
    signed = Signer(salt=token).sign(annotator.pseudonym)
    context = {"stage": stage, "instructions": to_html(stage.protocol.instructions), "pass": signed}
    response = render(request, "work/page.html", context)
    response.set_cookie(
        COOKIE,
        signed,
        max_age=COOKIE_AGE,
        path=join_path(stage),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@require_safe
def instructions(request: HttpRequest, token: str, protocol: int) -> HttpResponse:
    """For a page whose task has another version of the instructions than it was loaded with."""
    version = get_object_or_404(Protocol, stage__token=token, pk=protocol)
    return HttpResponse(to_html(version.instructions))


@require_safe
def media(request: HttpRequest, token: str, name: str) -> HttpResponseBase:
    """For those who came through the link. A name is a hash, known only from a task shown."""
    joined = Stage.objects.filter(enrolments__annotator__pseudonym=_pseudonym(request, token))
    return serve_media(request, get_object_or_404(joined.only("study"), token=token).study_id, name)


@require_POST
def next_task(request: HttpRequest, token: str) -> HttpResponse:
    try:
        desk = sql.find_desk(token, _pseudonym(request, token))
        if desk is None:
            return _errors(403, "You are not signed in to this study. Open its link again.")
        media_url = f"{request.path.removesuffix('next/')}media/"
        return _json(_reply(desk, _take_turn(desk, _body(request)), media_url))
    except InvalidAnswer as error:
        return _errors(400, *error.errors)
    except turns.NotYourLease as error:
        return _errors(404, str(error))
    except turns.Conflict as error:
        return _errors(409, str(error))
    except OperationalError as error:
        log.warning("An annotator's request met a database error: %s", error)
        return _errors(503, "The server could not save that. Send it again.")


def _pseudonym(request: HttpRequest, token: str) -> str:
    """From the cookie, or from the copy of it that an open page sends when the cookie is gone."""
    try:
        return Signer(salt=token).unsign(request.COOKIES.get(COOKIE) or request.headers["X-Pass"])
    except (KeyError, BadSignature):
        return ""


def _body(request: HttpRequest) -> JSON:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InvalidAnswer(f"The body is not a JSON object. {BODIES}")
    flags = ("revise", "skip", "back", "stop", "go_on")
    return {key: value for key, value in body.items() if not (key in flags and value is False)}


def _take_turn(desk: Desk, body: JSON) -> Turn:
    match body:
        case {"lease": bool()}:
            pass
        case {"lease": int(lease), "answer": answer, **rest} if rest in ({}, {"revise": True}):
            return turns.submit(desk, lease, answer, revise=bool(rest))
        case {"lease": int(lease), "skip": True, **rest} if not rest:
            return turns.skip(desk, lease)
        case {"back": True, **rest} if not rest:
            return turns.last_answer(desk)
        case {"stop": True, **rest} if not rest:
            return turns.stop(desk)
        case {"go_on": True, **rest} if not rest:
            return turns.go_on(desk)
        case _ if not body:
            return turns.resume(desk)
    raise InvalidAnswer(BODIES)


def _reply(desk: Desk, turn: Turn, media_url: str) -> JSON:
    most = min(desk.item_count, desk.per_annotator or desk.item_count)
    progress = {"answered": turn.answered, "most": max(most, turn.answered)}
    reply: JSON = {"state": turn.state, "progress": progress}
    if hold := turn.hold:
        shown = hold.task_type.show(hold.item.visible(media_url), hold.layout)
        reply |= {"lease": hold.lease, "shown": shown, "protocol": hold.protocol}
        return reply | ({"answer": turn.sent} if turn.sent else {})

    # Leaving before a set number of tasks is done, or with none done, is not completing.
    completed = turn.answered > 0 and not (
        turn.reason in ("stopped", "paused") and desk.per_annotator
    )
    completed |= turn.reason == "piloted"
    reply |= {"code": desk.completion_code if completed else desk.exit_code, "completed": completed}
    if turn.reason:
        reply["reason"] = turn.reason
    if completed and desk.return_url:
        reply["return_url"] = desk.return_url
    return reply


def _errors(status: int, *errors: str) -> HttpResponse:
    return _json({"errors": errors}, status)


def _json(value: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(json.dumps(value), "application/json", status)
