"""Runs side by side: which there are, how they group, what their seeds say, and the figure."""
