"""Makes the pairs that people compare."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, islice

from manyvoices.errors import InputError, listed, quoted, suggestion
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, ItemRecord, StageRecord
from manyvoices.scoring.preferences import baselines, separability
from manyvoices.scoring.preferences.adaptive import next_pairs
from manyvoices.scoring.preferences.separability import SampleAlignment, SystemPair
from manyvoices.scoring.preferences.votes import Votes
from manyvoices.text.embeddings import Embedder
from manyvoices.text.similarity import similarity
from manyvoices.text.strings import counted, digest
from methods.preferences.tasks.samples import Content, inputs_of
from methods.preferences.tasks.settings import PairwiseSettings

MOST_PAIRS = 1_000_000


class SystemPool:
    """The systems to compare, including MBR and consensus baselines, with their samples."""

    def __init__(
        self,
        source: StageRecord,
        settings: PairwiseSettings,
        embedder: Callable[[], Embedder],
        feedback: ProgressReporter,
    ) -> None:
        self.settings, self.feedback = settings, feedback
        self.inputs = inputs_of(source)
        outputs = [
            " ".join(sample.text for samples in entry.samples.values() for sample in samples)
            for entry in self.inputs.values()
        ]
        self._embedder = cache(lambda: embedder().for_texts(outputs))
        self._similar = similarity(settings.similarity, self._embedder)
        for name in settings.mbr:
            self._add_baseline(name, "MBR", lambda x: baselines.minimum_risk(x, self._similar))
        share = settings.consensus_share
        for name in settings.consensus:
            self._add_baseline(
                name, "consensus", lambda x: baselines.consensus(x, self._similar, share)
            )

    @property
    def systems(self) -> list[str]:
        return sorted({name for entry in self.inputs.values() for name in entry.samples})

    @property
    def stamp(self) -> JSON:
        """The settings that go into the signatures of results that depend on the similarity."""
        name = self.settings.similarity
        model = self._embedder().settings if name.startswith("embeddings") else {}
        return {"similarity": name, "scaled": self.settings.scale, **model}

    @cached_property
    def pairs(self) -> list[SystemPair]:
        found = list(combinations(self.systems, 2))
        if self.settings.pairs != "baseline":
            return found
        baseline = self._checked_name(self.settings.baseline.strip())
        return [pair for pair in found if baseline in pair]

    @cached_property
    def alignments(self) -> dict[str, dict[SystemPair, SampleAlignment]]:
        """The alignments of each pair of systems, for the inputs that have enough samples."""
        found = {}
        for done, (key, entry) in enumerate(self.inputs.items()):
            self.feedback.progress("Measuring separability", done, len(self.inputs))
            if own := separability.alignments(entry.texts, self.pairs, self._similar):
                found[key] = own
        return separability.scaled(found) if self.settings.scale else found

    @cached_property
    def asked(self) -> list[str]:
        """The keys of the inputs that people are asked about."""
        if not (most := self.settings.most_separable):
            return list(self.inputs)
        if not self.alignments:
            raise InputError("separability needs two texts or more from a system for an input.")
        ranked = sorted(
            self.alignments, key=lambda x: (-round(separability.of_input(self.alignments[x]), 9), x)
        )
        return ranked[:most]

    def items(self, begun: Sequence[ItemRecord], votes: Votes) -> list[ItemRecord]:
        """Returns the pairs that nobody has begun: all of them, or the next adaptive round."""
        if not self.pairs:
            raise InputError(
                f"a pair needs two systems, and there is only {listed(self.systems) or 'none'}."
            )
        quota = {pair: sum(self._count(key, pair) for key in self.asked) for pair in self.pairs}
        if not any(quota.values()):
            raise InputError(
                "no two systems have outputs for the same input. Check the inputs' ids."
            )
        taken, round_number = Counter(map(_identity, begun)), 1
        keys = {item.key for item in begun}

        def unasked(pair: SystemPair) -> Iterator[ItemRecord]:
            """Compares pairs by content, since samples are renumbered when one is removed."""
            seen = Counter[str]()
            for item in self._items_for(pair, round_number):
                seen[name := _identity(item)] += 1
                if seen[name] > taken[name] and item.key not in keys:
                    yield item

        if self.settings.pairs == "adaptive":
            round_number += max((item.private["round"] for item in begun), default=0)
            most = self.settings.per_round
            left = {x: n for x in quota if (n := sum(1 for _ in islice(unasked(x), most)))}
            if not left:
                self.feedback.note("Every pair has been asked, so there is no further round.")
            quota = Counter(
                next_pairs(votes, self.settings.per_round, left, round_number) if left else []
            )
        elif (total := sum(quota.values())) > MOST_PAIRS:
            raise InputError(
                f"that makes {total:,} pairs, and a stage can have {MOST_PAIRS:,}. Compare with a "
                "baseline, in adaptive rounds, or on the most separable inputs."
            )
        made: list[ItemRecord] = []
        for pair, wanted in quota.items():
            made += islice(unasked(pair), wanted)
        # Sorting by hash mixes the systems, so a task's place gives none away.
        return sorted(made, key=lambda item: digest(item.key))

    def _count(self, key: str, pair: SystemPair) -> int:
        one, other = (len(self.inputs[key].samples.get(name, ())) for name in pair)
        return min(self.settings.samples_per_pair, max(one, other)) if one and other else 0

    def _items_for(self, pair: SystemPair, round_number: int) -> Iterator[ItemRecord]:
        """Pairs the n-th samples of each input in turn. A system with fewer starts again."""
        shuffled = sorted(self.asked, key=lambda key: digest([key, pair]))
        for n in range(self.settings.samples_per_pair):
            for key in (x for x in shuffled if n < self._count(x, pair)):
                entry = self.inputs[key]
                sides = [(x, at := n % len(entry.samples[x]), entry.samples[x][at]) for x in pair]
                checksum = digest([key, entry.content, sides])
                # The hash decides which side is `a`, so that neither side is favoured by names.
                systems, samples, (a, b) = zip(
                    *sides[:: 1 if checksum[-1] < "8" else -1], strict=True
                )
                parts = {"input": entry.content, "a": a, "b": b}
                selected = self.settings.similarity if self.settings.most_separable else ""
                yield ItemRecord(
                    f"{key}/{checksum[:12]}",
                    {name: x.text for name, x in parts.items()},
                    {"input_id": key, "systems": [*systems], "samples": [x + 1 for x in samples]}
                    | {"round": round_number, "selected_by": selected},
                    {name: x.file for name, x in parts.items() if x.file},
                )

    def _add_baseline(self, system: str, method: str, make: Callable[[list[str]], str]) -> None:
        system, name, lacking = self._checked_name(system), f"{system} ({method})", 0
        if name in self.systems:
            raise InputError(f"there is a system named {quoted(name)} already.")
        for entry in (x for x in self.inputs.values() if system in x.samples):
            if len(texts := entry.texts.get(system, [])) > 1 and (made := make(texts)):
                entry.samples[name] = [Content(made)]
            else:
                lacking += 1
        if lacking:
            shared = "" if method == "MBR" else " or of anything that they share"
            self.feedback.note(
                f"{name} has no output for {counted(lacking, 'input')}, for lack of two texts from "
                f"{system}{shared}."
            )

    def _checked_name(self, name: str) -> str:
        if name not in (systems := self.systems):
            raise InputError(f"there is no system {quoted(name)}. {suggestion(name, systems)}")
        return name


def _identity(item: ItemRecord) -> str:
    sides = zip(item.private["systems"], "ab", strict=True)
    shown = sorted((name, item.fields[x], item.media.get(x, "")) for name, x in sides)
    return digest([item.private["input_id"], shown])
