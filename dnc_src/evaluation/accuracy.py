"""Accuracy of models and baselines on fresh graphs, as tidy tables with 95% intervals."""

import functools
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import networkx as nx
import numpy as np
from tqdm import tqdm
lazy import pandas as pd
lazy from scipy import stats

from dnc_src.errors import InputError, require_count
from dnc_src.models.architecture import check_memory_settings
from dnc_src.models.episodes import planning_steps
from dnc_src.models.scoring import Scores, mean_credit, score
from dnc_src.runs import store
from dnc_src.runs.behaviour import measuring_digest
from dnc_src.runs.model import Model
from dnc_src.solving.user_graphs import check_room
from dnc_src.tasks import Problem, Task
from dnc_src.tasks.budget import Budget, parse_budgets

from . import measurements, problem_sets
from .problem_sets import ProblemSet, Sizes

_BUDGETS, _BASELINES = 4, 5  # random streams that training and sampling never use
_Z = 1.959964
_SECONDS_AT_RISK = 2  # of measuring that an interrupt may lose; a write takes as long as a small set does
_baseline_results: dict[Any, tuple[np.ndarray, np.ndarray]] = {}  # they run in Python, and figures share them


@functools.cache
def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    low, high = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return float(low), float(high)


def summary(outcomes: np.ndarray) -> dict[str, Any]:
    successes, episodes = int(outcomes.sum()), len(outcomes)
    low, high = wilson_interval(successes, episodes)
    return {"accuracy": successes / episodes, "low": low, "high": high, "episodes": episodes}


def _credit_columns(task: Task, credit: np.ndarray) -> dict[str, float]:
    """The interval is the normal one over episodes, and has no width where all have the same credit."""
    ends = {"": 0, "_low": -_Z, "_high": _Z}
    return {
        name + end: mean + z * error
        for name, (mean, error) in zip(task.measures, credit, strict=True)
        for end, z in ends.items()
    }


def _per_episode(outcomes: np.ndarray, problems: list[Problem]) -> dict[str, np.ndarray]:
    return {"outcomes": outcomes, "lengths": np.array([len(problem.answer) for problem in problems])}


def _sets(model: Model, graph: nx.Graph | None, graph_seed: int, **drawn: Any) -> Iterator[ProblemSet]:
    require_count("graph_seed", graph_seed, 0, 2**32 - 1)
    if graph is None:
        return problem_sets.sampled(model.task, model.network, **drawn, graph_seed=graph_seed)
    if any(drawn[name] is not None for name in ("edges", "lesson", "lengths")):
        raise InputError("give a graph, or edges, a lesson or lengths, not both")
    return problem_sets.all_pairs(model.task, model.network, graph, graph_seed)


def _identity(model: Model) -> str:
    """A hash of all that decides which problems a model gets right."""
    network, code = model.network, measuring_digest(model.settings, model.task)
    buffers = {name: x.half() for name, x in network.named_buffers()}  # another CPU computes other last digits
    return store.checksum(
        buffers | network.state_dict(), code, f"{network.architecture} {getattr(network, 'backend', None)}"
    )


