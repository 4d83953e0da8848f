"""Tells a lead that a study is busy, and keeps their form until it can be sent again."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from projects.studies import StudyBusy, is_busy
from projects.views.access import membership

RETRY_SECONDS = 2


def busy_response(request: HttpRequest, busy: StudyBusy) -> HttpResponse:
    """A page that sends the same request again by itself, or JSON for a script."""
    if request.content_type == "application/json":
        response: HttpResponse = JsonResponse({"errors": [str(busy)]}, status=409)
    else:
        fields = [(name, value) for name, values in request.POST.lists() for value in values]
        response = render(request, "busy.html", {"busy": busy, "fields": fields}, status=409)
    response["Retry-After"] = RETRY_SECONDS
    return response


@login_required
@require_safe
@never_cache
def status(request: HttpRequest, key: str) -> HttpResponse:
    return JsonResponse({"busy": is_busy(membership(request, key).study.key)})
