import copy

import pytest
import torch

from dnc_src.config.registry import settings_for
from dnc_src.models.dnc import DNC
from dnc_src.training.optimiser import Optimiser
from dnc_src.training.soap import soap_direction, start_soap


@pytest.mark.parametrize("capabilities", [{"avx512_bf16": True}, {}])
def test_steps_like_torchs_muon(capabilities, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    smoke, generator = settings_for("shortest_path", 1, 0, "smoke", "dense_dnc"), torch.Generator().manual_seed(0)
    start = DNC(smoke.architecture)
    ours, theirs = copy.deepcopy(start), copy.deepcopy(start)
    optimiser = Optimiser(ours, smoke.recipe)
    matrices = {name: theirs.get_parameter(name) for name, state in optimiser.states.items() if "momentum" in state}
    rates = smoke.recipe.learning_rate, smoke.recipe.weight_decay
    muon = torch.optim.Muon(matrices.values(), *rates, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
            b.grad = 1e-3 * torch.randn(a.shape, generator=generator)  # small enough to escape clipping
            a.grad = b.grad.clone()
        assert optimiser.step(1.0, loss=0.0)
        muon.step()
    for name, expected in matrices.items():
        error = (ours.get_parameter(name) - expected).norm() / (expected - start.get_parameter(name)).norm()
        assert error < (1e-4 if capabilities else 0.05)


def test_soap_evens_out_gradients_that_are_lopsided_along_no_axis():
    generator = torch.manual_seed(0)
    lopsided = torch.linalg.qr(torch.randn(8, 8, generator=generator))[0] * torch.logspace(-2, 0, 8)
    gradients, state = lopsided @ torch.randn(1000, 8, 3, generator=generator), start_soap(torch.zeros(8, 3))
    directions = [soap_direction(state, gradient) for gradient in gradients]
    assert torch.linalg.cond(torch.cat(list(gradients), 1)) > 50
    assert torch.linalg.cond(torch.cat(directions[200:], 1)) < 3
