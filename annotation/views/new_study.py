"""Starting a study: from a recipe, a study file or an export."""

from dataclasses import replace

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.export_format.rebuild_study import start_rebuilding
from annotation.studyfile import recipes
from annotation.studyfile.loader import create_from_plan
from annotation.studyfile.reader import read_zipped_study
from annotation.tasktypes.material import MaterialTask
from annotation.uploads import item_uploads
from manyvoices.files.bundles import Archive
from projects.views.access import current_lead
from projects.views.forms import FilesForm, bind_form, line_field, show_errors


class NewStudyForm(forms.Form):
    recipe = forms.ChoiceField(choices=lambda: [(name, name) for name in recipes.names()])
    title = line_field(help_text="Annotators see it too.")
    key = line_field(
        64, required=False, help_text="Names the study in addresses and commands, for good."
    )


@login_required
def new_study(request: HttpRequest) -> HttpResponse:
    first = next((name for group in recipes.groups().values() for name in group), None)
    form = bind_form(request, NewStudyForm, initial={"recipe": first})
    if form.is_valid():
        with show_errors(request, form) as feedback:
            examples = "examples" in request.POST
            plan = recipes.plan(form.cleaned_data["recipe"], examples)
            plan = replace(plan, title=form.cleaned_data["title"], description="")
            if form.cleaned_data["recipe"] == recipes.BLANK.name and not examples:
                plan = replace(plan, stages=[])
            key = form.cleaned_data["key"]
            study = create_from_plan(plan, current_lead(request), feedback, key)
            if not plan.stages:
                return redirect("design", study.key)
            to_edit = [
                x for x in plan.stages if not (examples and isinstance(x.task_type, MaterialTask))
            ]
            return redirect(
                "builder" if examples else "add_items", study.key, to_edit[0].options.key
            )
    groups = {
        heading: [(name, title, recipes.plan(name, False)) for name, title in group.items()]
        for heading, group in recipes.groups().items()
    }
    return render(request, "builder/new.html", {"form": form, "shelves": groups})


@login_required
def rebuild(request: HttpRequest) -> HttpResponse:
    form = bind_form(request, FilesForm)
    if form.is_valid():
        with show_errors(request, form, "upload") as feedback:
            with item_uploads.as_zips(form.cleaned_data["upload"]) as zips:
                if job := start_rebuilding(zips, current_lead(request)):
                    return redirect("study", job.study.key)
                plan = read_zipped_study(Archive(item_uploads.NAME, zips), feedback)
            return redirect("study", create_from_plan(plan, current_lead(request), feedback).key)
    return render(request, "builder/rebuild.html", {"form": form})
