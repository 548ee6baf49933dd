import time
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from dnc_src.config.registry import SETUPS, settings_for
from dnc_src.models import devices
from dnc_src.models.episodes import planning_steps
from dnc_src.models.scoring import score
from dnc_src.nn import DNC
from dnc_src.runs.training import trainer_on

aten = torch.ops.aten
META, CUDA = torch.device("meta"), torch.device("cuda")


class OnCard(torch.Tensor):
    """Says that it is on the meta device, and keeps its values on the host."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        tensor = cls._make_wrapper_subclass(cls, values.shape, values.stride(), dtype=values.dtype, device=META)
        tensor.held = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        """By CUDA's rules: the host's tensors may only be scalars, indices, or the source of a copy."""
        tensors = [each for each in tree_leaves((arguments, options)) if isinstance(each, torch.Tensor)]
        on_card = any(isinstance(each, cls) for each in tensors)
        may_mix = operation.overloadpacket in (aten.copy_, aten.index, aten.index_put, aten.index_put_)
        if on_card and any(each.ndim and not isinstance(each, cls) for each in tensors):
            assert may_mix and isinstance(arguments[0], cls), f"{operation} mixes devices"
        if device := (options or {}).get("device"):
            on_card, options = device == META, options | {"device": devices.CPU}
        arguments, options = tree_map_only(cls, lambda each: each.held, (arguments, options or {}))
        results = operation(*arguments, **options)
        return tree_map_only(torch.Tensor, cls, results) if on_card else results


class LikeACard(TorchDispatchMode):
    """Makes each tensor that is asked for on the meta device an `OnCard`."""

    def __torch_dispatch__(self, *call):
        return OnCard.__torch_dispatch__(*call)


def test_the_stand_in_refuses_what_cuda_does():
    with LikeACard():
        with pytest.raises(AssertionError, match="mixes"):
            torch.ones(2, 2, device=META) @ torch.ones(2, 2)
        with pytest.raises((TypeError, RuntimeError)):
            np.asarray(torch.ones(2, device=META))


SUBJECTS = {processor: task for processor, task in reversed(SETUPS) if task} | {"dense_dnc": "mincut"}


@pytest.mark.parametrize(("processor", "task"), SUBJECTS.items())
def test_every_processor_trains_and_answers_on_another_device(processor, task):
    budget = "learned" if "learned" in SETUPS.get((processor, task), SETUPS["dnc", None]).seeds else 1
    with LikeACard():
        trainer = trainer_on(META, settings_for(task, budget, 0, "smoke", processor))
        problems, planning, rng = trainer.draw(0, 0, 1, 1, trainer.sampling)
        trainer.differentiate(problems, planning, rng)
        assert any(each.grad is not None and each.grad.is_meta for each in trainer.network.parameters())
        assert trainer.optimiser.step(1, 0)
        planning = planning_steps(problems, trainer.budget, rng)[None]
        assert score(trainer.network, trainer.task, problems, planning).correct.shape == (1, 1)


def test_the_layer_moves_to_another_device():
    with LikeACard():
        layer, inputs = DNC(3, 2, 4, 5, 4, 1).to(META), torch.ones(2, 3, 3, device=META)
        outputs, _ = layer(inputs, layer(inputs)[1], [3, 1])
        outputs.sum().backward()
    assert layer.gates.grad.is_meta


@pytest.fixture
def a_card(monkeypatch, tmp_path):
    monkeypatch.delenv("DNC_DEVICE")
    monkeypatch.setattr(devices, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(devices, "_working_card", lambda: CUDA)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "a card")


@pytest.mark.parametrize(("on_card", "chosen"), [(1, CUDA), (9, devices.CPU), (30, devices.CPU)])
def test_the_card_is_chosen_only_if_clearly_faster_and_the_timing_is_remembered(a_card, on_card, chosen):
    with patch.object(time, "perf_counter", side_effect=[0, 10, 0, on_card]):
        assert devices.faster_device("work", lambda device: lambda: None) == chosen
    assert devices.faster_device("work", lambda device: pytest.fail("timed again")) == chosen


def test_work_that_overflows_the_card_goes_to_the_cpu(a_card):
    def trial(device):
        if device == CUDA:
            raise torch.OutOfMemoryError("out of memory")
        return lambda: None

    with pytest.warns(UserWarning, match="out of memory"):
        assert devices.faster_device("work", trial) == devices.CPU


def test_a_card_that_torch_sees_but_cannot_use_is_left_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_fault", lambda name: "no kernel image is available")
    with pytest.warns(UserWarning, match="no kernel image"):
        assert devices._working_card.__wrapped__() is None
