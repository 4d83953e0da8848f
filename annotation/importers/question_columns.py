"""Makes a form's question for the labels that a file has, and turns each label into an answer."""

from typing import Any

from annotation.tasktypes.form.question_kinds import MAX_POINTS
from manyvoices.errors import InputError, listed, quoted
from manyvoices.importers.batch import ImportBatch
from manyvoices.importers.labels import MAX_OPTIONS, LabelCounts, split_set
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.tables.label_sets import join_labels
from manyvoices.text.strings import lookalikes

# A choice needs two options, even if everybody gave the same answer.
FILLER = "(another answer)"
MAX_TEXT_LENGTH = 100_000


class QuestionColumn:
    """One question of a file. `known` is the question that a stage has for it, if any."""

    def __init__(self, batch: ImportBatch, name: str, known: JSON | None) -> None:
        self.batch, self.name, self.known = batch, name, known or {}
        self.asked = asked = batch.questions[name]
        given = (x.values[name] for x in batch.judgements if name in x.values)
        self.labels = labels = LabelCounts(given, batch.number)
        self.kind = self.known.get("kind") or asked.kind or labels.kind(name)
        if not known and asked.kind == "scale" and not (labels.whole and self._fits_a_scale()):
            self.kind = "number"
        if not (known or asked.kind) and labels.numeric and labels.whole and len(asked.points) > 2:
            self.kind = "scale" if self._fits_a_scale() else self.kind
        fits = asked.kind == self.kind or (asked.kind, self.kind) == ("scale", "number")
        if known and asked.chosen and not fits:
            raise self._error(f"is of the kind {self.kind} in the stage, and not {asked.kind}.")
        # Among numbers, NA means that there is no answer, unless the user chose the kind.
        self.gaps = set(labels.gaps if labels.numeric and not asked.chosen else ())
        options = self.known.get("options", [])
        self._keys: dict[str, str] = {
            x[part]: x["key"] for part in ("label", "key") for x in options
        }
        self.gaps -= self._keys.keys()
        # If an option contains a `|`, the options are needed to split a set at the right places.
        self._piped = list(self._keys) if any("|" in x for x in self._keys) else []

    def _points(self) -> list[float]:
        bounds = [self.known[x] for x in ("min", "max") if self.known.get(x) is not None]
        points = [x for x in self.labels.numbers.values() if isinstance(x, int)]
        return [*points, *(bounds or self.asked.points)] or [1]

    def _fits_a_scale(self) -> bool:
        points = self._points()
        return max(points) - min(points) < MAX_POINTS and max(map(abs, points)) < 1000

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.batch.name}: {quoted(self.name)} {cause}")

    def answer(self, value: Any, fields: JSON) -> Any:
        """The answer as an annotator's page would send it, or None if the cell holds none."""
        if self.kind == "spans":
            if self.asked.kind != "spans":
                raise InputError(f"{quoted(value)} is not a list of marks.")
            text = fields.get(self.known.get("column", self.asked.column), "")
            return [
                {"start": start, "end": end, "text": text[start:end], "label": self._option(label)}
                for start, end, label in dict.fromkeys(value)
            ]
        if self.asked.kind == "spans":
            raise InputError(
                f"the stage's question is of the kind {self.kind}, and takes no marks."
            )
        if value in self.gaps:
            return None
        if self.kind in ("choices", "rank"):
            return list(dict.fromkeys(map(self._option, split_set(value, self._piped))))
        text = value if isinstance(value, str) else join_labels(value)
        if not text.strip():
            return None
        if self.kind in ("scale", "number"):
            return int(number) if (number := self.batch.number(text)).is_integer() else number
        return self._option(text) if self.kind == "choice" else text

    def _option(self, label: str) -> str:
        numeric = self.labels.numeric and label.strip() not in self._keys
        text = str(self.labels.numbers.get(label, label) if numeric else label).strip()
        return self._keys.get(text, text)

    def _used(self) -> list[str]:
        """The labels, as they are spelled in the file."""
        filled = [x for x in self.labels.filled if x not in self.gaps]
        if self.asked.kind == "spans":
            return [label for marks in filled for *_, label in marks]
        if self.kind == "choice":
            # A set among single choices is a fault, and not one more option.
            return [x for x in filled if isinstance(x, str) and not (self.known and "|" in x)]
        return [part for value in filled for part in split_set(value, self._piped)]

    def question(self, key: str) -> JSON:
        """The known question or a new one, with room for all of these labels."""
        question = {"key": key, "kind": self.kind, "prompt": self.name[:1000] or key} | self.known
        if self.kind == "scale" and self._fits_a_scale():
            low, high = min(self._points()), max(self._points())
            question |= {"min": low, "max": max(high, low + 1)}
        elif self.kind == "number" and self.batch.level == "ratio" and not self.known:
            question |= {"min": 0, "ratio": True}
        elif self.kind == "text":
            longest = min(max(map(len, self.labels.filled), default=0), MAX_TEXT_LENGTH)
            question["max_length"] = max(longest, self.known.get("max_length", 2000))
        elif self.kind in ("choice", "choices", "spans"):
            options = list(self.known.get("options", []))
            new = set(map(self._option, self._used())) - self._keys.keys()
            if self.labels.numeric:
                order = {str(x): x for x in self.labels.numbers.values()}
                options += sorted(new, key=lambda x: (order.get(x, float("inf")), x))
            else:
                options += sorted(new)
            if len(options) > MAX_OPTIONS:
                raise self._error(f"has {len(options):,} labels, and {MAX_OPTIONS} is the limit.")
            question["options"] = options + [FILLER] * (len(options) < 2 and self.kind != "spans")
        if self.kind == "choices" and not self.known:
            question["min"] = 0
        if self.kind == "spans" and not self.known:
            question["column"] = self.asked.column
        return question

    def add_notes(self, feedback: ProgressReporter) -> None:
        def say(text: str) -> None:
            feedback.note(f"{self.batch.name}: in {quoted(self.name)}, {text}")

        labels = self.labels
        if self.gaps:
            say(f"{listed(sorted(self.gaps))} among numbers was taken for no answer.")
        if self.asked.kind == "scale" and self.kind == "number":
            say(f"the labels are not up to {MAX_POINTS} whole points, so they count as numbers.")
        if self.kind == "choices" and len(labels.filled) < len(labels.counts):
            say("an empty cell was taken for the empty set.")
        if self.kind not in ("choice", "choices", "spans") or labels.numeric:
            return
        if groups := lookalikes(
            [*(x["key"] for x in self.known.get("options", [])), *self._used()]
        ):
            alike = "; ".join(map(listed, groups[:5]))
            say(
                f"some labels differ only in case or spaces: {alike}. Spaces around a label are "
                "dropped, and any other difference makes it another label."
            )
        numbers = sum(labels.counts[x] for x in labels.numbers)
        mostly = numbers > sum(labels.counts[x] for x in labels.words)
        if (odd := labels.words if mostly else labels.gaps) and not self.asked.chosen:
            place = next(
                x.place for x in self.batch.judgements if x.values.get(self.name) == odd[0]
            )
            among = ", so the numbers are options too" if mostly else ", and not as a gap"
            say(f"{listed(odd)} (first in {place}) counts as an option{among}.")
