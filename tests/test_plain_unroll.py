import numpy as np
import pytest
import torch
from conftest import random_tokens
from test_fused import assert_agree, outputs_and_gradients

from dnc_src.episodes import answer_loss
from dnc_src.model import DNC
from dnc_src.processor import Architecture
from dnc_src.tasks import TASKS


def test_reads_are_fed_back_to_the_controller():
    model = DNC(Architecture(8, 6, 8, 2, 4)).double()
    gradient = outputs_and_gradients(model, random_tokens([5], 8))["features_to_gates"]
    assert gradient[4:].abs().min() > 0


def test_a_long_sequence_recomputed_in_segments_matches_the_fused_path():
    model, tokens = DNC(Architecture(8, 7, 8, 2, 4)), random_tokens([400, 130], 8)
    fused = outputs_and_gradients(model, tokens)
    model.backend = "plain"
    assert_agree(outputs_and_gradients(model, tokens), fused)


@pytest.mark.parametrize("task", TASKS.values())
def test_training_reads_nothing_back_from_the_device(task):
    """Meta tensors have no values, and refuse to mix with the CPU's: a stand-in for a GPU."""
    model, rng = DNC(Architecture(32, 6, 8, 2, 4)).to("meta"), np.random.default_rng(0)
    problems = task.sample(task.lessons[0], 3, 32, rng, "uniform")
    answer_loss(model, problems, np.array([0, 1, 2]), task.ordered, 1.0, rng).backward()
    assert all(parameter.grad.is_meta for parameter in model.parameters())


def test_no_operation_of_the_unroll_needs_a_value_on_the_host():
    """Some gradients branch on values, and take another route for meta tensors."""
    model, tokens = DNC(Architecture(8, 6, 8, 2, 4)), random_tokens([5, 3], 8)
    model.backend = "plain"
    with torch.profiler.profile() as profile:
        outputs_and_gradients(model, tokens)
    operations = {event.name for event in profile.events()}
    assert "aten::sort" in operations
    assert not operations & {"aten::item", "aten::nonzero", "aten::masked_select"}


def test_the_step_compiles_as_one_graph(monkeypatch):
    """With torch's reference backend, which traces the backward pass too and needs no C compiler."""
    compile_ = torch.compile
    monkeypatch.setattr(torch, "compile", lambda step, mode, **rest: compile_(step, backend="aot_eager", **rest))
    model, tokens = DNC(Architecture(8, 6, 8, 2, 4)), random_tokens([5, 3], 8)
    fused = outputs_and_gradients(model, tokens)
    model.backend = "compiled"
    assert_agree(outputs_and_gradients(model, tokens), fused)
