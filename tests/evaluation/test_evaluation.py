import numpy as np
import pytest

import dnc_src as dnc
from dnc_src.evaluation import accuracy as evaluation
from dnc_src.evaluation import measurements
from dnc_src.models.scoring import score


@pytest.fixture
def model():
    return dnc.load("shortest_path", "n")


@pytest.mark.parametrize("budget", [10, "n"])
def test_shipped_models_solve_the_last_lesson_on_fresh_graphs(budget):
    models = dnc.train_grid("shortest_path", budget, range(8), "published")
    assert {model.settings.architecture.cells for model in models} == {200}
    assert np.mean([dnc.evaluate(model, episodes=250, graph_seed=20_270_102).accuracy[0] for model in models]) >= 0.9


def test_a_branched_sweep_equals_separate_runs_on_both_paths(model):
    rng = np.random.default_rng(0)
    problems = model.task.sample(model.task.lesson_with(20, 64), 12, 64, rng, "length_first")
    planning = np.vstack([rng.integers(0, 30, (3, 12)), np.zeros((1, 12), int), np.full((1, 12), 20)])
    separate = np.vstack([score(model.network, model.task, problems, row[None], cells=40).correct for row in planning])
    assert 0 < separate.mean() < 1
    assert (score(model.network, model.task, problems, planning, cells=40).correct == separate).all()
    model.network.backend = "plain"
    assert (score(model.network, model.task, problems, planning, cells=40).correct == separate).all()


def test_measurements_are_shared_until_weights_or_settings_change(model, monkeypatch):
    measured = []
    monkeypatch.setattr(evaluation, "score", lambda *given: measured.append(len(given[3])) or score(*given))
    first = dnc.evaluate(model, 30, episodes=20, budget=[30, 5])
    assert dnc.evaluate(model, [30], episodes=20, budget="n, 5").accuracy.equals(first.accuracy)
    assert measured == [2]
    for change in {"cells": 60}, {"temperature": 0.85}, {"graph_seed": 1}, {"budget": "5, 6"}, {"sampling": "uniform"}:
        dnc.evaluate(model, 30, episodes=20, **change)
    model.network.gates.data += 0.01
    dnc.evaluate(model, 30, episodes=20)
    assert measured == [2, 1, 1, 1, 1, 1, 1]


def test_shipped_measurements_are_used_unless_measuring_afresh(model, monkeypatch):
    monkeypatch.setattr(evaluation, "score", lambda *_: 1 / 0)
    episodes = dnc.get_profile("published").sweep_episodes
    assert dnc.evaluate(model, 75, episodes=episodes).episodes[0] == episodes
    monkeypatch.setenv("DNC_MEASURED_SINCE", "1")
    with pytest.raises(ZeroDivisionError):
        dnc.evaluate(model, 75, episodes=episodes)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_off_measurement_file_is_measured_again(model, build, kept):
    first = dnc.evaluate(model, 30, episodes=20)
    (file,) = (build / "measurements").iterdir()
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert dnc.evaluate(model, 30, episodes=20).equals(first)


@pytest.mark.parametrize("kept", [slice(5), slice(3000), slice(1, 3000)])
def test_a_damaged_file_of_shipped_measurements_is_named(kept, tmp_path, monkeypatch):
    (tmp_path / "cut.csv.gz").write_bytes(measurements.SHIPPED_FILE.read_bytes()[kept])
    monkeypatch.setattr(measurements, "SHIPPED_FILE", tmp_path / "cut.csv.gz")
    with pytest.raises(dnc.InputError, match=r"cut\.csv\.gz is damaged"):
        measurements.shipped.__wrapped__()


def test_too_few_cells_cost_accuracy(model):
    enough, too_few = (dnc.evaluate(model, 60, episodes=100, cells=cells).iloc[0] for cells in (200, 20))
    assert too_few.high < enough.low


@pytest.mark.parametrize(
    "arguments",
    [{"cells": 10**6}, {"temperature": 0}, {"episodes": 0}, {"lesson": 15}, {"edges": "75"}, {"sampling": "any"}],
)
def test_bad_arguments_are_named(model, arguments):
    with pytest.raises(dnc.InputError, match=next(iter(arguments))[:5]):
        dnc.evaluate(model, **arguments)
