"""An executable companion to the paper "DNCs Require More Planning Steps"."""

from . import openmp  # noqa: F401
from .errors import InputError, RunsFailedError
from .evaluation import evaluate, evaluate_baselines
from .runs import Model, load, train, train_grid
from .settings import PROFILES, get_profile

__all__ = [
    "PROFILES",
    "InputError",
    "Model",
    "RunsFailedError",
    "evaluate",
    "evaluate_baselines",
    "get_profile",
    "load",
    "train",
    "train_grid",
]
