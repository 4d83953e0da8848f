"""A lead tries the annotator's page. Answers are checked as real ones are, and nothing is kept."""

from random import Random
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST, require_safe

from annotation import stages
from annotation.items import active_items
from annotation.markdown import to_html
from annotation.models import Stage
from annotation.records import JSON, ItemRecord
from annotation.tasktypes.base import TaskType
from annotation.views.frame import own_stage
from projects.errors import InputError
from projects.views.access import Role, membership
from projects.views.forms import json_object
from projects.views.policy import FRAMED_BY_SELF


@login_required
@require_safe
@ensure_csrf_cookie
def page(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    stage = own_stage(membership(request, key), stage_key)
    context = {"stage": stage, "trial": True, "framed": "framed" in request.GET}
    response = render(request, "work/page.html", context)
    response["Content-Security-Policy"] = FRAMED_BY_SELF
    return response


@require_POST
def next_task(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    """Speaks as an annotator's route does. A lease is a place in the order of the items."""
    stage = own_stage(membership(request, key, Role.VIEWER), stage_key)
    try:
        return JsonResponse(_turn(stage, json_object(request)))
    except InputError as error:
        return JsonResponse({"errors": getattr(error, "errors", [str(error)])}, status=400)


def _turn(stage: Stage, body: JSON) -> JSON:
    values = body.get("draft") or stages.settings_of(stage)
    options, task_type = stages.read_settings(stage, values)
    most = min(stage.item_count, options.per_annotator or stage.item_count) or 1
    number = min(max(body["lease"], 1), most) if isinstance(body.get("lease"), int) else 1
    if "answer" in body:
        task_type.accept(*_task(stage, task_type, number), body["answer"])
    number += "answer" in body or "skip" in body

    reply: JSON = {"progress": {"answered": number - 1, "most": most}}
    if number > most or "stop" in body:
        reason = "stopped" if "stop" in body else "finished"
        return reply | {"state": "done", "reason": reason, "completed": True, "code": "PREVIEW"}
    item, layout = _task(stage, task_type, number)
    media = reverse("media", args=[stage.study.key, "-"]).removesuffix("-")
    return reply | {
        "state": "task",
        "lease": number,
        "shown": task_type.show(item.visible(media), layout),
        "instructions": to_html(options.instructions or task_type.instructions),
    }


def _task(stage: Stage, task_type: TaskType[Any, Any], number: int) -> tuple[ItemRecord, JSON]:
    found = active_items(stage)[number - 1 : number].first()
    item = found.record if found else task_type.example()
    return item, task_type.arrange(item, Random(number))
