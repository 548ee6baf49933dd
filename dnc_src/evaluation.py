"""Accuracy of models and baselines on fresh graphs, as tidy tables with 95% intervals."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from . import measurements, store
from .budget import Budget, parse_budgets
from .episodes import planning_steps
from .errors import InputError, require_count
from .model import check_memory_settings
from .runs import Model
from .scoring import score
from .tasks import Problem

MAX_EPISODES = 100_000
_SIZES, _LESSONS, _BUDGETS, _BASELINES = range(2, 6)  # random streams that training never uses
_Z = 1.959964

Sizes = int | Iterable[int] | None


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    radius = _Z * (successes * (trials - successes) / trials + _Z**2 / 4) ** 0.5 / (trials + _Z**2)
    return max(0.0, centre - radius), min(1.0, centre + radius)


def _summary(outcomes: np.ndarray) -> dict[str, Any]:
    low, high = wilson_interval(int(outcomes.sum()), len(outcomes))
    return {"accuracy": outcomes.mean(), "low": low, "high": high, "episodes": len(outcomes)}


def _problem_sets(
    model: Model, edges: Sizes, lesson: int | None, sampling: str | None, episodes: int, graph_seed: int
) -> Iterator[tuple[dict[str, Any], list[Problem]]]:
    """The same graphs for every model with as many labels. They may have several right answers."""
    task, labels = model.task, model.settings.architecture.labels
    episodes = require_count("episodes", episodes, 1, MAX_EPISODES)
    require_count("graph_seed", graph_seed, 0, 2**32 - 1)
    if edges is None:
        number = require_count("lesson", len(task.lessons) if lesson is None else lesson, 1, len(task.lessons))
        column, stream, lessons = "lesson", _LESSONS, [(number, task.lessons[number - 1])]
    elif lesson is None:
        sizes = edges if isinstance(edges, Iterable) and not isinstance(edges, str) else [edges]
        column, stream, lessons = "edges", _SIZES, [(size, task.lesson_with(size, labels)) for size in sizes]
    else:
        raise InputError("give edges or a lesson, not both")
    sampling = sampling or task.samplings[0 if edges is None else -1]
    if sampling not in task.samplings:
        raise InputError(f"{task.title} samples queries as {' or '.join(task.samplings)}, not {sampling!r}")
    for number, each in tqdm(lessons, desc=f"measuring {model.settings}", delay=2, leave=False):
        problems = task.sample(each, episodes, labels, np.random.default_rng([stream, graph_seed, number]), sampling)
        yield {column: int(number), "sampling": sampling}, problems


def evaluate(
    model: Model,
    edges: Sizes = None,
    *,
    lesson: int | None = None,
    cells: int | None = None,
    temperature: float = 1.0,
    budget: str | int | Iterable[str | int] | None = None,
    episodes: int = 500,
    sampling: str | None = None,
    graph_seed: int = 0,
    keep_outcomes: bool = False,
) -> pd.DataFrame:
    """A row for each size and budget; without `edges`, for a lesson (the last by default).

    Several budgets, such as `range(0, 300, 5)`, share their graphs and their planning steps.
    Sizes draw the path length first and lessons draw pairs uniformly, unless `sampling` says otherwise.
    `keep_outcomes` adds a column with an array of each episode's result.
    """
    settings = model.settings
    cells = settings.architecture.cells if cells is None else cells
    check_memory_settings(cells, temperature)
    budgets: list[Budget] = [model.budget] if budget is None else parse_budgets(budget)
    weights = store.checksum(model.network.state_dict(), settings.task, model.network.backend or "")
    run = {"task": settings.task, "trained_budget": settings.budget, "seed": settings.seed}
    memory = {"cells": int(cells), "temperature": float(temperature)}
    rows = []
    for graphs, problems in _problem_sets(model, edges, lesson, sampling, episodes, graph_seed):
        planning = np.array(
            [planning_steps(problems, each, np.random.default_rng([_BUDGETS, graph_seed])) for each in budgets]
        )
        keys = measurements.keys(weights, problems, planning, cells, temperature)
        descriptions = [run | graphs | memory | {"budget": each.text} for each in budgets]
        outcomes = {i: known for i, key in enumerate(keys) if (known := measurements.recall(key)) is not None}
        if missing := [i for i in range(len(keys)) if i not in outcomes]:
            fresh = score(model.network, model.task, problems, planning[missing], cells, temperature)
            for i, measured in zip(missing, fresh, strict=True):
                measurements.remember(keys[i], measured, descriptions[i] | {"run": settings.name})
                outcomes[i] = measured
        for i, description in enumerate(descriptions):
            rows.append(
                graphs | _summary(outcomes[i]) | description | ({"outcomes": outcomes[i]} if keep_outcomes else {})
            )
    return pd.DataFrame(rows)


def evaluate_baselines(
    model: Model,
    edges: Sizes = None,
    *,
    lesson: int | None = None,
    episodes: int = 500,
    sampling: str | None = None,
    graph_seed: int = 0,
) -> pd.DataFrame:
    """The task's no-learning baselines on the graphs that `evaluate` gives this model."""
    rows = []
    for graphs, problems in _problem_sets(model, edges, lesson, sampling, episodes, graph_seed):
        for name, baseline in model.task.baselines.items():
            rng = np.random.default_rng([_BASELINES, graph_seed])
            outcomes = np.array([model.task.is_correct(problem, baseline(problem, rng)) for problem in problems])
            rows.append(graphs | _summary(outcomes) | {"baseline": name})
    return pd.DataFrame(rows)
