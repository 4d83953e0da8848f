"""The page where the operator switches Prolific on, and each lead enters their token for it."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from projects.models import ProlificToken
from projects.prolific import credentials, service
from projects.views.access import current_lead
from projects.views.forms import show_errors


@sensitive_post_parameters()
@sensitive_variables()
@login_required
def account(request: HttpRequest) -> HttpResponse:
    lead = current_lead(request)
    if request.method != "POST":
        context = {
            "on": service.is_on(),
            "by_variable": service.set_by_variable(),
            "entered": ProlificToken.objects.filter(lead=lead).values("created").first(),
        }
        return render(request, "payments/account.html", context)
    with show_errors(request):
        if "switch" in request.POST:
            if not lead.is_operator:
                raise PermissionDenied("Only the server's operator can do that.")
            service.switch(request.POST["switch"] == "on")
        elif "forget" in request.POST:
            credentials.remove_token(lead)
            messages.success(request, "Your token is removed. Revoke it on Prolific too.")
        else:
            service.address()
            credentials.save_token(lead, request.POST.get("token", ""))
            messages.success(request, "Your token is saved.")
    return redirect("prolific_account")
