from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dnc_src.evaluation.accuracy import wilson_interval
from dnc_src.findings import Claim, Findings, Ledger, statistics, tables
from dnc_src.findings.claims import holm
from dnc_src.findings.markdown import markdown
from dnc_src.findings.planning import failure_cases, needed_steps
from dnc_src.findings.statistics import Estimate
from dnc_src.study import PLANNING_STEPS, by_length

SEEDS = range(5)


def row(accuracy, budget=None, seed=0, **columns):
    low, high = wilson_interval(round(1000 * accuracy), 1000)
    names = {"trained_budget": budget, "seed": seed, "baseline": None if budget else "rule", "sampling": "uniform"}
    return {"accuracy": accuracy, "low": low, "high": high, "episodes": 1000} | names | columns


def findings(linear=0.8):
    """With this accuracy for p=n on the last lesson, where the baseline has 63%."""
    lesson = [row(share, budget, seed) for budget, share in (("10", 0.95), ("n", linear)) for seed in SEEDS]
    profile, architecture = SimpleNamespace(name="published"), SimpleNamespace(cells=200)
    return Findings(
        SimpleNamespace(profile=profile, architecture=architecture, qualification=pd.DataFrame([*lesson, row(0.63)]))
    )


def planning(accuracy_at):
    rows = [
        row(accuracy_at(n, p), "n", seed, edges=n, p=p) for n in (75, 150) for p in PLANNING_STEPS for seed in SEEDS
    ]
    return pd.DataFrame([*rows, row(0.3, edges=75), row(0.3, edges=150), row(0.01, edges=150, baseline="weak")])


def claim(estimate, **rule):
    return Claim("id", "figure", "claim", "paper", estimate, **rule)


def lead(linear_by_seed, baseline=0.3, **options):
    """Against a constant budget at 50%. In training and far beyond it, p=n would lose."""
    rows = []
    for edges in 75, 100, 150, 250:
        rows += [row(0.5, "10", seed, edges=edges) for seed in SEEDS] + [row(baseline, edges=edges)]
        rows += [row(each * (75 < edges < 200), "n", seed, edges=edges) for seed, each in enumerate(linear_by_seed)]
    return findings(**options).lead(pd.DataFrame(rows), "1*N", "5+5")


@pytest.mark.parametrize(
    ("linear", "expected"),
    [([0.6] * 5, "reproduced"), ([0.1] * 5, "not reproduced"), ([0.9, 0.3, 0.6, 0.8, 0.4], "inconclusive")],
)
def test_the_verdict_follows_the_interval(linear, expected):
    found = lead(linear)
    assert (claim(found, above=0).verdict, found.value) == (expected, pytest.approx(np.mean(linear) - 0.5))


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"linear_by_seed": [0.9] * 4}, "4 seeds"),
        ({"linear_by_seed": []}, "nothing to measure"),
        ({"linear_by_seed": [0.9] * 5, "linear": 0.64}, "p=n is not clearly above the baselines"),
        ({"linear_by_seed": [0.6] * 5, "baseline": 0.6}, "at these sizes"),
    ],
)
def test_no_verdict_without_five_seeds_of_models_that_beat_the_baselines(arguments, why):
    judged = claim(lead(**arguments), above=0)
    assert judged.verdict == "not testable here"
    assert why in Ledger(judged).markdown()


def test_a_verdict_that_flips_with_the_threshold_or_the_measure_is_inconclusive():
    near, far, opposite = (Estimate(value, 0.01, 11, 12) for value in (0.55, 0.9, 0.1))
    assert claim(near, above=0.5).verdict == claim(far, above=0.5).if_agreeing_with([near]).verdict == "reproduced"
    assert (
        claim(near, above=0.5, slack=0.1).verdict
        == claim(far, above=0.5).if_agreeing_with([opposite]).verdict
        == "inconclusive"
    )


@pytest.mark.parametrize(("clear", "expected"), [(0, "inconclusive"), (6, "inconclusive"), (7, "reproduced")])
def test_holm_judges_a_claim_more_mildly_as_others_are_decided(clear, expected):
    """The last claim has p = 0.02, which passes 0.05 / 2 and not 0.05 / 3."""
    marginal = claim(Estimate(2.326, 1, 10**6, 48), above=0, primary=True)
    claims = holm([replace(marginal, estimate=Estimate(9, 1, 47, 48))] * clear + [marginal])
    assert claims[-1].verdict == expected
    assert replace(marginal, primary=False).verdict == "reproduced"