def evaluate(
    model: Model,
    edges: Sizes = None,
    *,
    lesson: int | None = None,
    lengths: Sizes = None,
    graph: nx.Graph | None = None,
    cells: int | None = None,
    temperature: float = 1.0,
    budget: str | int | Iterable[str | int] | None = None,
    episodes: int = 500,
    sampling: str | None = None,
    graph_seed: int = 0,
    keep_outcomes: bool = False,
) -> pd.DataFrame:
    """Measure accuracy, in a row for each size and budget; without `edges`, on a lesson (the last by default).

    With `lengths`, there is a row for each length of answer, on graphs that are drawn to have it.
    With a `graph`, the problems are all its pairs of nodes, and there is a row for each length of answer.
    Several budgets, such as `range(0, 300, 5)`, share their graphs and their planning steps.
    Sizes draw the path length first and lessons draw pairs uniformly, unless `sampling` says otherwise.
    `keep_outcomes` adds columns with arrays of each episode's result, length of answer and planning steps.
    """
    settings = model.settings
    check_memory_settings(1 if cells is None else cells, temperature)
    budgets: list[Budget] = [model.budget] if budget is None else list(map(model.runnable, parse_budgets(budget)))
    identity, cache = _identity(model), measurements.Cache(settings.name)
    run = {"task": model.task.name, "trained_budget": settings.budget, "seed": settings.seed}
    drawn = {"edges": edges, "lesson": lesson, "lengths": lengths, "sampling": sampling, "episodes": episodes}
    sets, rows = _sets(model, graph, graph_seed, **drawn), []
    count = len(wanted) if isinstance(wanted := lengths if edges is None else edges, Sized) else None
    for graphs, problems in tqdm(sets, f"measuring {settings}", count, unit=" sets", delay=5, leave=False):
        planning = np.array(
            [planning_steps(problems, each, np.random.default_rng([_BUDGETS, graph_seed])) for each in budgets]
        )
        used = cells or model.network.fitting(problems).architecture.cells
        if graph is not None:
            check_room(model.network, len(problems[0].edges), used)
        keys = measurements.keys(identity, problems, planning, used, temperature)
        memory = {"cells": int(used), "temperature": float(temperature)}
        descriptions = [graphs | memory | {"budget": each.text} for each in budgets]
        found = {i: known for i, key in enumerate(keys) if (known := cache.recall(key, planning[i]))}
        if missing := [i for i in range(len(keys)) if i not in found]:
            start = time.process_time()
            fresh = score(model.network, model.task, problems, planning[missing], used, temperature)
            cost = {"graph_seed": graph_seed, "seconds": round((time.process_time() - start) / len(missing), 4)}
            for i, *measured in zip(missing, *fresh, strict=True):
                found[i] = Scores(*measured)
                cache.remember(keys[i], found[i], planning[i], descriptions[i] | cost)
            cache.save(unless_within=_SECONDS_AT_RISK)
        for i, description in enumerate(descriptions):
            outcomes, steps, credit = found[i]
            kept = _per_episode(outcomes, problems) | {"planned": steps} if keep_outcomes else {}
            totals = summary(outcomes) | _credit_columns(model.task, credit)
            rows.append(graphs | totals | run | description | {"steps": steps.mean()} | kept)
    cache.save()
    return pd.DataFrame(rows)


def evaluate_baselines(
    model: Model,
    edges: Sizes = None,
    *,
    lesson: int | None = None,
    lengths: Sizes = None,
    graph: nx.Graph | None = None,
    episodes: int = 500,
    sampling: str | None = None,
    graph_seed: int = 0,
    keep_outcomes: bool = False,
) -> pd.DataFrame:
    """The task's no-learning baselines on the graphs that `evaluate` gives this model."""
    rows, task, code = [], model.task, problem_sets.code_of(model.task)
    drawn = {"edges": edges, "lesson": lesson, "lengths": lengths, "sampling": sampling, "episodes": episodes}
    for graphs, problems in _sets(model, graph, graph_seed, **drawn):
        for name, baseline in task.baselines.items():
            key = task, baseline, code, graph_seed, measurements.digest(problems)
            if key not in _baseline_results:
                rng = np.random.default_rng([_BASELINES, graph_seed])
                answers = [baseline(problem, rng) for problem in problems]
                judged = (np.array(list(map(judge, problems, answers))) for judge in (task.is_correct, task.credit))
                _baseline_results[key] = next(judged), mean_credit(next(judged))
            outcomes, credit = _baseline_results[key]
            kept = _per_episode(outcomes, problems) if keep_outcomes else {}
            rows.append(graphs | summary(outcomes) | _credit_columns(task, credit) | {"baseline": name} | kept)
    return pd.DataFrame(rows)
