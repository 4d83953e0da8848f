"""The results page's planner: the inputs and people that a comparison needs, and their cost."""

import math
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest

from manyvoices.records import JSON
from manyvoices.stats.power import Pilot
from manyvoices.stats.sample_size import cost

CROWDS = (3, 5, 10, 20, 50, 100, 200, 500)
# Until people have been timed. Simulated annotators take no time.
USUAL_SECONDS = 30


class PowerForm(forms.Form):
    difference = forms.FloatField(label="Difference to detect", min_value=1e-9, max_value=1e15)
    power = forms.IntegerField(label="Chance of detecting it, %", min_value=50, max_value=99)
    seconds = forms.FloatField(label="Seconds a task", min_value=0, max_value=10**6)
    hourly = forms.FloatField(label="Pay an hour", min_value=0, max_value=10**9)
    fee = forms.FloatField(label="Platform's fee, %", min_value=0, max_value=1000)

    def __init__(self, comparisons: dict[int, JSON], data: Any) -> None:
        super().__init__(data)
        names = [(n, f"{x['question']} by {x['factor']}") for n, x in comparisons.items()]
        self.fields["plan"] = forms.TypedChoiceField(label="Comparison", choices=names, coerce=int)
        self.order_fields(["plan"])


@dataclass(frozen=True)
class StudySize:
    people: int
    # For each system.
    inputs: int
    items: int
    judgements: int
    cost: float

    @property
    def tasks_each(self) -> int:
        return math.ceil(self.judgements / self.people)


@dataclass(frozen=True)
class Planner:
    form: PowerForm
    comparison: JSON | None
    sizes: list[StudySize]


def planner(request: HttpRequest, summary: JSON) -> Planner | None:
    """None if the section has no fitted model to plan from."""
    fitted = {x["number"]: x for x in summary.get("comparisons", ()) if x.get("pilot")}
    if not fitted:
        return None
    form = PowerForm(
        fitted, request.GET if "plan" in request.GET else _suggested(fitted[min(fitted)])
    )
    if not form.is_valid():
        return Planner(form, None, [])
    asked, sizes = form.cleaned_data, list[StudySize]()
    pilot = Pilot(**fitted[asked["plan"]]["pilot"])
    for people in CROWDS:
        inputs = pilot.inputs_needed(asked["difference"], people, asked["power"] / 100)
        # A larger crowd is listed only if it saves a twentieth of the work.
        if inputs and (not sizes or inputs < 0.95 * sizes[-1].inputs):
            judgements = (items := inputs * pilot.systems) * pilot.ratings_per_output
            price = cost(judgements, asked["seconds"], asked["hourly"], asked["fee"])
            sizes.append(StudySize(people, inputs, items, judgements, price))
    return Planner(form, fitted[asked["plan"]], sizes)


def _suggested(comparison: JSON) -> JSON:
    """Starts from a smallish difference: 0.3 of the standard deviation of a rating."""
    deviation = math.sqrt(sum(comparison["pilot"]["variances"].values()))
    seconds = round(comparison["seconds"] or 0) or USUAL_SECONDS
    values = {"plan": comparison["number"], "difference": float(f"{0.3 * deviation:.1g}")}
    return values | {"power": 80, "seconds": seconds, "hourly": 12, "fee": 0}
