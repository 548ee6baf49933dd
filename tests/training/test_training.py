import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch

import dnc_src as dnc
from dnc_src.config.registry import settings_for
from dnc_src.runs import store
from dnc_src.runs import training as running
from dnc_src.runs.training import train_run
from dnc_src.training import trainer as training
from dnc_src.training.trainer import Trainer


def smoke(budget="n", task="shortest_path", **changes):
    return settings_for(task, budget, 0, "smoke", **changes)


def same_weights(a, b):
    return all(map(torch.equal, a.network.state_dict().values(), b.network.state_dict().values()))


def test_a_small_model_learns_the_first_lesson_and_is_promoted_on_merit():
    trainer = Trainer(settings_for("shortest_path", 2, 0, "quick", cells=16, force_after=0))
    while trainer.progress.lesson == 1 and trainer.progress.update < 1500:
        trainer.update()
        trainer.check()
    *earlier, promotion = trainer.progress.log
    assert promotion["event"] == "promoted"
    assert promotion["accuracy"] > 0.8 >= max(row["accuracy"] for row in earlier)


def test_a_run_that_is_late_to_learn_starts_over_with_new_weights_three_times_at_most():
    trainer, starts = Trainer(smoke(0, "mincut", processor="dense_dnc", restart_below=1, learning_rate=0)), set()
    while not trainer.progress.finished:
        trainer.update()
        starts.add(sum(float(each.sum()) for each in trainer.network.state_dict().values()))
        trainer.check()
    attempt = ["forced"] * 4
    events = [row["event"] for row in trainer.progress.log if row["event"] != "check"]
    assert events == [*attempt, "restarted"] * 3 + [*attempt, "finished"] and len(starts) == 4


@pytest.mark.parametrize(("task", "lessons"), [("shortest_path", 14), ("mincut", 5)])
def test_the_log_discloses_forced_promotions_with_cost_and_last_lesson_accuracy(task, lessons):
    log = dnc.train(task, 0, profile="smoke").log.query("event != 'check'")
    assert log.event.tolist() == ["forced"] * (lessons - 1) + ["finished"]
    assert log.lesson.tolist() == list(range(1, lessons + 1))
    assert (log.sequence_steps.diff().dropna() > 0).all()
    assert log.last_lesson_uniform.between(0, 1).all()


def test_sequence_steps_count_each_planning_step_once():
    without, with_seven = (dnc.train("shortest_path", p, profile="smoke").log.iloc[-1] for p in (0, 7))
    assert with_seven.sequence_steps - without.sequence_steps == 7 * 4 * without["update"]


def test_early_lessons_limit_the_planning_and_the_last_does_not():
    trainer = Trainer(smoke(200))
    assert [set(trainer.draw(0, 0, lesson, 2, "uniform")[1]) for lesson in (1, 13, 14)] == [{10}, {130}, {200}]


