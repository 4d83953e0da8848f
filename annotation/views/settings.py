"""A stage's settings page. Its fields and their rules are those that a study file has."""

from typing import Any, Literal, TypeVar, get_args, get_origin

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from annotation import stages
from annotation.models import Stage
from annotation.studyfile import StageOptions
from projects.views.access import membership

M = TypeVar("M", bound=BaseModel)


@login_required
def stage_settings(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    study = membership(request, key).study
    stage = get_object_or_404(study.stages, key=stage_key)
    kind = type(stage.task_type)
    own = stage.task_type.settings_model
    form = forms.Form(request.POST if request.method == "POST" else None, initial=_current(stage))
    for name, declared in (StageOptions.model_fields | own.model_fields).items():
        form.fields[name] = _field(name, declared)

    if form.is_valid():
        options, settings = _validated(form, StageOptions), _validated(form, own)
        if options and settings:
            stages.configure(stage, options, kind(settings.model_dump(by_alias=True)))
            messages.success(request, f"Saved the settings of “{stage.title}”.")
            return redirect("study", key)
    return render(request, "studies/settings.html", {"form": form, "study": study, "stage": stage})


def _current(stage: Stage) -> dict[str, Any]:
    elsewhere = {"instructions": stage.protocol.instructions, "per_item": stage.round.per_item}
    return {**vars(stage), **elsewhere, **stage.protocol.settings}


def _field(name: str, declared: FieldInfo) -> forms.Field:
    label, types = declared.description, get_args(declared.annotation) or (declared.annotation,)
    if get_origin(declared.annotation) is Literal:
        return forms.ChoiceField(label=label, choices=[(x, x.replace("_", " ")) for x in types])
    if bool in types:
        return forms.BooleanField(label=label, required=False)
    required = name not in ("per_annotator", "return_url")
    if str in types:
        widget = forms.Textarea if name == "instructions" else forms.TextInput
        return forms.CharField(label=label, required=required, widget=widget({"dir": "auto"}))
    return (forms.IntegerField if int in types else forms.FloatField)(
        label=label, required=required
    )


def _validated(form: forms.Form, model: type[M]) -> M | None:
    values = {name: form.cleaned_data[name] for name in model.model_fields}
    # Browsers send CRLF, which would make an untouched text a new protocol version.
    values = {k: v.replace("\r\n", "\n") if isinstance(v, str) else v for k, v in values.items()}
    try:
        return model.model_validate(values)
    except ValidationError as error:
        for fault in error.errors():
            field = str(fault["loc"][0]) if fault["loc"] else None
            form.add_error(field, f"{fault['msg'].removeprefix('Value error, ')}.")
        return None
