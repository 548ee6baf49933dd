"""How many cells a model reads and writes while it plans: the paper's Figure 7."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import torch
from scipy import stats

from . import problem_sets
from .budget import Budget
from .episodes import planning_steps, prompts
from .processor import Processor
from .study import Study
from .tasks import Problem
from .tokens import BLANK, PLAN, Tokens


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
        _, written, read = network.weightings(state)
        peaks = np.maximum(peaks, torch.stack([read.amax(1), written]).cpu().numpy() * running[:, None])
    return {"read": peaks[0], "written": peaks[1]}


def cells_used(
    study: Study,
    thresholds: Sequence[float],
    edges: Iterable[int] | None = None,
    episodes: int | None = None,
    budget: str | int | None = None,
) -> pd.DataFrame:
    """The mean number of cells whose weight passes a threshold at any planning step, with its 95% interval."""
    edges = study.possible(study.profile.sizes)[::2] if edges is None else list(edges)
    episodes = max(2, study.profile.memory_episodes // 4) if episodes is None else episodes
    rows = []
    for graphs, problems in problem_sets.sampled(study.task, study.models[0].network, edges, episodes=episodes):
        for model in study.models:
            used = model.budget if budget is None else Budget.parse(budget)
            planning = planning_steps(problems, used, np.random.default_rng(0))
            run = {"trained_budget": model.settings.budget, "seed": model.settings.seed, "episodes": episodes}
            for kind, peaks in peak_weights(model.network, problems, planning).items():
                for threshold in thresholds:
                    counts = (peaks > threshold).sum(1)
                    mean, radius = counts.mean(), stats.t.ppf(0.975, episodes - 1) * stats.sem(counts)
                    found = {"cells_used": mean, "low": mean - radius, "high": mean + radius}
                    rows.append(graphs | run | {"kind": kind, "threshold": threshold} | found)
    return pd.DataFrame(rows)
