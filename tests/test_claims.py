from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dnc_src import tables
from dnc_src.claims import Claim
from dnc_src.estimates import Estimate, difference
from dnc_src.evaluation import wilson_interval
from dnc_src.failures import failure_cases
from dnc_src.findings import Findings
from dnc_src.needed_steps import needed_steps
from dnc_src.study import PLANNING_STEPS, by_length
from dnc_src.tasks import TASKS


def row(accuracy, budget=None, seed=0, **columns):
    low, high = wilson_interval(round(1000 * accuracy), 1000)
    names = {"trained_budget": budget, "seed": seed, "baseline": None if budget else "rule", "sampling": "uniform"}
    return {"accuracy": accuracy, "low": low, "high": high, "episodes": 1000} | names | columns


LEARNED = pd.DataFrame([row(0.95, "10"), row(0.8, "n"), row(0.63)])


def study(last_lesson=LEARNED):
    task, architecture = TASKS["shortest_path"], SimpleNamespace(cells=200)
    return SimpleNamespace(profile_name="published", task=task, architecture=architecture, qualification=last_lesson)


def planning(budget, accuracy_at):
    rng = np.random.default_rng(0)
    rows = [
        row(accuracy_at(n, p), budget, edges=n, p=p, outcomes=rng.permutation(1000) < 1000 * accuracy_at(n, p))
        for n in (75, 150)
        for p in PLANNING_STEPS
    ]
    return pd.DataFrame([*rows, row(0.1, edges=75), row(0.1, edges=150)])


def verdict(estimate, **bounds):
    return Claim("id", "figure", "claim", "paper").judged(estimate, **bounds).verdict


def lead(linear_by_seed, last_lesson=LEARNED, constant_seeds=None):
    """Against a constant budget at 50%. In training and past the memory, p=n would lose."""
    rows = []
    for edges in 75, 100, 150, 250:
        rows += [row(0.5, "10", seed, edges=edges) for seed in range(constant_seeds or len(linear_by_seed))]
        rows += [row(each * (75 < edges < 200), "n", seed, edges=edges) for seed, each in enumerate(linear_by_seed)]
    return Findings(study(last_lesson)).lead(pd.DataFrame(rows).assign(cells=200), "n", "10")


@pytest.mark.parametrize("constant_seeds", [None, 1])
@pytest.mark.parametrize(
    ("linear", "expected"),
    [([0.6], "reproduced"), ([0.4], "not reproduced"), ([0.51], "inconclusive"), ([0.9, 0.3, 0.6], "inconclusive")],
)
def test_the_verdict_follows_the_interval(linear, expected, constant_seeds):
    found = lead(linear, constant_seeds=constant_seeds)
    assert (verdict(found, above=0), found.value) == (expected, pytest.approx(sum(linear) / len(linear) - 0.5))


@pytest.mark.parametrize("linear", [[row(0.65, "n")], []])
def test_no_verdict_without_models_that_beat_the_baselines(linear):
    assert verdict(lead([0.9], pd.DataFrame([row(0.9, "10"), row(0.63), *linear])), above=0) == "not tested"


def test_the_interval_of_a_difference():
    assert difference(Estimate(10, 7, 10), Estimate(2, 2, 6)) == (8, 3, 8)


@pytest.mark.parametrize("later", [0.8, 0.1])
def test_plateaus_and_clocks(later):
    table = planning("n", lambda n, p: 0.8 if p <= n else later)
    assert Findings(study()).share_kept(table, "n", at=75, beyond=150).value == pytest.approx(later / 0.8)
    assert failure_cases(study(), table).fails.tolist() == [later < 0.4]


def test_needed_steps_find_the_jump_and_are_undefined_at_the_floor():
    needed, find = needed_steps(planning("n", lambda n, p: 0.9 if p >= n else 0.2)), Findings(study())
    assert needed[["needed", "low", "high"]].to_numpy().tolist() == [[75] * 3, [150] * 3]
    assert find.needed_share(needed, "n") == pytest.approx((1, 1, 1))
    assert needed_steps(planning("n", lambda n, p: 0.1)).needed.isna().all()


def test_growth_is_the_least_squares_slope_with_the_widest_interval():
    edges, counts = np.array([20, 50, 110]), np.array([5.0, 30, 40])
    table = pd.DataFrame({"edges": edges, "count": counts, "low": counts - 1, "high": counts + 1})
    found = Findings(study()).growth(table.assign(trained_budget="n", seed=0), "count", "n")
    expected = [np.polyfit(edges, counts + shift * np.array([-1, -1, 1]), 1)[0] for shift in (0, -1, 1)]
    assert found == pytest.approx(tuple(expected))


def test_memory_gains_compare_the_right_rows():
    table = pd.DataFrame(
        row(0.8 if edges < 200 else later, "n", edges=edges, cells=cells, temperature=temperature, searched=searched)
        for edges in (75, 215, 600)
        for cells, temperature, searched, later in (
            (200, 1, False, 0),
            (400, 1, False, 0.2),
            (400, 0.85, False, 0.3),
            (400, 0.85, True, 0.9),
        )
    )
    find = Findings(study())
    assert [find.gain(table, "n", over).value for over in (1, 2)] == pytest.approx([0.3, 0.1])


def test_accuracy_splits_by_length():
    table = pd.DataFrame([row(0.5, "n", outcomes=np.array([1, 1, 0, 0], bool), lengths=np.array([2, 3, 3, 5]))])
    assert by_length(table)[["length", "accuracy", "episodes"]].to_numpy().tolist() == [
        [2, 1, 1],
        [3, 0.5, 2],
        [5, 0, 1],
    ]


def test_table_cells_stay_text():
    assert tables.markdown(pd.DataFrame({"2*n*V": ["<b>|$x_$"]})) == "| 2\\*n\\*V |\n| --- |\n| \\<b>\\|\\$x\\_\\$ |"
