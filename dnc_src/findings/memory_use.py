"""How many cells a model reads and writes while it plans: the paper's Figure 7."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
import pandas as pd
import torch

from dnc_src.evaluation import problem_sets
from dnc_src.models.episodes import planning_steps, prompts
from dnc_src.models.processor import Processor, Traceable
from dnc_src.study import Study
from dnc_src.tasks import Problem
from dnc_src.tasks.budget import Budget
from dnc_src.tasks.tokens import BLANK, PLAN, Tokens


@torch.no_grad()
def peak_weights(network: Processor, problems: Sequence[Problem], planning: np.ndarray) -> dict[str, np.ndarray]:
    """Each cell's largest read and write weight during planning, as (problems, cells)."""
    network = network.fitting(problems)
    state, nothing = network.start(len(problems)), np.full((len(problems), 1, 3), (BLANK, BLANK, PLAN))
    network.advance(state, prompts(problems, np.zeros_like(planning)))
    peaks = np.zeros((2, len(problems), network.architecture.cells), np.float32)
    for step in range(planning.max()):
        running = step < planning
        network.advance(state, Tokens(nothing, running.astype(np.int64)))
        _, written, read = cast(Traceable, network).weightings(state)
        peaks = np.maximum(peaks, torch.stack([read.amax(1), written]).cpu().numpy() * running[:, None])
    return {"read": peaks[0], "written": peaks[1]}


def cells_used(
    study: Study,
    thresholds: Sequence[float],
    edges: Iterable[int] | None = None,
    episodes: int | None = None,
    budget: str | int | None = None,
) -> pd.DataFrame:
    """The mean number of cells whose weight passes a threshold at any planning step, for each model and size."""
    edges = study.possible(study.profile.planning_sizes) if edges is None else list(edges)
    episodes = max(2, study.profile.memory_episodes // 2) if episodes is None else episodes
    rows = []
    for model in study.models:
        used, seed = model.budget if budget is None else Budget.parse(budget), model.settings.seed
        run = {"trained_budget": model.settings.budget, "seed": seed, "episodes": episodes}
        for graphs, problems in problem_sets.sampled(
            study.task, model.network, edges, episodes=episodes, graph_seed=seed
        ):
            planning = planning_steps(problems, used, np.random.default_rng(0))
            rows += [
                graphs | run | {"kind": kind, "threshold": threshold, "cells_used": (peaks > threshold).sum(1).mean()}
                for kind, peaks in peak_weights(model.network, problems, planning).items()
                for threshold in thresholds
            ]
    return pd.DataFrame(rows)
