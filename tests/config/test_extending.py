import pytest
import torch

import dnc_src as dnc
from dnc_src.config.registry import settings_for
from dnc_src.models.dnc import DNC
from dnc_src.runs.behaviour import stamped
from dnc_src.tasks.shortest_path import LESSONS, ShortestPath


def own_task(lessons):
    return type("Own", (ShortestPath,), {"name": "own", "lessons": lessons})()


def test_a_users_task_trains_in_a_grid_and_an_edit_finds_no_stale_run():
    dnc.register_task(own_task(LESSONS[:2]))
    assert len(dnc.train_grid("own", "1, 2", profile="smoke", workers=2)) == 2
    dnc.register_task(own_task(LESSONS[:2]))
    assert len(dnc.evaluate(dnc.load("own", 1, profile="smoke"), 10, episodes=2)) == 1
    dnc.register_task(own_task(LESSONS[:3]))
    with pytest.raises(dnc.InputError, match="train it first"):
        dnc.load("own", 1, profile="smoke")


def test_an_edited_processor_is_another_run():
    def name_with(gain):
        class Own(DNC):
            def advance(self, state, tokens):
                return gain * super().advance(state, tokens)

        dnc.register_processor("own", Own)
        return stamped(settings_for("shortest_path", 1, 0, "smoke", "own")).name

    before = torch.get_rng_state()
    assert name_with(1) == name_with(1) != name_with(2)
    assert torch.equal(before, torch.get_rng_state())


def test_the_packages_classes_can_serve_under_a_users_name():
    task = ShortestPath()
    task.name, task.lessons = "own", LESSONS[:2]
    for _ in range(2):
        dnc.register_task(task)
        dnc.register_processor("own", DNC)
    first, _ = dnc.train_grid("own", "1, 2", profile="smoke", processor="own", workers=2)
    task.lessons = LESSONS[:3]
    assert dnc.train("own", 1, profile="smoke", processor="own").folder != first.folder


def test_the_packages_names_cannot_be_taken():
    with pytest.raises(dnc.InputError, match="another"):
        dnc.register_task(ShortestPath())
    with pytest.raises(dnc.InputError, match="another"):
        dnc.register_processor("dnc", DNC)
