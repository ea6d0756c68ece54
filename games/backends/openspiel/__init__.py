"""OpenSpiel's two-player zero-sum and constant-sum games as plain Python rules."""
