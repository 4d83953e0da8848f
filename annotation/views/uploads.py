"""The lead's forms that take a file of judgements from elsewhere, or of outputs."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.commonsense.protoqa import read_reference
from annotation.outputs import add_outputs
from projects.feedback import Feedback
from projects.files.source import Source
from projects.jobs.queue import enqueue
from projects.models import Study
from projects.studies import start_study
from projects.views.access import membership, signed_in
from projects.views.forms import SourceField, bound, line, reporting


class IngestForm(forms.Form):
    file = SourceField(
        label="Answers",
        help_text="JSON Lines in ProtoQA's layout: each question with its raw answers, and its "
        "clusters if it has any.",
    )


class ImportStudyForm(IngestForm):
    title = line()
    field_order = ["title"]


class OutputsForm(forms.Form):
    file = SourceField(
        label="Outputs",
        help_text="A table with the columns item and answer, and optionally count, system and "
        "cluster. Or ProtoQA's JSON, which lists the answers for each question's id.",
    )
    stage = forms.ChoiceField(label="For the questions of")
    system = forms.CharField(
        label="System's name",
        max_length=200,
        required=False,
        help_text="Leave it empty to use the system column, or else the file's name.",
        widget=forms.TextInput({"dir": "auto"}),
    )
    replace = forms.BooleanField(label="Replace earlier outputs of this system", required=False)


@login_required
def import_study(request: HttpRequest) -> HttpResponse:
    def create(values: dict[str, Any], feedback: Feedback) -> Study:
        read_reference(values["file"], Feedback())  # A bad file must leave no study behind.
        return _queue_ingest(start_study(values["title"], signed_in(request)), values["file"])

    return _form_page(request, bound(request, ImportStudyForm), create, "studies/import.html")


@login_required
def ingest(request: HttpRequest, key: str) -> HttpResponse:
    study = membership(request, key, changing=True).study

    def add(values: dict[str, Any], feedback: Feedback) -> Study:
        read_reference(values["file"], Feedback())
        return _queue_ingest(study, values["file"])

    return _form_page(request, bound(request, IngestForm), add, "studies/import.html", study)


@login_required
def outputs(request: HttpRequest, key: str) -> HttpResponse:
    study = membership(request, key, changing=True).study
    form = bound(request, OutputsForm)
    choices = [(x.key, x.title) for x in study.stages.all() if x.task_type.takes_outputs]
    if len(choices) > 1:
        form.fields["stage"] = forms.ChoiceField(label=form.fields["stage"].label, choices=choices)
    else:
        del form.fields["stage"]

    def add(values: dict[str, Any], feedback: Feedback) -> Study:
        system, stage = values["system"], values.get("stage")
        names = add_outputs(study, values["file"], feedback, system, stage, values["replace"])
        messages.success(request, f"Added the outputs of {', '.join(names)}.")
        return study

    return _form_page(request, form, add, "studies/outputs.html", study)


def _queue_ingest(study: Study, source: Source) -> Study:
    enqueue(study, "ingest", f"Bringing in {source.name}", source.content, name=source.name)
    return study


def _form_page(
    request: HttpRequest,
    form: forms.Form,
    act: Callable[[dict[str, Any], Feedback], Study],
    template: str,
    study: Study | None = None,
) -> HttpResponse:
    if form.is_valid():
        with reporting(request, form, "file") as feedback:
            return redirect("study", act(form.cleaned_data, feedback).key)
    return render(request, template, {"form": form, "study": study})
