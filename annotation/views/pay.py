"""A stage's pay: its rate, bonuses, lists to paste, and Prolific's demographics."""

import secrets
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.crowd import repeat_visitors, rewards
from annotation.lineage import result_cache
from annotation.models import Link, Payment, Stage
from annotation.payments import bonuses, lists
from annotation.payments.money import read_amount
from annotation.payments.payroll import payees
from annotation.payments.prolific import payments
from annotation.payments.prolific.demographics import join_demographics
from annotation.payments.rates import Rates, currencies
from annotation.payments.timesheets import TIMESHEET, cached_timesheet, later_judgements
from annotation.views.page_context import page_of, study_page, task_stage_or_404
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from projects.views.access import Role, membership
from projects.views.forms import SourceField, clean_form, csv_download, line_field, show_errors


class BonusForm(forms.Form):
    amount = forms.CharField(
        label="Amount for each",
        required=False,
        widget=forms.TextInput({"inputmode": "decimal"}),
        help_text="Such as 0.50.",
    )
    currency = forms.CharField(required=False, widget=forms.HiddenInput)
    who = forms.CharField(
        label="For whom",
        required=False,
        widget=forms.Textarea({"dir": "auto", "placeholder": "Everybody who completed"}),
        help_text="A pseudonym or id a line. A line may have its own amount, after a comma.",
    )
    reason = line_field(help_text="For your team. Annotators do not see it.")
    batch = forms.SlugField(max_length=64, widget=forms.HiddenInput)

    def offer_currencies(self, currencies: list[str]) -> None:
        """Asks for the currency only if the stage has paid in several."""
        self.fields["amount"].help_text = f"Such as 0.50, in {' or '.join(currencies)}."
        self.initial["currency"] = currencies[0] if currencies else ""
        if len(currencies) > 1:
            self.fields["currency"].widget = forms.Select(choices=[(x, x) for x in currencies])


class DemographicsForm(forms.Form):
    demographics = SourceField(label="Prolific's demographic export")


def parse_ids(text: str) -> list[int]:
    """Reads the primary keys that a page's button sends, with spaces between them."""
    if not (words := text.split()) or not all(x.isdecimal() and len(x) < 19 for x in words):
        raise InputError("the page was out of date. Try again.")
    return list(map(int, words))


def payment_history(stage: Stage, **filters: Any) -> list[tuple[Payment, str]]:
    sent = stage.payments.filter(**filters).exclude(state=Payment.State.PROPOSED)
    return [(payment, payments.describe(payment)) for payment in sent]


@login_required
def pay(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    role = Role.EDITOR if "csv" in request.GET else None
    member = membership(request, key, role, changing=request.method == "POST")
    stage = task_stage_or_404(member, stage_key)
    form = BonusForm(initial={"batch": secrets.token_hex(16)})
    if request.method == "POST" and "batch" in request.POST:
        if (form := BonusForm(request.POST)).is_valid():
            with show_errors(request, form):
                bonuses.give(stage, **form.cleaned_data)
                messages.success(request, "The bonuses are due. Nothing has been paid yet.")
                return redirect("pay", key, stage_key)
    elif request.method == "POST":
        with show_errors(request) as feedback:
            messages.success(request, _handle_post(request, stage, feedback))
        return redirect("pay", key, stage_key)

    if "csv" in request.GET:
        return csv_download(f"{key}-{stage_key}-pay.csv", lists.payroll_rows(stage, payees(stage)))
    later = later_judgements(stage, timesheet := cached_timesheet(stage))
    if result_cache.has_more(later, result_cache.LARGE):
        job = TIMESHEET.latest_job(stage)
        if not (job and job.error and "after" in request.GET):
            job = TIMESHEET.enqueue(stage)
        # Outdated amounts are never shown, so the page waits for a job that is far behind.
        if result_cache.has_more(later, 2 * result_cache.LARGE):
            figures = result_cache.CachedValue[None](None, stale=True, job=job)
            return study_page(
                request, member, "payments/waiting.html", stage=stage, figures=figures
            )
    people = payees(stage, timesheet)
    all_rates = [Rates(stage, people, currency) for currency in currencies(stage, people)]
    rates, completed = all_rates[0], sum(x.completed for x in people)
    targets = [[*each.minimums, *each.recommended] for each in all_rates]
    if rates.known and (wanted := request.GET.get("rate")):
        with show_errors(request):
            targets[0].append(rates.target("Your rate", read_amount(wanted, rates.currency)))
    form.offer_currencies(paid_in := [each.currency for each in all_rates if each.currency])
    page = page_of(request, people)
    links = stage.links.filter(kind=Link.Kind.PLATFORM, settings__platform="prolific")
    batches = bonuses.due_bonuses(stage).values("batch", "reason", "currency")
    context = {
        "stage": stage,
        "rates": rates,
        "rates_and_targets": list(zip(all_rates, targets, strict=True)),
        "currencies": paid_in,
        "completed": completed,
        "unstated": sum(reward.amount is None for x in people for reward in x.rewards),
        "may_return": sum(rewards.may_be_invited_back(x.enrolment) for x in people),
        "alike": repeat_visitors.suspected_duplicates(stage),
        "page": page,
        "groups": [(done, list(group)) for done, group in groupby(page, lambda x: x.completed)],
        "apart": len(people) - completed,
        "history": payment_history(stage),
        "sheets": lists.payment_lists(people),
        "links": [x for x in links.select_related("listing") if x.live or hasattr(x, "listing")],
        "batches": batches.annotate(n=Count("pk"), sum=Sum("amount"), at=Min("pk")).order_by("at"),
        "form": form,
        "demographics": DemographicsForm(),
    }
    return study_page(request, member, "payments/pay.html", **context)


def _handle_post(request: HttpRequest, stage: Stage, feedback: ProgressReporter) -> str:
    """Does what the pressed button asks, and returns the message to show."""
    match request.POST.dict():
        case {"top_up": str(pay)}:
            bonuses.top_up(stage, pay, request.POST.get("currency", ""))
            return "The top-ups are due as bonuses. Nothing has been paid yet."
        case {"invite_back": _}:
            people = bonuses.counted_people(rewards.invite_back(stage))
            return f"Invited {people} back. Tell them, or open a new batch to them."
        case {"state_missing": _} if stage.terms.reward is not None:
            people = bonuses.counted_people(rewards.fill_missing_amounts(stage))
            return f"Recorded the reward for {people}."
        case {"take_back": str(batch)} if batch.isprintable():
            bonuses.take_back(stage, batch)
            return "Those bonuses are no longer due."
        case {"mark_paid": str(ids)}:
            payments.mark_paid(stage, parse_ids(ids))
            return "Those bonuses are marked as paid."
        case {"not_paid": str(number)}:
            payments.settle(stage, parse_ids(number)[0], paid=False)
            return "Those bonuses are due again."
    source = clean_form(request, DemographicsForm)["demographics"]
    count = join_demographics(stage.study, source, feedback)
    return f"Joined the demographics of {bonuses.counted_people(count)}."
