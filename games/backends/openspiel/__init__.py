"""OpenSpiel's games as plain Python rules."""
