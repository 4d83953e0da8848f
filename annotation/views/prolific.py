"""The page of a link's study on Prolific. Requests use the token of the lead who is looking."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.models import Link, Payment
from annotation.payments.bonuses import counted_people
from annotation.payments.money import PENNY, total
from annotation.payments.prolific import (
    completion_codes,
    listing,
    payments,
    proposals,
    reconciliation,
    screening,
)
from annotation.views.page_context import study_page, task_stage_or_404
from annotation.views.pay import parse_ids, payment_history
from annotation.views.prolific_forms import CodesForm, DraftForm, PlacesForm, SlotsForm
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from projects.models import Lead, Membership
from projects.prolific import credentials, responses, service
from projects.prolific.client import ProlificClient
from projects.views.access import Role, membership, origin
from projects.views.forms import clean_form, show_errors
from projects.views.outside_waits import outside_wait

Kind, State = Payment.Kind, Payment.State
_ACCEPTED: dict[str, str] = {
    Kind.PUBLISH: "The study is published.",
    Kind.PLACES: "The places are added.",
    Kind.SLOTS: "The screen-outs are added.",
    Kind.APPROVE: "Prolific has begun to approve them. Reconcile again to see how far it is.",
    Kind.BONUSES: "Prolific has accepted the bonuses, and pays them in the background.",
}


@never_cache
@login_required
def prolific(request: HttpRequest, key: str, stage_key: str, link_id: int) -> HttpResponse:
    member = membership(request, key, Role.EDITOR, changing=request.method == "POST")
    stage = task_stage_or_404(member, stage_key)
    links = stage.links.filter(kind=Link.Kind.PLATFORM, settings__platform="prolific")
    link = get_object_or_404(links, pk=link_id)
    here = reverse("prolific", args=[key, stage_key, link_id])
    context: dict[str, Any] = {"here": here}
    if "create" in request.POST:
        context["form"] = form = DraftForm(stage, request.POST)
        if form.is_valid():
            with show_errors(request, form), _client(member.lead) as client:
                listing.create(link, client, origin(request), **form.cleaned_data)
                return redirect(here)
    elif "update_codes" in request.POST:
        context["codes_form"] = codes_form = CodesForm(stage, request.POST)
        if codes_form.is_valid():
            with show_errors(request), _client(member.lead) as client:
                listing.update_codes(link, client, **codes_form.cleaned_data)
                messages.success(request, "The draft's codes are updated.")
                return redirect(here)
    elif request.method == "POST":
        with show_errors(request) as feedback:
            if proposed := _handle_post(request, link, member.lead, feedback):
                return redirect(f"{here}?confirm={proposed.pk}")
        return redirect(here)
    return _page(request, member, link, **context)


@contextmanager
def _client(lead: Lead) -> Iterator[ProlificClient]:
    with outside_wait(), credentials.client_for(lead) as client:
        yield client


def _handle_post(
    request: HttpRequest, link: Link, lead: Lead, feedback: ProgressReporter
) -> Payment | None:
    """Does what the pressed button asks. Returns a payment if the lead must confirm one."""
    sent = request.POST
    if number := sent.get("paid") or sent.get("not_paid"):
        payments.settle(link.stage, parse_ids(number)[0], "paid" in sent)
        messages.success(request, f"Those bonuses are {'paid' if 'paid' in sent else 'due again'}.")
        return None
    if "disconnect" in sent:
        listing.disconnect(link)
        return None
    with _client(lead) as client:
        match sent.get("do"):
            case "publish":
                return proposals.propose_publication(link, client)
            case "places":
                return proposals.propose_places(
                    link, client, clean_form(request, PlacesForm)["places"]
                )
            case "slots":
                return proposals.propose_slots(
                    link, client, clean_form(request, SlotsForm)["slots"]
                )
            case "screen_out_bonus":
                given = counted_people(
                    proposals.bonus_for_screen_outs(link, client, sent.get("amount", ""))
                )
                messages.success(request, f"A bonus is due to {given}. Nothing has been paid yet.")
            case "approve":
                return proposals.propose_approval(link, client, sent.getlist("also"), feedback)
            case "bonuses":
                return proposals.propose_bonuses(link, client, feedback)
            case "pause" | "resume" as action:
                listing.set_running(link, client, action == "resume")
            case "connect":
                listing.connect(link, client, sent.get("study", "").strip())
            case _:
                _report_outcome(
                    request, payments.send(link, parse_ids(sent.get("confirm", ""))[0], client)
                )
    return None


def _report_outcome(request: HttpRequest, payment: Payment) -> None:
    if payment.state == State.DONE:
        messages.success(request, _ACCEPTED[payment.kind])
    elif payment.state == State.FAILED:
        raise InputError("that payment did not go through, and is not sent again. Start again.")
    elif payment.kind != Kind.BONUSES:  # The page has its own notice for unsettled bonuses.
        raise InputError("Prolific did not answer, so the outcome is unknown. Check it below.")


def _page(request: HttpRequest, member: Membership, link: Link, **context: Any) -> HttpResponse:
    stage = link.stage
    context |= {"stage": stage, "link": link, "currency": stage.terms.currency}
    proposed = link.payments.filter(state=State.PROPOSED, actor=member.lead.email)
    if payment := next((x for x in proposed if str(x.pk) == request.GET.get("confirm")), None):
        context |= {"payment": payment, "total": payment.amount + (payment.fees or 0)}
        terms = payment.plan["terms"]
        context["reward"] = terms["reward"] * PENNY
        if slots := payment.count if payment.kind == Kind.SLOTS else terms.get("slots"):
            each = terms["screen_out_reward"] * PENNY
            context["screen_outs"] = {"count": slots, "each": each, "amount": slots * each}
        context["amount"] = payment.amount - context.get("screen_outs", {}).get("amount", 0)
        return study_page(request, member, "payments/confirm.html", **context)

    unknown = list(link.payments.filter(kind=Kind.BONUSES, state=State.UNKNOWN))
    context |= {
        "ready": service.is_on() and credentials.has_token(member.lead),
        "connected": listing.prolific_study_id(link),
        "unknown": unknown,
        "history": payment_history(stage, link=link),
    }
    if not context["connected"]:
        context.setdefault("form", DraftForm(stage))
    elif context["ready"]:
        with show_errors(request), _client(member.lead) as client:
            study = listing.study_of(link, client)
            context |= _study_context(link, study)
            if study.status == "unpublished":
                context.setdefault("codes_form", _codes_form(link, study))
            else:
                found = reconciliation.reconcile(link, client)
                context |= _submissions_context(link, study, found)
                context["found"] = found if "reconcile" in request.GET else None
            for checked in (x for x in unknown if str(x.pk) == request.GET.get("check")):
                evidence = reconciliation.bonus_evidence(checked, link, client)
                context |= {"checked": checked, "evidence": evidence}
    return study_page(request, member, "payments/prolific.html", **context)


def _study_context(link: Link, study: responses.ProlificStudy) -> dict[str, Any]:
    currency = study.currency or link.stage.terms.currency
    everybody = reconciliation.prolific_payees(link).values()
    owed = [amount for person in everybody if (amount := person.owed(currency))]
    return {
        "listed": study,
        "currency": currency,
        "reward": study.reward * PENNY,
        "doubts": listing.discrepancies(link, study),
        "owed": total(owed),
        "owed_to": len(owed),
        "screen_out": screening.custom_screening(link, study),
        "by_bonus": screening.promises_bonus(link, study),
        "codes_need_update": (
            screening.would_go_unpaid(link, study) or completion_codes.paid_in_full(link, study)
        ),
    }


def _codes_form(link: Link, study: responses.ProlificStudy) -> CodesForm:
    form = CodesForm(link.stage, places=study.places)
    if pay := screening.custom_screening(link, study):
        form.initial.update(screen_out_amount=f"{pay.amount:.2f}", slots=pay.slots)
    elif screening.promises_bonus(link, study):
        form.initial["screen_out_by"] = "bonus"
    return form


def _submissions_context(
    link: Link, study: responses.ProlificStudy, found: reconciliation.Reconciliation
) -> dict[str, Any]:
    pay = screening.custom_screening(link, study)
    return {
        "reconciliation": found,
        "unearned_cost": len(found.unearned) * study.reward * PENNY,
        "free_places": listing.free_places(study, found.submissions),
        "slots_used": screening.slots_used(found.submissions),
        "out_of_slots": screening.out_of_slots(link, study, found.submissions),
        "screen_out_bonus": pay.amount if pay else screening.suggested_amount(link.stage),
    }
