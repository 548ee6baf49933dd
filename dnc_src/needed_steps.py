"""The paper's p*(n): the fewest planning steps that give over 90% of a model's best accuracy."""

import numpy as np
import pandas as pd

_RESAMPLES = 1000


def _first_near_peak(accuracies: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    return (accuracies > 0.9 * accuracies.max(-1, keepdims=True)).argmax(-1)


def needed_steps(planning: pd.DataFrame) -> pd.DataFrame:
    """From `Study.planning`, a row for each model and size, with a 95% bootstrap interval over graphs.

    `needed` is NaN where the peak is not clearly above the weakest baseline.
    """
    floor = (
        planning[planning.baseline.notna()].groupby("edges").high.min().reindex(planning.edges.unique(), fill_value=0)
    )
    rng, found = np.random.default_rng(0), []
    for _, rows in planning.sort_values("p").groupby(["trained_budget", "seed", "edges"]):
        steps, outcomes = rows.p.to_numpy(), np.array(rows.outcomes.tolist())  # (steps, episodes)
        knee, episodes = rows.iloc[int(_first_near_peak(outcomes.mean(1)))], outcomes.shape[1]
        row = knee[["trained_budget", "seed", "edges", "episodes", "accuracy"]].to_dict()
        low = high = needed = np.nan
        if rows.low.max() > floor[knee.edges]:
            resampled = rng.multinomial(episodes, np.full(episodes, 1 / episodes), _RESAMPLES) @ outcomes.T
            needed, (low, high) = knee.p, np.quantile(steps[_first_near_peak(resampled)], [0.025, 0.975])
        found.append(row | {"needed": needed, "low": low, "high": high})
    return pd.DataFrame(found)
