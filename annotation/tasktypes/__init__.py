"""The task types. Imports no Django."""

import json
from functools import lru_cache
from typing import Any

from annotation.tasktypes.base import TaskType
from annotation.tasktypes.closest import ClosestTask
from annotation.tasktypes.cluster import ClusterTask
from annotation.tasktypes.codebook import CodebookTask
from annotation.tasktypes.collect import CollectTask
from annotation.tasktypes.correction import CorrectionTask
from annotation.tasktypes.form import FormTask
from annotation.tasktypes.grouping import GroupingTask
from annotation.tasktypes.marking import MarkingTask
from annotation.tasktypes.match import MatchTask
from annotation.tasktypes.outputs import OutputsTask
from annotation.tasktypes.pairwise import PairwiseTask
from annotation.tasktypes.presence import PresenceTask
from annotation.tasktypes.pyramid import PyramidTask
from annotation.tasktypes.qa_answer import AnswerTask
from annotation.tasktypes.qa_choose import ChooseTask
from annotation.tasktypes.qa_verify import VerifyTask
from annotation.tasktypes.qa_write import WriteTask
from annotation.tasktypes.review import ReviewTask
from annotation.tasktypes.words import WordsTask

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
