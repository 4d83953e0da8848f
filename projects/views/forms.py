"""What the lead's forms share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from projects.errors import InputError
from projects.feedback import Feedback
from projects.files.source import Source
from projects.receiving import Received

F = TypeVar("F", bound=forms.Form)


class _Files(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.Field):
    """Any number of files, as `Received`."""

    widget = _Files
    default_error_messages = {"required": "Choose a file first."}

    def to_python(self, value: Any) -> list[Received]:
        return list(value or [])


class FilesForm(forms.Form):
    """For templates/parts/drop.html."""

    upload = _FilesField()


class SourceField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> Source | None:
        upload = super().clean(data, initial)
        try:
            return upload.source() if upload else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def json_object(request: HttpRequest) -> dict[str, Any]:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("The body is not a JSON object.")
    return body


def cleaned(request: HttpRequest, form: type[forms.Form]) -> dict[str, Any]:
    """The values of a small form that has no page of its own. Raises InputError."""
    sent = form(request.POST, request.FILES)
    if not sent.is_valid():
        raise InputError("\n".join(f"{x.label}: {x.errors[0]}" for x in sent if x.errors))
    return sent.cleaned_data


def bound(request: HttpRequest, form: type[F], **options: Any) -> F:
    data = (request.POST, request.FILES) if request.method == "POST" else ()
    return form(*data, **options)


def line(most: int = 200, **options: Any) -> forms.CharField:
    """One line of the user's own text."""
    return forms.CharField(max_length=most, widget=forms.TextInput({"dir": "auto"}), **options)


@contextmanager
def reporting(
    request: HttpRequest, form: forms.Form | None = None, field: str | None = None
) -> Iterator[Feedback]:
    """Shows a refusal in the form, or else on the next page, and notes on the next page.

    After a refusal the view goes on below the block.
    """
    feedback = Feedback()
    try:
        yield feedback
    except InputError as error:
        cause = str(error)
        if form is None:
            messages.error(request, cause[0].upper() + cause[1:])
        else:
            form.add_error(field, cause)
    else:
        for note in feedback.notes:
            messages.warning(request, note)
