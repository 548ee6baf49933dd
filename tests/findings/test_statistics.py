"""The rule that compares two budgets: how often it finds a difference that is not there, and one that is."""

import functools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dnc_src.findings import Claim, statistics
from dnc_src.findings.claims import DECIDED
from dnc_src.findings.quantities import beyond_training, trained_with
from dnc_src.study import Study


def seeds(accuracies, episodes=128):
    return pd.DataFrame({"seed": range(len(accuracies)), "accuracy": accuracies, "episodes": episodes})


@functools.cache
def shipped_seeds(budget):
    rows = trained_with(beyond_training(Study("shortest_path", budget, None, "published").sizes()), budget)
    return rows.groupby("seed").accuracy.mean().to_numpy()


def share_decided(budget, per_arm, gap=0.0):
    """Over random splits of one budget's shipped seeds into two arms, drawn with replacement if they are too few."""
    each, rng, verdicts = shipped_seeds(budget), np.random.default_rng(0), []
    for _ in range(1000):
        first, second = rng.choice(each, (2, per_arm), replace=2 * per_arm > len(each))
        lead = statistics.difference(
            *(statistics.mean(arm, 1 / 128, 0, 1) for arm in (first + gap / 2, second - gap / 2))
        )
        verdicts.append(Claim("", "", "", "", lead, above=0).verdict)
    return np.isin(verdicts, DECIDED[:1] if gap else DECIDED).mean()


@pytest.mark.parametrize("budget", ["10", "n"])
@pytest.mark.parametrize("per_arm", [5, 12, 24])
def test_seeds_of_one_budget_seldom_differ(budget, per_arm):
    assert share_decided(budget, per_arm) <= 0.07


@pytest.mark.parametrize("budget", ["10", "n"])
def test_a_planted_gap_of_20_points_is_found(budget):
    assert share_decided(budget, 24, gap=0.2) >= 0.8


def test_a_lead_has_welchs_interval():
    first, second = [0.5, 0.7, 0.4, 0.9, 0.6], [0.3, 0.35, 0.2, 0.4, 0.3, 0.25, 0.5]
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert statistics.lead(seeds(first), seeds(second)).interval() == pytest.approx(tuple(expected))


@given(st.lists(st.sampled_from([0, 0, 0.25, 1, 1]), min_size=2, max_size=8), st.sampled_from([0, 1]))
def test_intervals_have_width_and_stay_within_their_bounds(accuracies, other):
    accuracy, lead = statistics.mean_accuracy(seeds(accuracies)), statistics.lead(seeds(accuracies), seeds([other] * 5))
    assert 0 <= accuracy.low <= accuracy.value <= accuracy.high <= 1
    assert accuracy.low < accuracy.high
    assert -1 <= lead.low < lead.high <= 1


def test_growth_is_the_mean_of_each_seeds_least_squares_slope():
    edges, counts = [20, 50, 110], [[5.0, 30, 40], [0, 10, 90]]
    table = pd.DataFrame(
        {"seed": [0] * 3 + [1] * 3 + [2], "edges": [*edges, *edges, 20], "count": [*counts[0], *counts[1], 7]}
    )
    found = statistics.slope(table, "count")
    assert (found.value, found.seeds) == (pytest.approx(np.polyfit(edges, np.transpose(counts), 1)[0].mean()), 2)
