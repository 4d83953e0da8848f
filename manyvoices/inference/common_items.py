"""Decides which items systems are compared on.

Means over different items do not compare: a system that lacks the hard items would look best. So
every system is scored on the items that all of them have. A system that would leave the others
half of their items or fewer is not ranked, and the others keep their results.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_high

from manyvoices.errors import listed
from manyvoices.inference.paired_tests import with_settings
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.results import Resampling, Result, mean_result, setting_of
from manyvoices.text.strings import counted

# This suffix marks a figure over all of one system's items, which is comparable with no other.
OWN_ITEMS = "_own_items"
MOST_NAMED = 5


@dataclass(frozen=True)
class CommonItems:
    # The items of each system that has any.
    covered: Mapping[str, frozenset[str]]
    # The items that some system has, and those that every ranked system has.
    all_items: frozenset[str]
    items: frozenset[str]
    unranked: frozenset[str]
    # What an item is called, such as "document".
    noun: str

    @property
    def uneven(self) -> bool:
        return self.items != self.all_items or bool(self.unranked)

    @property
    def stamp(self) -> str:
        """The signature's ending for a figure over the common items."""
        return f"|items:common-{len(self.items)}-of-{len(self.all_items)}" if self.uneven else ""

    def results(
        self, system: str, own: Sequence[Result], on_common: Callable[[], Sequence[Result]]
    ) -> list[Result]:
        """Chooses what to report from a system's results on its own and on the common items.

        A system that loses half of its items or more also keeps its own figures, as other measures.
        """
        if not self.uneven or system not in self.covered:
            return list(own)
        if system in self.unranked:
            reason = (
                f"It shares too few {self.noun}s with the other systems to be ranked: it has "
                f"{len(self.covered[system]):,} of {len(self.all_items):,}."
            )
            reported = [self._withheld(result, reason) for result in own]
        else:
            reported = list(own if self.covered[system] == self.items else on_common())
        reported = [result.stamped(self.stamp) for result in reported]
        if system in self.unranked or 2 * len(self.items) <= len(self.covered[system]):
            reported += [
                _over_own_items(result)
                for result in own
                if result.value is not None
                and not result.measure.endswith(("_baseline", "_ceiling"))
            ]
        return reported

    def _withheld(self, result: Result, reason: str) -> Result:
        """Removes the value but keeps the parts, as a paired test needs only the shared items."""
        parts = {item: value for item, value in result.parts.items() if item in self.items}
        why = result.reason if result.value is None else reason
        return replace(result, value=None, low=None, high=None, n=0, reason=why, parts=parts)

    def means(self, results: Iterable[Result], resampling: Resampling) -> list[Result]:
        """Applies `results` to results that are each a system's mean of its `parts`."""

        def reported(own: Result) -> list[Result]:
            return self.results(own.subject or "", [own], lambda: [self.mean(own, resampling)])

        return [result for own in results for result in reported(own)]

    def mean(self, result: Result, resampling: Resampling) -> Result:
        """The mean of the result's parts, over the common items alone."""
        parts = {item: value for item, value in result.parts.items() if item in self.items}
        if len(parts) == len(result.parts):
            return result
        reason = f"It is undefined on the {self.noun}s that the systems share."
        on_common = mean_result(
            result.measure,
            result.subject,
            parts,
            {},
            resampling,
            reason,
            result.bounds,
            result.left_out,
        )
        random = setting_of(on_common.signature, "random") or "items"
        return replace(on_common, signature=with_settings(result.signature, {"random": random}))

    def reference(self, result: Result, resampling: Resampling) -> Result:
        """Restricts a baseline's or ceiling's mean to the items that systems are compared on."""
        return self.mean(result, resampling).stamped(self.stamp) if self.uneven else result

    def explanation(self, step: str) -> str:
        """Says what is missing, followed by the `step` that fills it, or returns ""."""
        if not self.uneven:
            return ""
        lacking = {name: sorted(self.all_items - own) for name, own in self.covered.items()}
        names = sorted(filter(lacking.get, lacking), key=lambda name: (-len(lacking[name]), name))
        gaps = [
            f"{name} lacks {len(lacking[name]):,} ({listed(lacking[name], 3)})"
            + (" and is not ranked" if name in self.unranked else "")
            for name in names[:MOST_NAMED]
        ]
        if len(names) > MOST_NAMED:
            gaps.append(f"{counted(len(names) - MOST_NAMED, 'other system')} with fewer gaps")
        total = counted(len(self.all_items), self.noun)
        shared = "all" if self.items == self.all_items else f"the same {len(self.items):,} of"
        return f"Systems are compared on {shared} {total}: {'; '.join(gaps)}. {step}"

    def note(self, feedback: ProgressReporter, step: str) -> None:
        if self.uneven:
            feedback.note(self.explanation(step))

    def for_page(self, step: str, results: Iterable[Result], measure: str) -> JSON | None:
        """Returns the context of results/common_items.html. Systems are ranked by `measure`."""
        own = [x.as_json() for x in results if x.measure == measure + OWN_ITEMS]
        about = {"explanation": self.explanation(step), "noun": self.noun, "own": own}
        return about if self.uneven else None


def common_items(
    covered: Mapping[str, Iterable[str]], noun: str = "item", always: str | None = None
) -> CommonItems:
    """Chooses the common items, given the items that each system is scored on.

    Systems join in turn, first those that share most with the others, for as long as more than
    half of the median system's number of items stay in common. The system named `always`, if it
    has any, joins first and takes the median's place.
    """
    sets = {name: own for name, items in covered.items() if (own := frozenset(items))}
    holders = Counter(item for own in sets.values() for item in own)
    usual = median_high(map(len, sets.values())) if sets else 0
    if always is not None and always in sets:
        usual = len(sets[always])

    def turn(name: str) -> tuple[bool, int, int, str]:
        shared = sum(holders[item] - 1 for item in sets[name])
        return name != always, -shared, -len(sets[name]), name

    items, unranked = frozenset(holders), set()
    for name in sorted(sets, key=turn):
        if 2 * len(left := items & sets[name]) > usual:
            items = left
        else:
            unranked.add(name)
    return CommonItems(sets, frozenset(holders), items, frozenset(unranked), noun)


def common_parts(results: Iterable[Result], noun: str) -> CommonItems:
    """Chooses the common items, given each system's result on one measure."""
    return common_items({result.subject or "": result.parts for result in results}, noun)


def comparable(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if not result.measure.endswith(OWN_ITEMS)]


def _over_own_items(result: Result) -> Result:
    measure = result.measure + OWN_ITEMS
    stamp = result.signature.replace(result.measure, measure, 1) + "|items:own"
    return replace(result, measure=measure, signature=stamp, parts={}, left_out={})
