"""Keeps an imported stage's answers in its results when its questions are corrected.

In a stage that was built here, other ends of a scale make another question, because annotators saw
them. An import's questions were only guessed from the answers.
"""

import json
from collections import Counter, defaultdict
from functools import cached_property

from django.db.models import Count, Q, TextField
from django.db.models.functions import Cast

from annotation.models import Judgement, Protocol, Stage
from annotation.stages.rewritten_outputs import save_rewritten_outputs
from annotation.tasktypes.base import TaskType
from annotation.tasktypes.form.questions import FormQuestion
from annotation.tasktypes.form.rereading import AnyQuestion, QuestionChange, Rereading, Value
from annotation.tasktypes.form.task import FormTask
from manyvoices.errors import InputError, listed, quoted
from manyvoices.text.strings import counted

# These instructions mark a stage that an import made. Only such a stage gains new questions.
INSTRUCTIONS = "These judgements were collected elsewhere, under instructions that are not on file."


class AnswersSetAside(InputError):
    """New settings would take answers out of the results, and the lead has not agreed to that."""


def made_by_import(stage: Stage | None) -> bool:
    """Also true of a stage that is yet to be made."""
    return not stage or stage.protocols.filter(version=1, instructions=INSTRUCTIONS).exists()


class EarlierAnswers:
    """What becomes of a stage's answers if it gets the settings of `task_type`."""

    def __init__(self, stage: Stage, task_type: TaskType) -> None:
        self._stage, self._versions = stage, list[_Version]()
        # The new label of each one that systems' ratings may have, by question.
        self._new_labels: dict[str, dict[str, str]] = {}
        # What to compare the new task with, to tell the lead of any other changes.
        self.earlier_task_type = stage.task_type
        # The answers that would leave the results, by question: all of a version's, or some.
        self._apart: Counter[str] = Counter()
        self._left_out: defaultdict[str, Counter[str]] = defaultdict(Counter)
        if (
            isinstance(task_type, FormTask)
            and task_type.settings != stage.task_type.settings
            and made_by_import(stage)
        ):
            self._versions = [_Version(x) for x in stage.protocols.order_by("version")]
            self._reread(task_type)
            # `warning` has all that there is to say of a question that takes other answers.
            self.earlier_task_type = FormTask(stage.protocol.settings).with_rereadings(
                [Rereading(question=question) for question in self._reshaped(stage, task_type)]
            )

    @staticmethod
    def _reshaped(stage: Stage, new: FormTask) -> list[AnyQuestion]:
        before = stage.task_type.variables()
        questions = (question for question in new.settings.questions if question.key in before)
        return [question for question in questions if question.shape != before[question.key].shape]

    def _reread(self, new: FormTask) -> None:
        after = {question.key: question for question in new.settings.questions}
        first, before = dict[str, FormQuestion](), dict[str, FormQuestion]()
        for version in self._versions:
            first, before = version.questions | first, before | version.questions
        current = self._versions[-1].form.variables()
        for version in self._versions:
            was, readings = version.form, dict(version.form.rereadings)
            for key in version.questions.keys() & after.keys():
                change = QuestionChange(first[key], before[key], after[key])
                if version is self._versions[-1] and (labels := change.new_labels()):
                    self._new_labels[key] = labels
                readings.pop(key, None)
                if reading := version.reread(key, change):
                    readings[key] = reading
            version.form = was.with_rereadings([readings[key] for key in sorted(readings)])
            now = version.form.variables()
            for key, variable in was.variables().items():
                if key not in current or variable.shape != current[key].shape:
                    continue  # These answers are apart already.
                if key in after and now[key].shape == after[key].shape:
                    self._note_left_out(version, was, key)
                else:
                    self._apart[variable.prompt] += version.answers[key].total()

    def _note_left_out(self, version: "_Version", was: FormTask, key: str) -> None:
        if not (reading := version.form.rereadings.get(key)):
            return
        for stored, read in reading.answers:
            if read is None and was.as_read({key: stored}) and (n := version.answers[key][stored]):
                label = version.questions[key].readable_value(stored)
                self._left_out[reading.question.prompt][label] += n

    @property
    def warning(self) -> str:
        """Empty if every answer stays in the results."""
        apart = (
            f"{counted(n, 'answer')} to {quoted(prompt)} would no longer count for any question "
            "that is asked. The results would show them apart."
            for prompt, n in self._apart.items()
            if n
        )
        left_out = (
            f"{quoted(prompt)} would have no place for {listed(labels)}, so "
            f"{counted(labels.total(), 'answer')} would be left out of the results."
            for prompt, labels in self._left_out.items()
        )
        return " ".join([*apart, *left_out])

    def save(self) -> None:
        """Call it in the transaction that makes the new version."""
        for version in self._versions:
            settings = version.form.settings.model_dump(mode="json")
            if settings.get("read_as") != version.protocol.settings.get("read_as"):
                Protocol.objects.filter(pk=version.protocol.pk).update(settings=settings)
        # A system's ratings have no version, so they are rewritten.
        for system in self._stage.systems.iterator(1) if self._new_labels else ():
            for ratings in system.outputs.values():
                for key in self._new_labels.keys() & ratings.keys():
                    if counts := ratings[key].get("counts"):
                        labels = self._new_labels[key]
                        ratings[key]["counts"] = {labels.get(x, x): n for x, n in counts.items()}
            save_rewritten_outputs(system)


class _Version:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.form = protocol, FormTask(protocol.settings)
        self.questions = {question.key: question for question in self.form.settings.questions}

    def reread(self, key: str, change: QuestionChange) -> Rereading | None:
        return change.reread(
            self.questions[key],
            self.form.rereadings.get(key),
            lambda: self.answers[key].keys(),
            lambda: +self.answers[key],
        )

    @cached_property
    def answers(self) -> defaultdict[str, Counter[Value]]:
        """Every stored answer to each question, with the number of people's that count."""
        counts = Q(status=Judgement.Status.COUNTED, round=self.protocol.stage.main_round_id)
        rows = Judgement.objects.filter(
            round__in=self.protocol.stage.rounds.all(), protocol=self.protocol
        ).values_list(Cast("answer", TextField()))
        found: defaultdict[str, Counter[Value]] = defaultdict(Counter)
        for text, n in rows.annotate(n=Count("pk", filter=counts)):
            for key, value in json.loads(text).items():
                found[key][str(value) if isinstance(value, list) else value] += n
        return found
