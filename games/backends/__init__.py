"""The ways of running rules behind the batched interface: plain Python, numba and OpenSpiel."""