def test_a_very_long_budget_doubles_toward_its_whole_length_and_lowers_the_rate():
    recipe, planning = smoke().recipe, np.array([800, 1600])
    assert [recipe.ramped(planning, lesson, 14).tolist() for lesson in (12, 13)] == [[200, 400], [400, 800]]
    assert (recipe.rate_for(planning // 8), recipe.rate_for(planning)) == (1, pytest.approx(1 / 6))


@pytest.mark.parametrize(("accuracy", "goes_back"), [(0.2, True), (0.4, False)])
def test_a_collapse_restores_the_last_good_weights_and_halves_the_rate(accuracy, goes_back, monkeypatch):
    trainer, weights = Trainer(smoke(warm_up_updates=1)), []
    for found in 0.9, accuracy:
        monkeypatch.setattr(trainer, "accuracy", lambda *_, found=found: found)
        trainer.update()
        trainer.check()
        weights.append(trainer.network.gates.clone())
    assert (weights[0].equal(weights[1]), trainer._rate_factor()) == (goes_back, 0.5 if goes_back else 1)


def test_a_batch_in_parts_has_the_same_gradient(monkeypatch):
    def gradient():
        trainer = Trainer(smoke(beta=1, step_clip=0))
        monkeypatch.setattr(trainer.optimiser, "step", lambda *_: True)
        trainer.update()
        return trainer.network.gates.grad

    whole = gradient()
    monkeypatch.setattr(training, "_STEPS_AT_ONCE", 20)
    torch.testing.assert_close(gradient(), whole)


@pytest.mark.parametrize("changes", [{}, {"processor": "dense_dnc"}, {"processor": "equivariant", "progressive": 0.5}])
def test_a_killed_run_resumes_to_the_same_weights_and_log(changes, build, monkeypatch):
    settings = smoke("n + randint(0, 3)", beta=0.5, final_updates=6, **changes)
    script = """
import os, signal, sys, torch
from dnc_src.config import settings
from dnc_src.runs import training
torch.set_num_threads(1)
training.CHECKPOINT_SECONDS = 0
updates = iter(range(99))
training.train_run(settings.Settings.from_json(sys.argv[1]),
                   lambda _: next(updates) == 14 and os.kill(os.getpid(), signal.SIGKILL))
"""
    assert subprocess.run([sys.executable, "-c", script, settings.to_json()]).returncode == -signal.SIGKILL
    reports = []
    with running.using_threads(2):  # more than it started with
        resumed = dnc.Model(train_run(settings, reports.append))
    assert len(reports) == 19 - 15
    assert not (resumed.folder / store.CHECKPOINT).exists()

    monkeypatch.setenv("DNC_BUILD", str(build / "other"))
    straight = dnc.Model(train_run(settings))
    assert same_weights(resumed, straight)
    assert resumed.log.drop(columns="seconds").equals(straight.log.drop(columns="seconds"))


@pytest.mark.parametrize("failure", ["non-finite loss", "full disk"])
def test_a_failure_keeps_the_last_good_checkpoint(failure, monkeypatch):
    monkeypatch.setattr(running, "CHECKPOINT_SECONDS", 0)
    settings, saved, loss = smoke(), [], training.answer_loss
    checkpoint = store.user_folder(settings) / store.CHECKPOINT

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fail_from_the_fourth_update(_):
        saved.append(checkpoint.read_bytes())
        if len(saved) == 3 and failure == "full disk":
            patch.setattr(os, "fsync", no_space)
        elif len(saved) == 3:
            patch.setattr(training, "answer_loss", lambda *arguments: loss(*arguments) * np.nan)

    with monkeypatch.context() as patch, pytest.raises((FloatingPointError, OSError), match=r"not finite|No space"):
        train_run(settings, fail_from_the_fourth_update)
    assert checkpoint.read_bytes() == saved[2]
    assert not list(checkpoint.parent.glob("*.partial"))
    assert dnc.Model(train_run(settings)).log.skipped.max() == 0


def test_overflowing_gradients_send_training_back_to_its_best_weights(monkeypatch):
    trainer = Trainer(smoke())
    monkeypatch.setattr(trainer, "accuracy", lambda *_: 0.7)
    trainer.update()
    trainer.check()
    trainer.network.interface.data.fill_(np.nan)
    for _ in range(5):
        trainer.update()
    assert (trainer.progress.skipped, trainer.skips_in_a_row) == (3, 0)


def test_runs_with_a_warm_up_start_from_its_weights():
    model = dnc.train("mincut", 3, profile="smoke", learning_rate=1e-9)
    assert [each.settings.task for each in model.lineage] == ["mincut_warm_up", "mincut"]
    assert same_weights(model, model.start)
    history = model.history
    assert history.sequence_steps.max() == sum(each.log.sequence_steps.max() for each in model.lineage)
    assert history.query("event != 'check'").lesson.tolist() == [0, 1, 2, 3, 4, 5]


def test_each_cut_run_has_a_start_of_its_own_seed_and_budget():
    for budget, seed in ("10", 0), ("n", 3):
        start = settings_for("mincut", budget, seed, "published").start
        assert (start.budget, start.seed, start.start) == (budget, seed, None)


def test_nan_weights_give_nan_and_do_not_crash_the_kernel():
    trainer = Trainer(smoke())
    trainer.network.interface.data.fill_(np.nan)
    trainer.update()
    assert trainer.progress.skipped == 1


def test_a_budget_that_fails_on_small_graphs_is_refused_before_training(build):
    with pytest.raises(dnc.InputError, match="negative"):
        dnc.train("shortest_path", "n - 10", profile="smoke")
    assert not build.exists()
