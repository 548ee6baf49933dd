import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

import dnc_src as dnc
from dnc_src import store
from dnc_src.settings import Settings
from dnc_src.training import train_run

SETTINGS = Settings.of("shortest_path", "n", 0, "smoke")


def test_every_setting_changes_the_name_and_spelling_does_not():
    variants = [{}, {"budget": "n+0"}, {"seed": 1}, {"task": "mincut"}, {"cells": 17}, {"beta": 0.5}]
    arguments = {"task": "shortest_path", "budget": "n", "seed": 0, "profile": "smoke"}
    assert len({Settings.of(**arguments | variant).name for variant in variants}) == len(variants)
    assert Settings.of(**arguments | {"budget": " N ", "beta": 1}) == Settings.of(**arguments | {"beta": 1.0})
    assert Path(Settings.of(**arguments | {"budget": "n/2/1."}).name).parent == Path()


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: b"", lambda data: data[:-1] + b"\x01"])
def test_a_damaged_file_is_refused(damage):
    weights = train_run(SETTINGS) / store.WEIGHTS
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(dnc.InputError, match="damaged"):
        dnc.load("shortest_path", "n", profile="smoke")


def test_another_runs_weights_are_refused():
    shutil.copytree(train_run(SETTINGS), store.user_folder(Settings.of("shortest_path", "10", 0, "smoke")))
    with pytest.raises(dnc.InputError, match="another run"):
        dnc.load("shortest_path", 10, profile="smoke")


def test_a_later_format_is_refused(tmp_path):
    safetensors.torch.save_file({"x": torch.zeros(1)}, tmp_path / store.WEIGHTS, {"format": "2"})
    with pytest.raises(dnc.InputError, match="format '2'"):
        dnc.Model(tmp_path)


def test_a_stored_format_1_run_opens_whole():
    model = dnc.Model(Path(__file__).parent / "stored" / "format_1")
    assert (model.settings.budget, model.settings.architecture.units) == ("2*n", 2)
    assert model.log.event.iloc[-1] == "finished"
    assert len(dnc.evaluate(model, 10, episodes=4)) == 1


def test_one_trainer_at_a_time():
    with store.locked(store.user_folder(SETTINGS)), pytest.raises(dnc.InputError, match="another process"):
        train_run(SETTINGS)
    assert (train_run(SETTINGS) / store.WEIGHTS).exists()


def test_shipped_runs_are_reused_and_never_written(build, tmp_path, monkeypatch):
    shipped = tmp_path / "data" / "runs" / SETTINGS.name
    shutil.move(train_run(SETTINGS), shipped)
    monkeypatch.setattr(store, "SHIPPED", tmp_path / "data")
    before = {path: path.stat().st_mtime_ns for path in [shipped, *shipped.iterdir()]}
    assert dnc.train("shortest_path", "n", profile="smoke").folder == shipped
    (own,) = dnc.train_grid("shortest_path", "n", profile="smoke", reuse_shipped=False)
    assert own.folder.is_relative_to(build)
    assert before == {path: path.stat().st_mtime_ns for path in [shipped, *shipped.iterdir()]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"task": "sorting"}, "unknown task"),
        ({"profile": "fast"}, "unknown profile"),
        ({"processor": "abacus"}, "unknown processor"),
        ({"cels": 3}, "unknown setting 'cels'"),
        ({"cells": 10**6}, "cells must be"),
        ({"labels": 10}, "too few"),
        ({"beta": "high"}, "beta must be"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 77}, "train it first"),
    ],
)
def test_bad_settings_name_the_cause(arguments, cause):
    with pytest.raises(dnc.InputError, match=cause):
        dnc.load(**{"task": "shortest_path"} | arguments)
