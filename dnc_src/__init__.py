"""An executable companion to the paper "DNCs Require More Planning Steps"."""

from . import openmp  # noqa: F401
from .errors import InputError, RunsFailedError
from .evaluation import evaluate, evaluate_baselines
from .graph_files import read_graph
from .processor import Processor
from .profiles import PROFILES, get_profile
from .registry import register_processor, register_task
from .runs import Model, load, train, train_grid
from .tasks import Problem, Task

__all__ = [
    "PROFILES",
    "InputError",
    "Model",
    "Problem",
    "Processor",
    "RunsFailedError",
    "Task",
    "evaluate",
    "evaluate_baselines",
    "get_profile",
    "load",
    "read_graph",
    "register_processor",
    "register_task",
    "train",
    "train_grid",
]
