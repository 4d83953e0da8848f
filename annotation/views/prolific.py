"""A link's study on Prolific, through the token of whoever is looking."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.models import Link, Payment
from annotation.paying import listing, payments, proposing, reconciling
from annotation.paying.money import PENNY, total
from annotation.views.frame import asking_stage, study_page
from annotation.views.paying import history, numbers
from projects.errors import InputError
from projects.feedback import Feedback
from projects.models import Lead, Membership
from projects.prolific import credentials, service
from projects.prolific.client import Client
from projects.views.access import Role, membership, origin
from projects.views.forms import cleaned, line, reporting

Kind, State = Payment.Kind, Payment.State
_ACCEPTED: dict[str, str] = {
    Kind.PUBLISH: "The study is published.",
    Kind.PLACES: "The places are added.",
    Kind.APPROVE: "Prolific has begun to approve them. Reconcile again to see how far it is.",
    Kind.BONUSES: "Prolific has accepted the bonuses, and pays them in the background.",
}


class PlacesForm(forms.Form):
    places = forms.IntegerField(label="Places", min_value=1, max_value=100_000)


class DraftForm(PlacesForm):
    name = line(help_text="Participants see it in their list of studies.")
    description = forms.CharField(max_length=10_000, widget=forms.Textarea({"dir": "auto"}))
    project = line(label="Id of the project on Prolific", required=False)
    field_order = ["name", "description"]


@never_cache
@login_required
def prolific(request: HttpRequest, key: str, stage_key: str, link_id: int) -> HttpResponse:
    member = membership(request, key, Role.EDITOR, changing=request.method == "POST")
    stage = asking_stage(member, stage_key)
    links = stage.links.filter(kind=Link.Kind.PLATFORM, settings__platform="prolific")
    link = get_object_or_404(links, pk=link_id)
    here = reverse("prolific", args=[key, stage_key, link_id])
    usual = {"name": stage.study.title, "description": stage.terms.about}
    form = DraftForm(initial=usual | {"places": listing.places_needed(stage)})
    if "create" in request.POST:
        if (form := DraftForm(request.POST)).is_valid():
            with reporting(request, form), credentials.client_for(member.lead) as client:
                listing.create(link, client, origin(request), **form.cleaned_data)
                return redirect(here)
    elif request.method == "POST":
        with reporting(request) as feedback:
            if proposed := _act(request, link, member.lead, feedback):
                return redirect(f"{here}?confirm={proposed.pk}")
        return redirect(here)
    return _page(request, member, link, here=here, form=form)


def _act(request: HttpRequest, link: Link, lead: Lead, feedback: Feedback) -> Payment | None:
    """Returns a payment that is yet to be confirmed."""
    sent = request.POST
    if number := sent.get("paid") or sent.get("not_paid"):
        payments.settle(link.stage, numbers(number)[0], "paid" in sent)
        messages.success(request, f"Those bonuses are {'paid' if 'paid' in sent else 'due again'}.")
        return None
    if "disconnect" in sent:
        listing.disconnect(link)
        return None
    with credentials.client_for(lead) as client:
        match sent.get("do"):
            case "publish":
                return proposing.publishing(link, client)
            case "places":
                return proposing.more_places(link, client, cleaned(request, PlacesForm)["places"])
            case "approve":
                return proposing.approving(link, client, sent.getlist("also"), feedback)
            case "bonuses":
                return proposing.paying_bonuses(link, client, feedback)
            case "pause" | "resume" as action:
                listing.set_running(link, client, action == "resume")
            case "connect":
                listing.connect(link, client, sent.get("study", "").strip())
            case _:
                _tell(request, payments.send(link, numbers(sent.get("confirm", ""))[0], client))
    return None


def _tell(request: HttpRequest, payment: Payment) -> None:
    if payment.state == State.DONE:
        messages.success(request, _ACCEPTED[payment.kind])
    elif payment.state == State.FAILED:
        raise InputError("that payment did not go through, and is not sent again. Start again.")
    elif payment.kind != Kind.BONUSES:  # For those the page has a card, until they are settled.
        raise InputError("Prolific did not answer, so the outcome is unknown. Check it below.")


def _page(request: HttpRequest, member: Membership, link: Link, **context: Any) -> HttpResponse:
    stage = link.stage
    context |= {"stage": stage, "link": link, "currency": stage.terms.currency}
    own = link.payments.filter(state=State.PROPOSED, actor=member.lead.email)
    if payment := next((x for x in own if str(x.pk) == request.GET.get("confirm")), None):
        context |= {"payment": payment, "total": payment.amount + (payment.fees or 0)}
        context["reward"] = payment.plan["terms"]["reward"] * PENNY
        return study_page(request, member, "paying/confirm.html", **context)

    unknown = list(link.payments.filter(kind=Kind.BONUSES, state=State.UNKNOWN))
    context |= {
        "ready": service.is_on() and credentials.has_token(member.lead),
        "connected": listing.outside_id(link),
        "unknown": unknown,
        "history": history(stage, link=link),
    }
    if context["ready"] and context["connected"]:
        with reporting(request), credentials.client_for(member.lead) as client:
            context |= _live(link, client)
            if "reconcile" in request.GET:
                context["found"] = reconciling.reconcile(link, client)
            for each in (x for x in unknown if str(x.pk) == request.GET.get("check")):
                context |= {"checked": each, "evidence": reconciling.evidence(each, link, client)}
    return study_page(request, member, "paying/prolific.html", **context)


def _live(link: Link, client: Client) -> dict[str, Any]:
    study = listing.study_of(link, client)
    owed = [x.owed for x in reconciling.from_prolific(link).values() if x.due]
    return {
        "listed": study,
        "reward": study.reward * PENNY,
        "doubts": listing.doubts(link, study),
        "owed": total(owed),
        "owed_to": len(owed),
    }
