"""The task types. Imports no Django."""

from typing import Any

from annotation.tasktypes.base import TaskType
from annotation.tasktypes.cluster import ClusterTask
from annotation.tasktypes.collect import CollectTask
from annotation.tasktypes.match import MatchTask

TASK_TYPES: dict[str, type[TaskType[Any, Any]]] = {
    "collect": CollectTask,
    "cluster": ClusterTask,
    "match": MatchTask,
}
