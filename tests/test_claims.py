from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dnc_src import claims, tables
from dnc_src.evaluation import wilson_interval
from dnc_src.needed_steps import needed_steps
from dnc_src.study import PLANNING_STEPS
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


def lead(linear_by_seed, last_lesson=LEARNED):
    """Against a constant budget at 50%. In training and past the memory, p=n would lose."""
    rows = []
    for seed, linear in enumerate(linear_by_seed):
        for edges in 75, 100, 150, 250:
            rows += [row(0.5, "10", seed, edges=edges), row(linear * (75 < edges < 200), "n", seed, edges=edges)]
    return claims.linear_budget_generalises(study(last_lesson), pd.DataFrame(rows))


@pytest.mark.parametrize(
    ("linear", "verdict"),
    [([0.6], "reproduced"), ([0.4], "not reproduced"), ([0.51], "inconclusive"), ([0.9, 0.3, 0.6], "inconclusive")],
)
def test_the_verdict_follows_the_interval(linear, verdict):
    claim = lead(linear)
    assert (claim.verdict, claim.measured) == (verdict, pytest.approx(sum(linear) / len(linear) - 0.5))


@pytest.mark.parametrize("linear", [[row(0.65, "n")], []])
def test_no_verdict_without_models_that_beat_the_baselines(linear):
    assert lead([0.9], pd.DataFrame([row(0.9, "10"), row(0.63), *linear])).verdict == "not tested"


def test_reaching_the_papers_accuracy():
    verdicts = [claims.reaches_the_papers_accuracy(study(), LEARNED, budget).verdict for budget in ("10", "n")]
    assert verdicts == ["reproduced", "not reproduced"]


@pytest.mark.parametrize(
    ("later", "narrow", "plateau"), [(0.8, "not reproduced", "reproduced"), (0.1, "reproduced", "not reproduced")]
)
def test_plateaus_and_clocks(later, narrow, plateau):
    constant = planning("10", lambda n, p: 0.8 if p <= 15 else later)
    linear = planning("n", lambda n, p: 0.8 if p <= n else later)
    assert claims.constant_model_needs_its_budget(study(), constant).verdict == narrow
    claim = claims.linear_model_has_a_plateau(study(), linear)
    assert (claim.verdict, claim.measured) == (plateau, pytest.approx(later / 0.8))


def test_needed_steps_find_the_jump_and_are_undefined_at_the_floor():
    needed = needed_steps(planning("n", lambda n, p: 0.9 if p >= n else 0.2))
    assert needed[["needed", "low", "high"]].to_numpy().tolist() == [[75] * 3, [150] * 3]
    assert claims.needed_steps_follow_the_budget(study(), needed).verdict == "reproduced"
    assert needed_steps(planning("n", lambda n, p: 0.1)).needed.isna().all()


def test_memory_claims_compare_the_right_rows():
    def accuracy(budget, edges, cells):
        return 0.8 if edges < 200 else 0.3 * (budget == "n" and edges < cells)

    table = pd.DataFrame(
        row(accuracy(budget, edges, cells), budget, edges=edges, cells=cells, temperature=temperature)
        for budget in ("10", "n")
        for edges in (75, 215, 600)
        for cells, temperature in ((200, 1.0), (400, 0.85), (1000, 0.65))
    )
    found = claims.memory_extension(study(), table)
    assert [claim.measured for claim in found] == pytest.approx([0, 0.3, -0.5, 0.3])
    assert [claim.verdict for claim in found] == ["reproduced", "reproduced", "not reproduced", "reproduced"]
    assert found[0].high > 0  # no successes is still no certainty


def test_table_cells_stay_text():
    assert tables.markdown(pd.DataFrame({"2*n*V": ["<b>|$x_$"]})) == "| 2\\*n\\*V |\n| --- |\n| \\<b>\\|\\$x\\_\\$ |"
