"""The build's parts, without running the book."""

import json
import shutil
import time
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest

import dnc_src as dnc
from dnc_src.evaluation import measurements
from dnc_src.findings import Claim
from dnc_src.findings.statistics import Estimate
from dnc_src.models.scoring import Scores
from dnc_src.paths import CHECKOUT
from publishing import afresh, book, ship, site, verdicts
from publishing.notebooks import NOTEBOOKS, distribute

STEPS = np.full(3, 10)


@pytest.mark.parametrize(
    ("failure", "meanwhile", "kept"),
    [
        (KeyboardInterrupt, "", True),
        (dnc.InputError, "", False),
        (KeyboardInterrupt, "days", False),
        (KeyboardInterrupt, "an edit", False),
    ],
)
def test_measuring_afresh_resumes_only_a_recent_interrupt_of_the_same_code(failure, meanwhile, kept, monkeypatch):
    monkeypatch.setenv("DNC_MEASURED_SINCE", "")
    cache = measurements.Cache("a-seed0")

    def measure(key):
        cache.remember(key, Scores(np.ones(3, bool), STEPS, np.empty((0, 2))), STEPS, {"seconds": 1})

    measure("earlier")
    with pytest.raises(failure), afresh.measuring_afresh():
        measure("halfway")
        raise failure
    if meanwhile == "days":
        monkeypatch.setattr(afresh, "time", SimpleNamespace(time=lambda: time.time() + 2 * 86_400))
    elif meanwhile:
        monkeypatch.setattr(afresh, "_sources", lambda: "edited")
    with afresh.measuring_afresh():
        assert cache.recall("earlier", STEPS) is None
        assert (cache.recall("halfway", STEPS) is not None) == kept
    monkeypatch.delenv("DNC_MEASURED_SINCE")
    assert cache.recall("earlier", STEPS).correct.all()


def test_two_writers_keep_each_others_measurements():
    caches = {key: measurements.Cache("a-seed0") for key in ("first", "second")}
    for key, cache in caches.items():
        cache.remember(key, Scores(np.ones(3, bool), STEPS, np.empty((0, 2))), STEPS, {"seconds": 1})
        cache.save()
    assert measurements.Cache("a-seed0").records.keys() == caches.keys()


def test_an_equals_sign_in_a_default_hides_no_parameter(tmp_path):
    cell = nbformat.v4.new_code_cell('budgets = "p=10, p=n"  # p = n is linear', metadata={"tags": ["parameters"]})
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata=nbformat.read(NOTEBOOKS[0], 4).metadata),
        path := tmp_path / "own.ipynb",
    )
    assert distribute([path], {"budgets": "2*n"}) == {path: {"budgets": "2*n"}}


def test_parameters_may_have_spaces_within_them():
    options = SimpleNamespace(
        profile="quick", budgets="", seeds="0 1", parameters="edges=[50, 100]  reuse_shipped=False"
    )
    assert book.parameters_of(options) == {
        "profile": "quick",
        "seeds": [0, 1],
        "edges": [50, 100],
        "reuse_shipped": False,
    }


def test_a_new_site_replaces_only_what_the_last_build_made(tmp_path):
    (folder := tmp_path / "site").mkdir()
    (folder / "mine.html").write_text("mine")
    for name in "old", "new":
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.html").write_text(name)
        site.replace_generated(tmp_path / name, folder)
    assert sorted(path.name for path in folder.glob("*.html")) == ["mine.html", "new.html"]


def test_shipping_copies_what_was_measured_and_drops_the_rest(tmp_path, build, monkeypatch):
    model, data, readme = dnc.train("mincut", 3, profile="smoke"), tmp_path / "data", tmp_path / "README.md"
    measured = dnc.evaluate(model, 20, episodes=9)
    (data / "runs" / "superseded").mkdir(parents=True)
    (data / "bench.json").write_text(json.dumps({"train_speedup": 12.34, "memory_ratio": 5}))
    site.plots_folder().mkdir(parents=True)
    for file in site.workspace() / "answer.txt", site.workspace() / "tally.txt", site.plots_folder() / "figure_1a.svg":
        file.write_text(f"from {file.name} \\1")
    shutil.copy(CHECKOUT / "README.md", readme)

    ship.copy_results(data, readme)
    assert {path.name for path in (data / "runs").iterdir()} == {each.folder.name for each in model.lineage}
    assert "from answer.txt \\1" in readme.read_text() and "12.3 times" in readme.read_text()
    assert readme.read_text().endswith((CHECKOUT / "README.md").read_text().split("<!-- end of results")[1])
    assert pd.read_csv(data / "measurements.csv.gz").run.tolist() == [model.folder.name]

    shutil.rmtree(build / "measurements")
    monkeypatch.setattr(measurements, "SHIPPED_FILE", data / "measurements.csv.gz")
    monkeypatch.setattr(measurements, "shipped", measurements.shipped.__wrapped__)
    monkeypatch.setattr("dnc_src.evaluation.accuracy.score", None)
    assert dnc.evaluate(model, 20, episodes=9).equals(measured)


@pytest.mark.parametrize(
    ("leads", "words"),
    [((0.2, 0.01), "holds"), ((0.01, -0.2), "fails"), ((0.2, -0.2), "depends"), ((0.01, 0.01), "do not show")],
)
def test_the_answer_follows_the_verdicts(leads, words):
    estimates = (Estimate(lead, 0.02, 40, 48, -1, 1) for lead in leads)
    claims = [Claim(name, "", "", "", next(estimates), above=0, primary=True) for name in ("1a-lead", "6a-lead")]
    sentence = verdicts.answer(claims).splitlines()[0]
    assert words in sentence and f"{100 * leads[1]:+.0f} points" in sentence
