"""Which sentences each system is scored on, so that systems are compared on the same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from manyvoices.inference.common_items import CommonItems, common_items
from methods.corrections.report.sentences import Sentence


@dataclass(frozen=True)
class Coverage:
    # The sentences that each system can be scored on. They have every kind of gold that it has at
    # all, so that its two scores are on the same sentences.
    own: Mapping[str, list[Sentence]]
    common: CommonItems

    def scored(self, name: str) -> list[Sentence]:
        """Returns the common sentences, or the system's own if it is not ranked."""
        if name in self.common.unranked:
            return self.own[name]
        return [sentence for sentence in self.own[name] if sentence.id in self.common.items]


def coverage_of(sentences: Sequence[Sentence]) -> Coverage:
    """Once any system has closest golds, those that have them decide the common sentences.

    Another system is scored against the references on those sentences, if it has them all.
    """
    given: dict[str, list[Sentence]] = {}
    for sentence in sentences:
        for name in sentence.outputs:
            given.setdefault(name, []).append(sentence)
    corrected = {name: [x for x in own if x.outputs[name].closest] for name, own in given.items()}
    has_references = any(x.references for own in corrected.values() for x in own)
    own = {
        name: [x for x in corrected[name] if x.references or not has_references]
        if corrected[name]
        else [x for x in given[name] if x.references]
        for name in given
    }
    ids = {name: frozenset(x.id for x in scorable) for name, scorable in own.items() if scorable}
    deciding = {name: ids[name] for name in ids if corrected[name]} or ids
    common = common_items(deciding, "sentence")
    lacking = {name for name in ids.keys() - deciding.keys() if not common.items <= ids[name]}
    everything = frozenset[str]().union(*ids.values())
    return Coverage(
        own, replace(common, covered=ids, all_items=everything, unranked=common.unranked | lacking)
    )
