import numpy as np
import pytest
import torch
import torch._dynamo.testing
from conftest import random_tokens
from test_fused import assert_agree, outputs_and_gradients

from dnc_src.models import unroll
from dnc_src.models.architecture import Architecture
from dnc_src.models.dnc import DNC
from dnc_src.models.episodes import answer_loss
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


@pytest.mark.parametrize("task", [TASKS["shortest_path"], TASKS["mincut"]])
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


@pytest.fixture
def graphs(monkeypatch):
    """Those that torch compiles. Its reference backend traces the backward pass too, and needs no C compiler."""
    compile_, counter = torch.compile, torch._dynamo.testing.CompileCounterWithBackend("aot_eager")
    monkeypatch.setattr(torch, "compile", lambda step, mode, **rest: compile_(step, backend=counter, **rest))
    torch.compiler.reset()
    unroll._compiled_step.cache_clear()
    return counter.graphs


def test_the_step_compiles_as_one_graph(graphs):
    model, tokens = DNC(Architecture(8, 6, 8, 2, 4)), random_tokens([5, 3], 8)
    fused = outputs_and_gradients(model, tokens)
    model.backend = "compiled"
    assert_agree(outputs_and_gradients(model, tokens), fused)
    assert len(graphs) == 1


@torch.no_grad()
def test_the_compiled_step_takes_more_shapes_than_torchs_own_limit(graphs):
    tokens = random_tokens([1], 8)
    for heads in range(1, 11):
        model = DNC(Architecture(8, 2, 2, heads, 2))
        model.backend = "compiled"
        assert model.advance(model.start(1), tokens).isfinite().all()
    assert len(graphs) > 8
