"""A study as a whole: its title, copies of it, archiving and deleting."""

import tempfile

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation import deleting, packing
from annotation.views.frame import study_page
from projects.models import Study
from projects.studies import describe_study
from projects.views.access import Role, membership
from projects.views.forms import bound, cleaned, line, reporting


class TitleForm(forms.Form):
    title = line(help_text="Annotators see it too.")


class AboutForm(TitleForm):
    description = line(1000, required=False, help_text="For your team, in the list of studies.")


@login_required
def manage(request: HttpRequest, key: str) -> HttpResponse:
    member = membership(request, key)
    form = bound(request, AboutForm, initial=vars(member.study))
    if form.is_valid():
        describe_study(member.study, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("manage", key)
    return study_page(request, member, "studies/manage.html", form=form)


@login_required
@require_POST
def clone(request: HttpRequest, key: str) -> HttpResponse:
    member = membership(request, key, Role.EDITOR)
    with reporting(request):
        title = cleaned(request, TitleForm)["title"]
        return redirect("study", packing.start_clone(member.study, title, member.lead).key)
    return redirect("manage", key)


@login_required
@require_safe
def study_file(request: HttpRequest, key: str) -> FileResponse:
    return packed(membership(request, key, Role.EDITOR).study)


def packed(study: Study) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    packing.pack(study, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{study.key}-study.zip")


@login_required
@require_POST
def archive(request: HttpRequest, key: str) -> HttpResponse:
    deleting.set_archived(membership(request, key, Role.OWNER).study, "restore" not in request.POST)
    return redirect("manage", key)


@login_required
@require_POST
def delete(request: HttpRequest, key: str) -> HttpResponse:
    study = membership(request, key, Role.OWNER).study
    with reporting(request):
        deleting.delete_study(study, request.POST.get("confirm", ""))
        messages.success(request, f"“{study.title}” is deleted.")
        return redirect("studies")
    return redirect("manage", key)
