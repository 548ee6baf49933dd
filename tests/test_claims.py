from types import SimpleNamespace

import pandas as pd
import pytest

from dnc_src import claims, tables
from dnc_src.evaluation import wilson_interval
from dnc_src.tasks import TASKS

STUDY = SimpleNamespace(profile_name="published", task=TASKS["shortest_path"], architecture=SimpleNamespace(cells=200))


def row(accuracy, budget=None, seed=0, **columns):
    low, high = wilson_interval(round(1000 * accuracy), 1000)
    names = {"trained_budget": budget, "seed": seed, "baseline": None if budget else "rule", "sampling": "uniform"}
    return {"accuracy": accuracy, "low": low, "high": high, "episodes": 1000} | names | columns


LEARNED = pd.DataFrame([row(0.95, "10"), row(0.8, "n"), row(0.63)])


def lead(linear_by_seed, last_lesson=LEARNED):
    """Against a constant budget at 50%. In training and past the memory, p=n would lose."""
    rows = []
    for seed, linear in enumerate(linear_by_seed):
        for edges in 75, 100, 150, 250:
            rows += [row(0.5, "10", seed, edges=edges), row(linear * (75 < edges < 200), "n", seed, edges=edges)]
    return claims.linear_budget_generalises(STUDY, pd.DataFrame(rows), last_lesson)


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
    verdicts = [claims.reaches_the_papers_accuracy(STUDY, LEARNED, budget).verdict for budget in ("10", "n")]
    assert verdicts == ["reproduced", "not reproduced"]


def test_table_cells_stay_text():
    assert tables.markdown(pd.DataFrame({"2*n*V": ["<b>|$x_$"]})) == "| 2\\*n\\*V |\n| --- |\n| \\<b>\\|\\$x\\_\\$ |"
