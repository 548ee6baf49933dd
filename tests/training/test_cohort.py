from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
import torch

from dnc_src.config.registry import settings_for
from dnc_src.models.tied.stacked import Stack
from dnc_src.runs.card import cohorts_of, serve
from dnc_src.training.cohort import Seat
from dnc_src.training.trainer import Trainer

pytestmark = pytest.mark.filterwarnings("error:some runs go on without")


def differentiated(trainer):
    """The loss and gradient of a batch of the last lesson."""
    loss = trainer.differentiate(*trainer.draw(0, 0, len(trainer.task.lessons), trainer.recipe.batch, "uniform"))
    return loss, torch.cat([each.grad.flatten() for each in trainer.network.parameters()])


def assert_same_as_alone(runs):
    trainers = {run: Trainer(run) for run in runs}

    def seated(run, line):
        with line:
            trainers[run].seat = Seat(line, run.recipe.batch)
            return differentiated(trainers[run])

    with ThreadPoolExecutor(len(runs)) as pool:
        futures = serve(runs, torch.device("cpu"), lambda run, line: pool.submit(seated, run, line))
    for run in runs:
        (loss, gradient), (expected_loss, expected) = futures[run].result(), differentiated(Trainer(run))
        assert loss == pytest.approx(expected_loss, rel=1e-5)
        assert (gradient - expected).abs().max() < 1e-3 * expected.abs().max()


@pytest.mark.parametrize(("task", "variant"), [("shortest_path", ""), ("mincut", "no links")])
def test_each_seed_gets_the_gradient_that_it_would_get_alone(task, variant):
    runs = [settings_for(task, "n", seed, "smoke", "tied_dnc", variant=variant, cells=90) for seed in range(3)]
    with patch.object(Stack, "launch", autospec=True, side_effect=Stack.launch) as launch:
        assert_same_as_alone(runs)
    assert launch.call_count == 1


def test_runs_go_on_alone_when_the_card_runs_out_of_memory():
    runs = [settings_for("mincut", 3, seed, "smoke", "tied_dnc") for seed in range(2)]
    with (
        patch.object(Stack, "launch", side_effect=torch.OutOfMemoryError("full")),
        pytest.warns(UserWarning, match="without the GPU: full"),
    ):
        assert_same_as_alone(runs)


def test_a_plan_too_long_for_a_stack_runs_alone():
    with patch.object(Stack, "launch") as launch:
        assert_same_as_alone([settings_for("shortest_path", 600, 0, "smoke")])
    launch.assert_not_called()


def test_a_smaller_card_gets_smaller_cohorts():
    runs = [settings_for("shortest_path", budget, seed, "published") for budget in (10, "n") for seed in range(48)]
    large, small = cohorts_of(runs, 80 << 30), cohorts_of(runs, 4 << 30)
    assert max(map(len, small)) < min(map(len, large))
    for cohorts in large, small:
        assert [run for cohort in cohorts for run in cohort] == runs
        assert all(len({run.budget for run in cohort}) == 1 for cohort in cohorts)
