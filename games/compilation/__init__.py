"""Enumerates a game into flat arrays, on which play is quick and exact answers are possible."""
