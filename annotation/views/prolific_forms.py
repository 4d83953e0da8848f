"""The forms on the page of a link's study on Prolific."""

from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from annotation.models import Stage
from annotation.payments.money import money, read_amount
from annotation.payments.prolific import listing, screening
from annotation.payments.prolific.screening import ScreenOutPay
from manyvoices.errors import InputError
from projects.views.forms import line_field

MAX_PLACES = 100_000


class PlacesForm(forms.Form):
    places = forms.IntegerField(label="Places", min_value=1, max_value=MAX_PLACES)


class SlotsForm(forms.Form):
    slots = forms.IntegerField(label="Screen-outs", min_value=1, max_value=MAX_PLACES)


class CodesForm(forms.Form):
    """Asks how people who are screened out are paid, and cleans that to one `screen_out` value."""

    screen_out_by = forms.ChoiceField(
        choices=[("prolific", "prolific"), ("bonus", "bonus")], required=False, initial="prolific"
    )
    screen_out_amount = forms.CharField(
        label="Pay for each", required=False, widget=forms.TextInput({"inputmode": "decimal"})
    )
    slots = forms.IntegerField(
        label="Most people to pay",
        required=False,
        min_value=1,
        max_value=MAX_PLACES,
        help_text="At this number the study pauses, and you can add more.",
    )

    def __init__(self, stage: Stage, data: QueryDict | None = None, places: int = 0) -> None:
        super().__init__(data)
        self.terms, self.grounds = stage.terms, screening.screen_out_reasons(stage)
        self.least = screening.minimum_amount(self.terms.currency)
        self.suggested = screening.suggested_amount(stage)
        self.default_places = places or listing.places_needed(stage)
        self.initial.update(screen_out_amount=f"{self.suggested:.2f}", slots=self.default_places)
        least = money(self.least, self.terms.currency)
        self.fields["screen_out_amount"].help_text = f"At least {least} for each minute."

    def screen_out_fields(self) -> list[forms.BoundField]:
        return [self["screen_out_amount"], self["slots"]]

    def clean(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        by, amount, slots = (values.pop(name, None) for name in CodesForm.base_fields)
        values["screen_out"] = None
        if self.grounds and by == "bonus":
            values["screen_out"] = ScreenOutPay()
        elif self.grounds:
            try:
                slots = slots or values.get("places") or self.default_places
                values["screen_out"] = ScreenOutPay(self._checked_amount(amount), slots)
            except InputError as error:
                self.add_error("screen_out_amount", str(error))
        return values

    def _checked_amount(self, text: str | None) -> Decimal:
        currency, reward = self.terms.currency, self.terms.reward or Decimal(0)
        amount = read_amount(text, currency) if text else self.suggested
        if not self.least <= amount < reward:
            raise InputError(
                f"Prolific takes at least {money(self.least, currency)}, "
                f"and less than the reward of {money(reward, currency)}."
            )
        return amount


class DraftForm(CodesForm, PlacesForm):
    name = line_field(help_text="Participants see it in their list of studies.")
    description = forms.CharField(
        max_length=10_000,
        widget=forms.Textarea({"dir": "auto"}),
        help_text="In Markdown. Prolific shows links and tables as plain text.",
    )
    project = line_field(label="Id of the project on Prolific", required=False)

    def __init__(self, stage: Stage, data: QueryDict | None = None) -> None:
        super().__init__(stage, data)
        self.initial.update(
            name=stage.study.title, description=stage.terms.about, places=self.default_places
        )

    def study_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("name", "description", "places", "project")]
