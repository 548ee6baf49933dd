"""Summaries of accuracy tables over points and seeds, with 95% intervals. Without rows there is no estimate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def over_seeds(per_seed: Sequence[float], below: float, above: float | None = None) -> Estimate:
    """The interval reaches as far as that over graphs and, given several seeds, as Student's over seeds."""
    radius = stats.t.ppf(0.975, len(per_seed) - 1) * stats.sem(per_seed) if len(per_seed) > 1 else 0
    mean = float(np.mean(per_seed))
    return Estimate(mean, mean - max(radius, below), mean + max(radius, below if above is None else above))


def _by_seed(rows: pd.DataFrame) -> tuple[pd.Series, float]:
    """Each seed's mean accuracy, and its radius from the points' own intervals, which stay wide at 0%.

    Seeds share their graphs, so more seeds do not shrink it.
    """
    points = len(rows) / rows.seed.nunique()
    return rows.groupby("seed").accuracy.mean(), float((((rows.high - rows.low) / 2) ** 2).mean() / points) ** 0.5


def mean_accuracy(rows: pd.DataFrame) -> Estimate | None:
    if len(rows) < 2:
        return Estimate(*rows[["accuracy", "low", "high"]].iloc[0]) if len(rows) else None
    means, radius = _by_seed(rows)
    return over_seeds(means.tolist(), radius)


def lead(ahead: pd.DataFrame, behind: pd.DataFrame) -> Estimate | None:
    """The difference in mean accuracy. Shared graphs are treated as independent, which widens the interval.

    Where both sides have the same seeds, they are paired: a seed fixes the start values and the training graphs.
    """
    if ahead.empty or behind.empty:
        return None
    (first, first_radius), (second, second_radius) = _by_seed(ahead), _by_seed(behind)
    if first.index.equals(second.index):
        return over_seeds((first - second).tolist(), float(np.hypot(first_radius, second_radius)))
    return difference(over_seeds(first.tolist(), first_radius), over_seeds(second.tolist(), second_radius))


def difference(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    """Of independent estimates."""
    if first is None or second is None:
        return None
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - below), float(value + above))


def mean_over(each: Sequence[Estimate]) -> Estimate | None:
    """Of independent estimates that may differ as seeds do."""
    if not each:
        return None
    radius = float(np.linalg.norm([(high - low) / 2 for _, low, high in each])) / len(each)
    return over_seeds([estimate.value for estimate in each], radius)


def mean_of(rows: pd.DataFrame, column: str, weights: pd.Series | float = 1.0) -> Estimate | None:
    """Each seed's mean of `weights` times a column that has `low` and `high` ends, whose errors are taken to add up."""
    if rows.empty:
        return None
    value, *ends = (rows[name] * weights for name in (column, "low", "high"))
    below, above = (value - np.minimum(*ends)).mean(), (np.maximum(*ends) - value).mean()
    return over_seeds(value.groupby(rows.seed).mean().tolist(), below, above)


def slope(rows: pd.DataFrame, column: str) -> Estimate | None:
    """The least-squares change of a column for each edge more. A seed needs two sizes."""
    rows = rows[rows.groupby("seed").edges.transform("nunique") > 1]
    centred = rows.edges - rows.groupby("seed").edges.transform("mean")
    return mean_of(rows, column, centred / (centred**2).groupby(rows.seed).transform("mean"))


def retained_share(before: pd.DataFrame, after: pd.DataFrame) -> Estimate | None:
    """The ratio of two mean accuracies on the same graphs, from each episode's outcomes, by the delta method."""
    if before.empty or after.empty or not before.accuracy.all():
        return None
    shares, errors = [], []
    for seed in before.seed.unique():
        old, new = (np.mean(rows.outcomes[rows.seed == seed].tolist(), axis=0) for rows in (before, after))
        shares.append(new.mean() / old.mean())
        errors.append(stats.sem(new - shares[-1] * old) / old.mean())
    return over_seeds(shares, stats.norm.ppf(0.975) * np.mean(errors))
