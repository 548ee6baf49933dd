"""Accuracy against the cost of training, from what the runs logged."""

import pandas as pd
from matplotlib.ticker import EngFormatter

from dnc_src.evaluation.accuracy import wilson_interval
from dnc_src.study import Study
from dnc_src.tasks import TRAINING_EDGES

from . import frame
from .plot import Plot


def _against_cost(study: Study, log: pd.DataFrame, column: str, baselines: pd.DataFrame, title: str, name: str) -> Plot:
    episodes = study.models[0].settings.recipe.check_episodes
    log = log.assign(episodes=episodes, low=None, high=None)  # the interval is filled in below
    figure, (axes,) = frame.panels(study, [title], "sequence steps in training", frame.provenance(log))
    if column in log and len(log := log.dropna(subset=column).copy()):
        log[["low", "high"]] = [wilson_interval(round(share * episodes), episodes) for share in log[column]]
        same_check = [log.trained_budget, log.groupby(["trained_budget", "seed"]).cumcount()]
        log = log.assign(accuracy=log[column], cost=log.groupby(same_check).sequence_steps.transform("mean"))
        frame.draw_models(axes, study, log, "cost")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter())
    else:
        axes.text(0.5, 0.5, "These runs did not log it.", ha="center", transform=axes.transAxes)
    frame.draw_baselines(axes, baselines, None)
    return frame.finish(figure, axes, name)


def accuracy_by_cost(study: Study, name: str) -> Plot:
    title, column = "accuracy on the last lesson as each lesson ends", f"last_lesson_{study.task.samplings[0]}"
    return _against_cost(study, study.curriculum(), column, study.qualification, title, name)


def generalisation_by_cost(study: Study, name: str) -> Plot:
    edges = study.possible([2 * TRAINING_EDGES])
    baselines = study.baselines(edges=edges, episodes=10 * study.profile.sweep_episodes)
    title = f"accuracy at {2 * TRAINING_EDGES} edges during the last lesson"
    return _against_cost(
        study, study.logs(), "beyond_training", baselines.reindex(columns=["baseline", "accuracy"]), title, name
    )
