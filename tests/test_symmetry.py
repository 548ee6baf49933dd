import numpy as np
import pytest
import torch
from conftest import random_tokens
from hypothesis import given
from hypothesis import strategies as st

import dnc_src as dnc
from dnc_src.model import DNC
from dnc_src.processor import Architecture
from dnc_src.settings import Settings
from dnc_src.soap import soap_direction, start_soap
from dnc_src.symmetry import orbits, start_symmetric, symmetric_share
from dnc_src.tokens import Tokens
from dnc_src.training import Trainer


@torch.no_grad()
@given(st.permutations(range(1, 7)), st.integers(0, 99))
def test_renaming_the_labels_renames_a_symmetric_networks_output(names, seed):
    network = DNC(Architecture(labels=6, cells=8, width=6, heads=2, units=15), seed)
    start_symmetric(network, seed, own_share=0)
    for name, each in orbits(network).items():
        network.get_parameter(name).add_(0.1 * each.spread(torch.randn(each.slots, generator=torch.manual_seed(seed))))
    tokens, rename = random_tokens([6], 6, seed), np.array([0, *names])
    renamed = Tokens(np.dstack([rename[tokens.values[..., :2]], tokens.values[..., 2]]), tokens.lengths)
    first, second = (network.advance(network.start(1), each) for each in (tokens, renamed))
    torch.testing.assert_close(second[..., rename], first, atol=1e-3, rtol=1e-3)


def test_symmetric_steps_alone_keep_the_weights_symmetric():
    trainer = Trainer(Settings.of("shortest_path", 2, 0, "smoke", learning_rate=0, warm_up_updates=1))
    start_symmetric(trainer.network, 0, own_share=0)
    for _ in range(5):
        trainer.update()
    assert symmetric_share(trainer.network) == pytest.approx(1)
    assert symmetric_share(DNC(dnc.PROFILES["smoke"].architecture)) < 0.9


def test_soap_evens_out_gradients_that_are_lopsided_along_no_axis():
    generator = torch.manual_seed(0)
    lopsided = torch.linalg.qr(torch.randn(8, 8, generator=generator))[0] * torch.logspace(-2, 0, 8)
    gradients, state = lopsided @ torch.randn(1000, 8, 3, generator=generator), start_soap(torch.zeros(8, 3))
    directions = [soap_direction(state, gradient) for gradient in gradients]
    assert torch.linalg.cond(torch.cat(list(gradients), 1)) > 50
    assert torch.linalg.cond(torch.cat(directions[200:], 1)) < 3
