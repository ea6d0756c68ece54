"""Learners of values: of actions, of afterstates, and from search."""
