"""The contract that task types keep, the form, and the registry of every installed type."""

import json
from functools import lru_cache

from annotation.tasktypes.base import TaskType
from manyvoices.registry import Registry

TASK_TYPES: Registry[type[TaskType]] = Registry(
    lambda method: method.task_types, core={"form": "annotation.tasktypes.form.task:FormTask"}
)


@lru_cache(maxsize=256)
def stored_task_type(name: str, settings: str) -> TaskType:
    """Builds a task type from its settings as JSON. It is cached, as validating them is slow."""
    return TASK_TYPES[name](json.loads(settings))
