"""The tasks, by name."""

from ..errors import InputError
from .base import TRAINING_EDGES, Edge, Problem, Task
from .mincut import MinCut, MinCutWarmUp
from .shortest_path import ShortestPath

__all__ = ["TASKS", "TRAINING_EDGES", "Edge", "Problem", "Task", "get_task"]

TASKS: dict[str, Task] = {task.name: task for task in (ShortestPath(), MinCut(), MinCutWarmUp())}


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name]
