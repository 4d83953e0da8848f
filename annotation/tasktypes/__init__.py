"""The task types. Imports no Django."""

import json
from functools import lru_cache
from typing import Any

from annotation.tasktypes.base import TaskType
from annotation.tasktypes.form.task import FormTask
from methods.codebooks.task import CodebookTask
from methods.commonsense.tasks.cluster import ClusterTask
from methods.commonsense.tasks.collect import CollectTask
from methods.commonsense.tasks.match import MatchTask
from methods.corrections.tasks.closest import ClosestTask
from methods.corrections.tasks.correction import CorrectionTask
from methods.corrections.tasks.review import ReviewTask
from methods.preferences.tasks.outputs import OutputsTask
from methods.preferences.tasks.pairwise import PairwiseTask
from methods.pyramids.tasks.marking import MarkingTask
from methods.pyramids.tasks.presence import PresenceTask
from methods.pyramids.tasks.pyramid import PyramidTask
from methods.qa.tasks.answer import AnswerTask
from methods.qa.tasks.choose import ChooseTask
from methods.qa.tasks.verify import VerifyTask
from methods.qa.tasks.write import WriteTask
from methods.word_groups.tasks.grouping import GroupingTask
from methods.word_groups.tasks.words import WordsTask

TASK_TYPES: dict[str, type[TaskType[Any, Any]]] = {
    "collect": CollectTask,
    "cluster": ClusterTask,
    "match": MatchTask,
    "form": FormTask,
    "pyramid": PyramidTask,
    "marking": MarkingTask,
    "presence": PresenceTask,
    "qa_choose": ChooseTask,
    "qa_write": WriteTask,
    "qa_answer": AnswerTask,
    "qa_verify": VerifyTask,
    "correction": CorrectionTask,
    "closest": ClosestTask,
    "review": ReviewTask,
    "codebook": CodebookTask,
    "outputs": OutputsTask,
    "pairwise": PairwiseTask,
    "words": WordsTask,
    "grouping": GroupingTask,
}


@lru_cache(maxsize=256)
def stored_task_type(name: str, settings: str) -> TaskType[Any, Any]:
    """From a protocol's settings as JSON. Checking them costs more than an annotator's request."""
    return TASK_TYPES[name](json.loads(settings))
