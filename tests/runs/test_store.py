import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import dnc_src as dnc
from dnc_src.__main__ import main
from dnc_src.config.registry import settings_for
from dnc_src.models.episodes import answer_loss
from dnc_src.runs import store
from dnc_src.runs.training import train_run

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format_1"
SETTINGS = settings_for("shortest_path", "n", 0, "smoke")


def test_every_setting_changes_the_name_and_spelling_does_not():
    variants = [{}, {"budget": "n+0"}, {"seed": 1}, {"task": "mincut"}, {"cells": 17}, {"beta": 0.5}]
    arguments = {"task": "shortest_path", "budget": "n", "seed": 0, "profile": "smoke"}
    assert len({settings_for(**arguments | variant).name for variant in variants}) == len(variants)
    assert settings_for(**arguments | {"budget": " N ", "beta": 1}) == settings_for(**arguments | {"beta": 1.0})
    assert Path(settings_for(**arguments | {"budget": "n/2/1."}).name).parent == Path()


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: b"", lambda data: data[:-1] + b"\x01"])
def test_a_damaged_file_is_refused(damage):
    weights = train_run(SETTINGS) / store.WEIGHTS
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(dnc.InputError, match="damaged"):
        dnc.load("shortest_path", "n", profile="smoke")


def test_another_runs_weights_are_refused():
    shutil.copytree(train_run(SETTINGS), store.user_folder(settings_for("shortest_path", "10", 0, "smoke")))
    with pytest.raises(dnc.InputError, match="another run"):
        dnc.load("shortest_path", 10, profile="smoke")


def test_a_later_format_is_refused(tmp_path):
    safetensors.torch.save_file({"x": torch.zeros(1)}, tmp_path / store.WEIGHTS, {"format": "2"})
    with pytest.raises(dnc.InputError, match="format '2'"):
        dnc.Model(tmp_path)


@pytest.mark.parametrize(
    "cut", [lambda text: b"", lambda text: text[:-3], lambda text: b"".join(text.splitlines(True)[:-1])]
)
def test_a_cut_off_log_is_refused(cut):
    log = train_run(SETTINGS) / store.LOG
    log.write_bytes(cut(log.read_bytes()))
    with pytest.raises(dnc.InputError, match=r"log\.csv is damaged"):
        _ = dnc.load("shortest_path", "n", profile="smoke").log


@pytest.mark.parametrize(
    ("name", "runs", "loss"),
    [
        ("shortest_path_p_2_n-seed0-fcd93ddda642", 1, 73.20476),
        ("mincut_p_3-seed0-d1fe74fc853f", 3, 57.48241),
        ("shortest_path_p_4-seed0-9a64317f5634", 1, 65.27345),
    ],
    ids=["dense", "tied", "equivariant"],
)
@torch.no_grad()
def test_runs_of_the_first_release_open_whole_and_compute_what_they_did(name, runs, loss):
    model, rng = dnc.Model(FORMAT_1 / "runs" / name), np.random.default_rng(0)
    assert model.settings.name == name
    assert [each.log.event.iloc[-1] for each in model.lineage] == ["finished"] * runs
    problems = model.task.sample(model.task.lessons[0], 4, 25, rng, "uniform")
    assert answer_loss(model.network, problems, np.full(4, 3), model.task.ordered, 1.0, rng) == pytest.approx(
        loss, rel=1e-4
    )
    assert len(dnc.evaluate(model, 20, episodes=4)) == 1


def test_an_unfinished_run_of_the_first_release_is_listed_and_resumes(build, capsys):
    shutil.copytree(FORMAT_1, build)
    main(["runs"])
    listed = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [state for _, state, *_ in listed] == ["finished"] * 6 + ["unfinished"]
    updates = []
    folder = train_run(settings_for("shortest_path", 5, 0, "smoke", "equivariant", units=2), updates.append)
    assert (str(folder), len(updates)) == (listed[-1][0], 2)


def test_where_load_no_longer_finds_a_run_it_names_its_folder(build):
    shutil.copytree(FORMAT_1, build)
    with pytest.raises(dnc.InputError, match=r"Model\(folder\): .*shortest_path_p_2_n-seed0-fcd93ddda642"):
        dnc.load("shortest_path", "2*n", profile="smoke")


def test_without_flock_a_lock_keeps_others_out_and_that_of_a_killed_run_clears(monkeypatch):
    """The run was killed on another node, so nothing here can ask whether its process lives."""
    without_flock = "import errno, fcntl\ndef fail(*_): raise OSError(errno.ENOSYS, 'no flock')\nfcntl.flock = fail\n"
    holder = f"""{without_flock}
import pathlib, socket, sys, time
socket.gethostname = lambda: "another-node"
from dnc_src.runs import store
store.LEASE_SECONDS = 1.0
with store.locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    time.sleep(60)
"""
    monkeypatch.setattr(fcntl, "flock", fcntl.flock)
    monkeypatch.setattr(store, "LEASE_SECONDS", 1.0, raising=False)
    exec(without_flock, {})
    with subprocess.Popen(
        [sys.executable, "-c", holder, store.user_folder(SETTINGS)], stdout=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(dnc.InputError, match="another process"):
                train_run(SETTINGS)
        finally:
            process.kill()
    assert (train_run(SETTINGS) / store.WEIGHTS).exists()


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
        ({"symmetric_rate": 0}, "unknown setting"),
        ({"cells": 10**6}, "cells must be"),
        ({"labels": 16}, "too few"),
        ({"beta": "high"}, "beta must be"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 7777}, "train it first"),
    ],
)
def test_bad_settings_name_the_cause(arguments, cause):
    with pytest.raises(dnc.InputError, match=cause):
        dnc.load(**{"task": "shortest_path"} | arguments)
