"""The tasks by name, planning budgets, and the tokens in which a model sees a problem."""

from dnc_src.errors import InputError

from .base import TRAINING_EDGES, Edge, Problem, Task
from .mincut import MinCut, MinCutWarmUp
from .shortest_path import ShortestPath

__all__ = ["BUILT_IN_TASKS", "TASKS", "TRAINING_EDGES", "Edge", "Problem", "Task", "get_task", "register_task"]

TASKS: dict[str, Task] = {task.name: task for task in (ShortestPath(), MinCut(), MinCutWarmUp())}
BUILT_IN_TASKS: set[str] = set()  # filled by `config.registry.seal`


def register_task(task: Task) -> None:
    """Make `task.name` work wherever a task is named, in this process. Registering it again replaces it."""
    if task.name in BUILT_IN_TASKS:
        raise InputError(f"{task.name!r} is the name of one of the package's tasks; give yours another")
    TASKS[task.name] = task


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name]
