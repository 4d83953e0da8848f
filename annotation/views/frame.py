"""What the pages of a study and of a stage start from."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.models import Stage
from projects.models import Membership

PAGE_SIZE = 50


def own_stage(member: Membership, key: str) -> Stage:
    related = ("source", "main_round", "current_round", "current_protocol")
    return get_object_or_404(member.study.stages.select_related(*related), key=key)


def study_page(
    request: HttpRequest, member: Membership, template: str, **context: Any
) -> HttpResponse:
    return render(request, template, {"member": member, "study": member.study, **context})


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
