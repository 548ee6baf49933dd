"""The tasks, by name."""

import pkgutil

from ..errors import InputError
from .base import TRAINING_EDGES, Edge, Problem, Task
from .mincut import MinCut, MinCutWarmUp
from .shortest_path import ShortestPath

__all__ = ["SURVEY_TASKS", "TASKS", "TRAINING_EDGES", "Edge", "Problem", "Task", "get_task"]

TASKS: dict[str, Task] = {task.name: task for task in (ShortestPath(), MinCut(), MinCutWarmUp())}
# The survey's are imported when first used.
SURVEY_TASKS = {
    name: f"dnc_src.survey.tasks.{module}:{name.upper()}"
    for module, names in {
        "small_paths": "small_paths",
        "convex_hull": "convex_hull",
        "tsp": "tsp",
        "spanning_tree": "spanning_tree prim prim_in_bytes",
        "copy": "copy short_copy long_copy",
        "associative_recall": "associative_recall",
        "priority_sort": "priority_sort",
        "world_model": "world_model",
        "reachability": "reachability",
        "path_tree": "bellman_ford dijkstra",
        "sorting": "selection_sort merge_sort",
    }.items()
    for name in names.split()
}


def get_task(name: str) -> Task:
    if name in SURVEY_TASKS:
        return pkgutil.resolve_name(SURVEY_TASKS[name])
    if name not in TASKS:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join([*TASKS, *SURVEY_TASKS])}")
    return TASKS[name]
