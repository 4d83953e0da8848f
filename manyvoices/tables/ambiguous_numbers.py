"""Numbers such as 1.200, which is 1200 in some countries and 1.2 in others."""

import re

_AMBIGUOUS = re.compile(r"([+-]?[1-9][0-9]{0,2})([.,])([0-9]{3})")


def two_readings(typed: object) -> tuple[str, str] | None:
    """The whole and the decimal reading, each spelled so that it can mean nothing else."""
    if not (isinstance(typed, str) and (found := _AMBIGUOUS.fullmatch(typed.strip()))):
        return None
    before, mark, after = found.groups()
    decimals = after.rstrip("0") if after.endswith("0") else f"{after}0"
    return before + after, before + mark + decimals if decimals else before
