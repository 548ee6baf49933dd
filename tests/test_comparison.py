import io

import numpy as np
import pandas as pd
import pytest

import dnc_src as dnc
from dnc_src.__main__ import main
from dnc_src.findings import statistics


def test_shipped_budgets_get_a_verdict_and_a_table_that_survives_csv(build):
    result = dnc.compare("shortest_path", "10, n", range(8), edges=[75, 90])
    (lead,) = result.leads.itertuples()
    means = result.table[result.table.edges == 90].groupby("budget").accuracy.mean()
    assert (lead.budget, lead.against, lead.seeds) == ("n", "10", 8)
    assert lead.low < lead.lead == pytest.approx(means["n"] - means["10"])
    assert lead.verdict == ("ahead" if lead.low > 0 else "behind" if lead.high < 0 else "inconclusive")
    assert f"{100 * lead.lead:+z.0f} points" in str(result)
    again = pd.read_csv(io.StringIO(result.table.to_csv(index=False)))
    assert again.shape == result.table.shape and np.allclose(again.accuracy, result.table.accuracy)
    assert not (build / "runs").exists()


def test_by_default_a_lead_has_every_seed_that_the_book_has():
    result = dnc.compare("shortest_path", "10, n", edges=[90])
    assert result.leads.seeds.item() == result.table.seed.nunique() == result.study.profile.central_seeds


def test_models_that_fail_further_out_are_compared_nearer_in():
    result = dnc.compare("shortest_path", "10, n", range(8), edges=[90, 130, 150])
    (lead,) = result.leads.itertuples()
    assert lead.verdict != "not testable here" and lead.most_edges == 90
    assert "on up to 90 edges" in str(result)


def test_the_shell_trains_what_is_missing_and_says_why_there_is_no_verdict(build, capsys):
    main(["compare", "shortest_path", "--budget", "1, 2", "--seed", "0, 1", "--profile", "smoke"])
    sentences, notes = capsys.readouterr()
    assert sentences.startswith("No verdict on p=2 against p=1: it has 2 seeds, and a verdict needs 5. Add 3 more.")
    assert "minutes in all" in notes and (build / "figures" / "compare.png").exists()


def test_a_caller_hears_of_each_run_as_it_finishes(build):
    finished = []

    def count():
        finished.append(len(list(build.glob("runs/*/weights.safetensors"))))

    dnc.train_grid("shortest_path", "1", range(3), "smoke", on_finish=count)
    assert finished == [1, 2, 3]


def test_the_suggested_seeds_find_the_lead_four_times_in_five():
    rng = np.random.default_rng(0)
    seeds = statistics.seeds_to_tell(*(statistics.Estimate(value, 0.2 / 8**0.5, 7, 8) for value in (0.6, 0.5)))
    trials = [[statistics.mean(rng.normal(mean, 0.2, seeds), 0) for mean in (0.6, 0.5)] for _ in range(400)]
    assert 0.72 < np.mean([statistics.difference(*arms).low > 0 for arms in trials]) < 0.88
    assert statistics.seeds_to_tell(*[statistics.Estimate(0.5, 0.1, 7, 8)] * 2) is None


def test_a_mistyped_budget_is_one_line_in_jupyter():
    with pytest.raises(dnc.InputError) as caught:
        dnc.compare("shortest_path", "10, 2**")
    assert caught.value._render_traceback_() == [f"InputError: {caught.value}"]
