"""Finished weights as they are stored: in half precision or, if they are symmetric, as one value for each orbit."""

from torch import Tensor

from .processor import Processor
from .settings import Settings
from .store import Stored
from .symmetry import from_orbit_means, orbit_means


def pack_weights(network: Processor, settings: Settings) -> dict[str, Tensor]:
    if settings.recipe.is_symmetric:
        return orbit_means(network)
    return {name: x.half() if x.is_floating_point() else x for name, x in network.state_dict().items()}


def unpack_weights(network: Processor, stored: Stored) -> None:
    symmetric = stored.settings.recipe.is_symmetric
    network.load_state_dict(from_orbit_means(network, stored.tensors) if symmetric else stored.tensors)
