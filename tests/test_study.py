import pytest

import dnc_src as dnc
from dnc_src.study import Study


def test_a_filter_that_matches_nothing_is_an_error():
    study = Study("shortest_path", "10, n", 0, "published")
    assert study.only(lambda run: run.budget == "n").budgets == ["n"]
    with pytest.raises(dnc.InputError, match="budgets are 10, n"):
        study.only(lambda run: run.budget == "2*n")


def test_a_budget_that_fails_on_large_graphs_is_refused_before_training(build):
    with pytest.raises(dnc.InputError, match="'100-n' is negative"):
        Study("shortest_path", "10, 100 - n", profile="smoke")
    assert not build.exists()


def test_each_seed_has_its_own_graphs_which_all_budgets_share():
    table = Study("shortest_path", "10, n", [0, 1], "published").sizes([25], 16).dropna(subset="seed")
    graphs = table.lengths.map(tuple)
    assert graphs.groupby(table.seed).nunique().tolist() == [1, 1]
    assert graphs.nunique() == 2


def test_far_sizes_get_fewer_graphs_unless_the_episodes_are_given():
    study = Study("shortest_path", "10", [0], "published")
    assert study.sizes([150, 151], most=4).dropna(subset="seed").episodes.tolist() == [4, 1]
    assert study.sizes([150, 151], 2).dropna(subset="seed").episodes.tolist() == [2, 2]
