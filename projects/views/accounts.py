from django import forms
from django.contrib.auth import login, password_validation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from projects import accounts
from projects.views.problems import problem


class SetupForm(forms.Form):
    email = forms.EmailField(
        max_length=254,
        help_text="Your name for signing in. No mail is sent to it.",
        widget=forms.EmailInput({"autocomplete": "username", "autofocus": True}),
    )
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters.",
        validators=[password_validation.validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.may_set_up(token):
        return _spent(request)
    form = SetupForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/setup.html", {"form": form})
    lead = accounts.set_up(token, **form.cleaned_data)
    if lead is None:
        return _spent(request)
    login(request, lead)
    return redirect("studies")


@never_cache
@require_GET
def enter(request: HttpRequest, token: str) -> HttpResponse:
    if lead := accounts.redeem(token):
        login(request, lead)
    elif not request.user.is_authenticated:
        return _spent(request)
    return redirect("studies")


def _spent(request: HttpRequest) -> HttpResponse:
    cause = (
        "It works once, and for a week. If the account exists, sign in. Otherwise start the "
        "server again, and it will print a new link."
    )
    return problem(request, 410, "This link is no longer valid", cause)
