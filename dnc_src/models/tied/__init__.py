"""Controllers whose weights are shared by all labels, in plain torch and as Numba kernels."""