def test_a_second_look_halves_the_error_rate():
    """With p = 0.04."""
    once = claim(Estimate(2.054, 1, 10**6, 48), above=0)
    assert (once.verdict, replace(once, looks=2).verdict) == ("reproduced", "inconclusive")


def test_a_ledger_survives_its_notebook():
    ledger = Ledger(claim(Estimate(0.5, np.nan, 0, 1), below=1), claim(None), claim(Estimate(0.5, 0.1, 9, 10), above=0))
    assert Ledger.from_json(ledger._repr_mimebundle_()[1]["claims"]).markdown() == ledger.markdown()


@pytest.mark.parametrize("later", [0.8, 0.1])
def test_plateaus_and_clocks(later):
    table = planning(lambda n, p: 0.8 if p <= n else later)
    assert findings().share_kept(table, "n", at=75, beyond=150).value == pytest.approx(later / 0.8)
    assert failure_cases(table).tolist() == [later < 0.4] * 5


def test_needed_steps_find_the_jump_and_are_undefined_at_the_best_baseline():
    assert needed_steps(planning(lambda n, p: 0.9 if p >= n else 0.2)).needed.tolist() == [75, 150] * 5
    assert needed_steps(planning(lambda n, p: 0.3)).needed.isna().all()


@pytest.mark.parametrize(("scale", "verdict"), [(1, "not reproduced"), (0, "not testable here")])
def test_models_that_solve_nothing_do_not_show_no_gain(scale, verdict):
    rows = [
        row(0.8 if edges < 200 else scale * later, "n", seed, edges=edges, cells=cells, temperature=temperature)
        for edges in (75, 215, 600)
        for cells, temperature, later in ((200, 1, 0), (400, 1, 0.2), (400, 0.85, 0.5))
        for seed in SEEDS
    ]
    table = pd.DataFrame([*rows, row(0.3, edges=215)])
    assert [findings().gain(table, "n", over).value for over in (1, 2)] == pytest.approx([0.5 * scale, 0.3 * scale])
    assert claim(findings().gain(table, "n"), below=0.05).verdict == verdict


def test_accuracy_splits_by_length():
    table = pd.DataFrame([row(0.5, "n", outcomes=np.array([1, 1, 0, 0], bool), lengths=np.array([2, 3, 3, 5]))])
    assert by_length(table)[["length", "accuracy", "episodes"]].to_numpy().tolist() == [
        [2, 1, 1],
        [3, 0.5, 2],
        [5, 0, 1],
    ]


def test_table_cells_stay_text():
    assert markdown(pd.DataFrame({"2*n*V": ["<b>|$x_$"]})) == "| 2\\*n\\*V |\n| --- |\n| \\<b>\\|\\$x\\_\\$ |"


def test_a_difference_of_leads_is_in_points_too():
    gap = statistics.difference(lead([0.6] * 5), lead([0.1] * 5))
    assert claim(gap).measured == "+50 points (+50 to +50)"


def test_a_clear_lead_needs_five_seeds_and_working_models():
    arms = {"ahead": [0.6] * 5, "behind": [0.1] * 5, "few": [0.9] * 4, "unsure": [0.3, 0.4, 0.5, 0.7, 0.9]}
    found = {name: {"lead": lead(seeds), "missing": None} for name, seeds in arms.items()}
    found["at the baseline"] = {"lead": lead([0.6] * 5, baseline=0.7)}
    assert (tables.clear_leads(found), tables.clear_leads(found, -1)) == ("ahead", "behind")
    assert tables.clear_leads({"few": found["few"]}) == "none"


def test_a_finding_is_worded_by_its_verdict():
    found = [Ledger(claim(lead(seeds), above=0)).finding.markdown() for seeds in ([0.6] * 5, [0.1] * 5, [0.9] * 4)]
    assert found == [
        "**We confirm that claim:** we measure +10 points (+10 to +10), over 5 seeds.",
        "**We find it untrue that claim:** we measure -40 points (-40 to -40), over 5 seeds.",
        "**We cannot test whether claim:** it has 4 seeds, and a verdict needs 5.",
    ]
