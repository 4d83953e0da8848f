"""The one rule by which a figure is written on a page, in a table, on a chart and in a sentence.

The rule depends on the measure alone. Imports no Django.
"""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from manyvoices.inference.common_items import OWN_ITEMS

# The endings of measures that are about another measure.
_ROLES = ("baseline", "ceiling", "difference", "p")
_SHARES = re.compile(
    r"(.*_)?share|prevalence(_.*)?|(raw|self|judge)_agreement|order_consistency|topic_achieved"
    r"|(group|item|answer_only)_accuracy|positive_f1|misorder_rate|.*_same_unit"
)
# Systems often differ only in the third place of these scores.
_FINE = re.compile(
    r"kl(_rescaled)?|max_(answers|incorrect).*|pyramid_.*|lite_pyramid|qa_.*"
    r"|(closest_)?(precision|recall|f0\.5)(_gain)?"
)
_WHOLE = re.compile(r"rating(_controlled)?|elo(_separability)?|rank")
# Enough digits for the largest float.
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def split_role(measure: str) -> tuple[str, str]:
    """`kl_ceiling` is the ceiling of `kl`. Most measures have no such role."""
    base, _, role = measure.rpartition("_")
    return (base, role) if base and role in _ROLES else (measure, "")


def rounded(measure: str, value: float) -> str:
    """A share is written in percent, with its sign. A half is rounded away from zero."""
    base, _ = split_role(measure.removesuffix(OWN_ITEMS))
    if "p" in measure.split("_"):
        return "<0.001" if value < 0.001 else _to_places(value, 3)
    if _SHARES.fullmatch(base):
        return _to_places(100 * value, 1) + "%"
    if _WHOLE.fullmatch(base):
        return _to_places(value, 0).replace(",", "")
    if abs(value) >= 1000:
        return _to_places(value, 0)
    return _to_places(value, 3 if _FINE.fullmatch(base) else 1 if base.startswith("seconds") else 2)


def _to_places(value: float, places: int) -> str:
    # Twelve digits drop the noise of floats, which could tip an exact half either way.
    exact = Decimal(f"{value:.12g}") if abs(value) < 1e9 else Decimal(value)
    return f"{_ROUNDING.quantize(exact, Decimal(10) ** -places):z,f}".replace("-", "−")
