"""The DNC's unroll as Numba kernels with a hand-written backward pass. Tests hold it to the plain model."""
